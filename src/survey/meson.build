sources += files(
  'fact_report.cpp',
  'fact_review.cpp',
  'release_review.cpp',
  'symbol_rows.cpp',
)

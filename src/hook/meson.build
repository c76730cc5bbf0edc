sources += files(
  'adapters.cpp',
  'backstop.cpp',
  'hook_plan.cpp',
  'observation.cpp',
)

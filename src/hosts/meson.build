sources += files(
  'cluster.cpp',
  'detection.cpp',
  'login_node.cpp',
  'processor.cpp',
  'system_libraries.cpp',
  'target_finder.cpp',
)

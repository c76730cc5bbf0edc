project('fmt', 'cpp', version: '12.0.0', default_options: ['cpp_std=c++20'])
headers = include_directories('include', is_system: true)
fmt = static_library('fmt', 'src/format.cc', include_directories: headers)
meson.override_dependency('fmt', declare_dependency(link_with: fmt, include_directories: headers))

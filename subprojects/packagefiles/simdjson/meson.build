project('simdjson', 'cpp', version: '4.2.2', default_options: ['cpp_std=c++20'])
headers = include_directories('include', is_system: true)
simdjson = static_library('simdjson', 'src/simdjson.cpp', include_directories: [headers, 'src'])
meson.override_dependency('simdjson', declare_dependency(link_with: simdjson, include_directories: headers))

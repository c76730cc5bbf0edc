project('pegtl', 'cpp', version: '3.2.8')
headers = include_directories('include', is_system: true)
meson.override_dependency('pegtl', declare_dependency(include_directories: headers))

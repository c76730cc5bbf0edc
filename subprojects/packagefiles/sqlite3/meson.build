project('sqlite3', 'c', version: '3.53.4')
sqlite = static_library('sqlite3', 'sqlite3.c', c_args: '-DSQLITE_OMIT_LOAD_EXTENSION')
meson.override_dependency('sqlite3', declare_dependency(link_with: sqlite, include_directories: '.'))

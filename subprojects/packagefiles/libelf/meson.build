project('libelf', 'c', version: '0.188', default_options: ['warning_level=0', 'werror=false'])
compiler = meson.get_compiler('c')
config = configuration_data({'_GNU_SOURCE': 1, '_FILE_OFFSET_BITS': 64, 'HAVE_VISIBILITY': 1, 'HAVE_ERROR_H': 1})
foreach function : ['mempcpy', 'memrchr', 'rawmemchr', 'powerof2', 'reallocarray']
  declared = compiler.has_header_symbol('stdlib.h', function, args: '-D_GNU_SOURCE',
                                        prefix: '#include <string.h>\n#include <sys/param.h>')
  config.set10('HAVE_DECL_' + function.to_upper(), declared)
endforeach
configure_file(output: 'config.h', configuration: config)
sources = run_command('sh', '-c', 'ls libelf/*.c', check: true).stdout().split()
elf = static_library('elf', sources, include_directories: ['lib', 'libelf'], dependencies: dependency('zlib'),
                     c_args: ['-DHAVE_CONFIG_H', '-include', 'config.h', '-include', 'eu-config.h'])
headers = include_directories('libelf', is_system: true)
meson.override_dependency('libelf', declare_dependency(link_with: elf, include_directories: headers))

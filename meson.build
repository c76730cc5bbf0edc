project('wheelguard', 'cpp',
        version: '0.1.0',
        license: 'MIT',
        meson_version: '>=0.61',
        default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=2',
                          'default_library=static'])

cpp = meson.get_compiler('cpp')
fs = import('fs')
python = import('python').find_installation(get_option('wheel') ? '' : 'python3')
# The library is position-independent, and gcc would then inline none of its functions, in case another replaces one.
add_project_arguments(cpp.get_supported_arguments('-Wshadow=local', '-Wno-missing-field-initializers',
                                                  '-ffunction-sections', '-fdata-sections',
                                                  '-fno-semantic-interposition'),
                      language: 'cpp')

default_index = get_option('default_index')
if default_index == ''
  default_index = run_command(python, files('tools/default_index.py'), check: true).stdout().strip()
endif

libraries = get_option('libraries')
if libraries == '' and get_option('wheel')
  message('Fetching static libraries with apt, which takes a minute')
  libraries = meson.current_build_dir() / 'libraries'
  fetched = run_command('tools/libraries.sh', libraries, check: false)
  if fetched.returncode() != 0
    warning('That failed, so the wheel will need the libraries of this machine:', fetched.stderr())
    libraries = ''
  endif
endif

deps = [dependency('threads'), cpp.find_library('dl', required: false), cpp.find_library('m', required: false)]
link_args = cpp.get_supported_link_arguments('-Wl,--gc-sections')
rpath = []
if libraries != ''
  link_curl = true
  cli11 = []
  add_project_arguments('-isystem', libraries / 'include', '-DFMT_HEADER_ONLY', language: 'cpp')
  archives = []
  foreach name : ['curl', 'nghttp2', 'ssl', 'crypto', 'simdjson', 'sqlite3', 'yaml', 'zstd', 'deflate', 'z']
    archives += libraries / 'lib' / 'lib@0@.a'.format(name)
  endforeach
  deps = [declare_dependency(link_args: archives), deps]
  link_args += ['-static-libstdc++', '-static-libgcc']
else
  # Archives where the system has them: a shared library costs start-up time, and a module's old copy can replace it.
  foreach names : [['sqlite3', 'sqlite3'], ['libcrypto', 'crypto'], ['libzstd', 'zstd'],
                   ['yaml-0.1', 'yaml'], ['libdeflate', 'deflate'], ['zlib', 'z']]
    found = dependency(names[0])
    archive = cpp.find_library(names[1], static: true, required: false)
    if found.type_name() != 'internal' and archive.found()
      found = [found.partial_dependency(compile_args: true, includes: true), archive]
    endif
    deps += found
  endforeach

  # A shared libcurl takes 7 ms to load, so it is opened only when a request is due.
  curl = dependency('libcurl', version: '>=7.68',
                    default_options: ['tool=disabled', 'tests=disabled', 'unittests=disabled'])
  link_curl = curl.type_name() == 'internal'
  deps += [link_curl ? curl : curl.partial_dependency(compile_args: true, includes: true),
           dependency('fmt', version: '>=8'),
           dependency('simdjson'),
           dependency('tomlplusplus').partial_dependency(includes: true),
           cpp.has_header('tao/pegtl.hpp') ? [] : dependency('pegtl')]
  cli11 = dependency('CLI11', version: '>=2.1')

  # DT_RPATH, unlike DT_RUNPATH, outranks the LD_LIBRARY_PATH that modules set.
  foreach name : ['libstdc++.so.6', 'libc.so.6']
    path = run_command(cpp.cmd_array(), '-print-file-name=' + name, check: true).stdout().strip()
    if fs.is_absolute(path)
      rpath += fs.parent(run_command('realpath', path, check: true).stdout().strip())
    endif
  endforeach
  link_args += '-Wl,--disable-new-dtags'
endif

subdir('data')
subdir('src')

wheelguard = executable('wheelguard', cli_sources, dependencies: [wheelguard_dep, cli11], link_args: link_args,
                        build_rpath: ':'.join(rpath), install_rpath: ':'.join(rpath),
                        override_options: in_units, install: true)

if get_option('wheel')
  python.install_sources('python/wheelguard/__init__.py', 'python/wheelguard/__main__.py', subdir: 'wheelguard')
  if libraries != ''
    install_subdir(libraries / 'licenses', install_dir: python.get_install_dir() / 'wheelguard')
  endif
else
  subdir('share')
  subdir('tests')
  install_subdir('include/wheelguard', install_dir: get_option('includedir'))
  install_man('man/wheelguard.1', 'man/wheelguard.toml.5')
  import('pkgconfig').generate(library, description: 'Picks the builds of Python packages that will run on a GPU')
endif

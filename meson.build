project('wheelguard', 'cpp',
        version: '0.1.0',
        license: 'MIT',
        meson_version: '>=0.61',
        default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=2',
                          'default_library=static'])

cpp = meson.get_compiler('cpp')
python = find_program('python3')
add_project_arguments(cpp.get_supported_arguments('-Wshadow=local', '-Wno-missing-field-initializers',
                                                  '-ffunction-sections', '-fdata-sections'),
                      language: 'cpp')

# Archives where the system has them: each shared library costs start-up time, and a module's old copy can replace it.
static_deps = []
foreach library : [['sqlite3', 'sqlite3'], ['libcrypto', 'crypto'], ['zlib', 'z']]
  found = dependency(library[0])
  archive = cpp.find_library(library[1], static: true, required: false)
  if found.type_name() != 'internal' and archive.found()
    found = [found.partial_dependency(compile_args: true, includes: true), archive]
  endif
  static_deps += found
endforeach

# libcurl takes 7 ms to load, so it is opened only when a request is due.
curl = dependency('libcurl', version: '>=7.68')
link_curl = curl.type_name() == 'internal'
if not link_curl
  curl = curl.partial_dependency(compile_args: true, includes: true)
endif


fmt = dependency('fmt', version: '>=8')
toml = dependency('tomlplusplus').partial_dependency(includes: true)
cli11 = dependency('CLI11', version: '>=2.1')
pegtl = cpp.has_header('tao/pegtl.hpp') ? declare_dependency() : dependency('pegtl')
deps = [static_deps, curl, fmt, toml, pegtl, dependency('simdjson'), dependency('libelf'), dependency('libzstd'),
        dependency('threads'),
        cpp.find_library('dl', required: false), cpp.find_library('m', required: false)]

default_index = get_option('default_index')
if default_index == ''
  default_index = run_command(python, files('tools/default_index.py'), check: true).stdout().strip()
endif

subdir('data')
subdir('src')
subdir('tests')

install_headers('include/wheelguard/resolve.hpp', 'include/wheelguard/result.hpp', 'include/wheelguard/version.hpp',
                subdir: 'wheelguard')
install_man('man/wheelguard.1')

# DT_RPATH, unlike DT_RUNPATH, outranks the LD_LIBRARY_PATH that modules set.
system_libraries = run_command(cpp.cmd_array(), '-print-file-name=libc.so.6', check: true).stdout().strip()
system_libraries = run_command('realpath', system_libraries, check: true).stdout().strip()
link_args = cpp.get_supported_link_arguments('-Wl,--gc-sections', '-Wl,--disable-new-dtags')
system_libraries = import('fs').parent(system_libraries)

wheelguard = executable('wheelguard', cli_sources, dependencies: [wheelguard_dep, cli11], link_args: link_args,
                        build_rpath: system_libraries, install_rpath: system_libraries, install: true)

# The public library.
sources += files('invocation.cpp', 'library.cpp')

cli_sources += files(
  'build_env.cpp',
  'builds.cpp',
  'cache.cpp',
  'check.cpp',
  'file_changes.cpp',
  'commands.cpp',
  'completions.cpp',
  'console.cpp',
  'constraints.cpp',
  'doctor.cpp',
  'download.cpp',
  'facts.cpp',
  'hook.cpp',
  'hook_status.cpp',
  'hooked_call.cpp',
  'host.cpp',
  'init.cpp',
  'inspect.cpp',
  'lock.cpp',
  'main.cpp',
  'parse.cpp',
  'resolve.cpp',
  'uv_project.cpp',
  'wrap.cpp',
)

# One Tcl file serves Lmod and Environment Modules. It finds the program from its own place.
install_data('modulefile', rename: 'wheelguard', install_dir: 'share/modulefiles')

if meson.can_run_host_binaries()
  foreach shell, place : {'bash': 'bash-completion/completions/wheelguard',
                          'zsh': 'zsh/site-functions/_wheelguard',
                          'fish': 'fish/vendor_completions.d/wheelguard.fish'}
    custom_target(shell + '-completions', output: fs.name(place), command: [wheelguard, 'completions', shell],
                  capture: true, install: true, install_dir: get_option('datadir') / fs.parent(place))
  endforeach
endif

foreach name : run_command('sh', '-c', 'ls -d *.c */ 2>/dev/null | sed "s,/$,,; s,[.]c$,," | grep -vx external; true', check: true).stdout().split()
  sources = run_command('sh', '-c', 'ls $0.c $0/*.c 2>/dev/null; true', name, check: true).stdout().split()
  plugins += shared_module(name, sources, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'optimizers', kwargs: plugin_settings)
endforeach

# Other libraries' solvers, each built where its library is found. The tests read built.h.
libraries = {
  'gsl': declare_dependency(),
  'nlopt': dependency('nlopt', required: get_option('nlopt')),
  'ipopt': dependency('ipopt', required: get_option('ipopt'), include_type: 'system'),
}
built = configuration_data()
foreach name, library : libraries
  built.set10('BUILT_' + name.to_upper(), library.found())
  if library.found()
    plugins += shared_module(name, 'external' / name + '.c',
                             dependencies: [plugin_dependencies, dependency('threads'), library],
                             install_dir: plugin_folder / 'optimizers', kwargs: plugin_settings)
  endif
endforeach
configure_file(output: 'built.h', configuration: built)

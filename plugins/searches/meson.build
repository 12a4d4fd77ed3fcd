foreach name : run_command('sh', '-c', 'ls -d *.c */ 2>/dev/null | sed "s,/$,,; s,[.]c$,," | grep -vx external; true', check: true).stdout().split()
  sources = run_command('sh', '-c', 'ls $0.c $0/*.c 2>/dev/null; true', name, check: true).stdout().split()
  plugins += shared_module(name, sources, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'searches', kwargs: plugin_settings)
endforeach

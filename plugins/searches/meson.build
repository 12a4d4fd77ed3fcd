sources = {
  'backtracking': 'backtracking.c',
  'strong-wolfe': 'strong-wolfe.c',
}
foreach name, source : sources
  plugins += shared_module(name, source, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'searches', kwargs: plugin_settings)
endforeach

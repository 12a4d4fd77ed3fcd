common = static_library('common',
  'common/per_variable.c',
  kwargs: library_settings)
sources = {
  'ball': 'ball.c',
  'box': 'box.c',
  'simplex': 'simplex.c',
  'subject-to': 'subject-to.c',
}
foreach name, source : sources
  plugins += shared_module(name, source, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'constraints', link_with: common,
                           kwargs: plugin_settings)
endforeach

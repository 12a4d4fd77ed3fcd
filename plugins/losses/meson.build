foreach name : ['clipped', 'sigmoid', 'softmax', 'squared']
  single = static_library(name + '_f32', name + '.c', c_args: '-DTW_SINGLE', pic: true,
                          include_directories: public, gnu_symbol_visibility: 'hidden')
  plugins += shared_module(name, name + '.c', link_whole: single, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'losses', kwargs: plugin_settings)
endforeach

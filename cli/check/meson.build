cli_sources += files('check.c', 'derivatives.c', 'files.c', 'hessian.c', 'layer.c', 'loss.c', 'minimum.c',
                     'optimizer.c', 'problem.c', 'search.c', 'slopes.c', 'specimen.c', 'tiles.c',
                     'trial.c')
cli_dependencies += declare_dependency(link_with: static_library('tiles_f32', 'tiles.c',
  c_args: '-DTW_SINGLE', include_directories: core_includes, dependencies: jansson))

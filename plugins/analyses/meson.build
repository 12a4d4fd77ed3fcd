sources = {
  'hessian': 'hessian.c',
  'laplace': [
    'laplace/laplace.c', 'laplace/posterior.c', 'laplace/predictions.c',
  ],
  'prune': [
    'prune/prune.c', 'prune/remnant.c', 'prune/surgeon.c',
  ],
  'spectrum': [
    'spectrum/basis.c', 'spectrum/extremes.c', 'spectrum/krylov.c', 'spectrum/samples.c',
    'spectrum/short.c', 'spectrum/spectrum.c',
  ],
}
foreach name, source : sources
  plugins += shared_module(name, source, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'analyses', kwargs: plugin_settings)
endforeach

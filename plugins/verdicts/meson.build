plugins += shared_module('optimality', 'optimality/curve.c', 'optimality/dense.c', 'optimality/fading.c', 'optimality/geometry.c', 'optimality/krylov.c', 'optimality/multipliers.c', 'optimality/probes.c', 'optimality/residuals.c', 'optimality/verdict.c',
  dependencies: plugin_dependencies, install_dir: plugin_folder / 'verdicts', kwargs: plugin_settings)

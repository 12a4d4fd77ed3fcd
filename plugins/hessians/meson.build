sources = {
  'diagonal': 'diagonal.c',
  'exact': 'exact.c',
  'finite-difference': 'finite-difference.c',
  'kronecker': 'kronecker.c',
  'outer-product': 'outer-product.c',
  'quasi-newton': 'quasi-newton.c',
  'sequential-inverse': 'sequential-inverse.c',
}
foreach name, source : sources
  plugins += shared_module(name, source, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'hessians', kwargs: plugin_settings)
endforeach

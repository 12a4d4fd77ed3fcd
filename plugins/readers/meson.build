common = static_library('common',
  'common/array.c',
  kwargs: library_settings)
sources = {
  'csv': [
    'csv/cells.c', 'csv/csv.c', 'csv/decimal.c', 'csv/layout.c', 'csv/sample.c', 'csv/totals.c',
  ],
  'idx': 'idx.c',
  'libsvm': 'libsvm.c',
  'npy': 'npy.c',
}
foreach name, source : sources
  plugins += shared_module(name, source, dependencies: plugin_dependencies,
                           install_dir: plugin_folder / 'readers', link_with: common,
                           kwargs: plugin_settings)
endforeach

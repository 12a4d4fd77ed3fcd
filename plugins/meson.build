# Plugins see the public headers and support/, never the core. The linker drops what one leaves unused.
plugin_includes = [public, include_directories('.')]
plugin_dependencies = [libm, openmp, blas, lapacke, gsl, zlib, libcsv, unistring, jansson, suitesparse, kit]

support_sources = files(
  'support/bfgs.c', 'support/borrowed.c', 'support/cell.c', 'support/eigen.c', 'support/filter.c',
  'support/fit_statistics.c', 'support/frontal.c', 'support/frontal_tree.c', 'support/krylov.c',
  'support/line.c', 'support/metric.c', 'support/outer.c', 'support/per_variable.c',
  'support/program.c', 'support/program_units.c', 'support/progress.c', 'support/quadratic.c',
  'support/sequential.c', 'support/triangle.c',
  'support/dataset/columns.c', 'support/dataset/dataset.c', 'support/dataset/encode.c',
  'support/dataset/file.c', 'support/dataset/learn.c', 'support/dataset/levels.c',
  'support/dataset/match.c', 'support/dataset/names.c', 'support/dataset/rows.c',
  'support/dataset/source.c', 'support/dataset/stored.c',
  'support/formula/algebra.c', 'support/formula/derive.c', 'support/formula/expansion.c',
  'support/formula/graph.c', 'support/formula/indices.c', 'support/formula/language.c',
  'support/formula/machine.c', 'support/formula/objective.c', 'support/formula/parser.c',
  'support/formula/relations.c', 'support/formula/source.c', 'support/formula/sparse.c',
  'support/formula/tape.c', 'support/formula/variables.c',
  'support/reading/array.c', 'support/reading/number.c', 'support/reading/stream.c',
  'support/reading/text.c',
  'support/reports/document.c', 'support/reports/history.c', 'support/reports/measure.c',
  'support/reports/study.c',
)
support = static_library('support', support_sources,
  include_directories: plugin_includes, dependencies: plugin_dependencies,
  gnu_symbol_visibility: 'hidden', pic: true)

plugin_settings = {
  'name_prefix': '', 'include_directories': plugin_includes, 'link_with': support,
  'gnu_symbol_visibility': 'hidden', 'build_rpath': blas_path, 'install_rpath': blas_path,
  'link_args': get_option('b_lundef') ? ['-Wl,--no-undefined'] : [], 'install': true,
}
plugins = []
subdir('problems')
subdir('layers')
subdir('losses')
subdir('optimizers')
subdir('searches')
subdir('constraints')
subdir('hessians')
subdir('analyses')
subdir('readers')
subdir('reports')
subdir('verdicts')

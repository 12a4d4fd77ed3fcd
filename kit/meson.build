subdir('kernels')

kit_sources = files(
  'algebra/matrices.c',
  'curvature/differences.c', 'curvature/estimator.c',
)
kit_dependencies = [libm, openmp, blas, lapacke, gsl, zlib, libcsv, unistring, suitesparse]
# Static, so that a plugin keeps the kit that it was built with, and takes only what it uses.
kit_library = static_library('talweg-kit', kit_sources, dependencies: kit_dependencies,
  include_directories: [public, include_directories('..')], gnu_symbol_visibility: 'hidden',
  pic: true, install: true)
kit = declare_dependency(link_with: kit_library, include_directories: public,
                         dependencies: kit_dependencies)

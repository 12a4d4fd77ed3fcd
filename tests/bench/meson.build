# `run` builds these itself. They are listed here so that clang-tidy knows their flags.
executable('stopwatch', 'c/stopwatch.c', build_by_default: false)
executable('peak', 'c/peak.c', dependencies: [openmp, libm], build_by_default: false)

embedded = declare_dependency(link_with: libtalweg, include_directories: public)
executable('pipeline', 'c/pipeline.c', dependencies: [embedded, libm], build_by_default: false)

contestants = {
  'talweg': embedded,
  'liblbfgs': dependency('liblbfgs', required: false),
  'nlopt': dependency('nlopt', required: false),
}
foreach name, library : contestants
  if library.found()
    executable('with_' + name, 'c/rosenbrock.c', 'c/with_@0@.c'.format(name),
               dependencies: [library, libm], build_by_default: false)
  endif
endforeach

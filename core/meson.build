core_includes = [public, include_directories('.')]
core_dependencies = [libm, openmp, libdl, blas, lapacke, gsl, libyaml, jansson, xxhash, sleef,
                     unistring]

subdir('kernels')

core_sources = files(
  'context.c', 'embed.c', 'host.c', 'json.c', 'message.c', 'resources.c', 'scope.c',
  'pipeline/node.c', 'pipeline/plan.c', 'pipeline/sweep.c', 'pipeline/tree.c', 'pipeline/yaml.c',
  'plugin/instance.c', 'plugin/loader.c', 'plugin/options.c',
  'results/files.c', 'results/folder.c', 'results/job.c', 'results/landscape.c', 'results/machine.c',
  'results/record.c', 'results/results.c', 'results/solution.c',
  'run/batches.c', 'run/differences.c', 'run/ending.c', 'run/estimator.c', 'run/evaluate.c',
  'run/loop.c', 'run/run.c', 'run/sets.c', 'run/stream.c', 'run/task.c', 'run/trace.c',
  'run/watch.c',
  'verdict/curve.c', 'verdict/dense.c', 'verdict/fading.c', 'verdict/geometry.c',
  'verdict/krylov.c', 'verdict/multipliers.c', 'verdict/probes.c', 'verdict/residuals.c',
  'verdict/verdict.c',
)
core = static_library('core', core_sources,
  c_args: ['-DTALWEG_VERSION="@0@"'.format(meson.project_version()),
           path_defines['plugins_from_bindir']],
  link_whole: kernel_libraries, include_directories: core_includes,
  dependencies: core_dependencies, gnu_symbol_visibility: 'hidden', pic: true)
core_dependency = declare_dependency(link_with: core, include_directories: core_includes,
                                     dependencies: core_dependencies)

subdir('cli')

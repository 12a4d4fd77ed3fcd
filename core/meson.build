core_includes = [public, include_directories('.')]
core_dependencies = [libm, openmp, libdl, blas, lapacke, gsl, libyaml, jansson, xxhash, sleef]

subdir('kernels')

core = static_library('core', run_command('sh', '-c', 'ls *.c plugin/*.c pipeline/*.c run/*.c verdict/*.c results/*.c 2>/dev/null; true', check: true).stdout().split(),
  c_args: ['-DTALWEG_VERSION="@0@"'.format(meson.project_version()),
           '-DPLUGINS_FROM_BINDIR="../@0@"'.format(plugin_folder)],
  link_whole: kernel_libraries, include_directories: core_includes,
  dependencies: core_dependencies, gnu_symbol_visibility: 'hidden', pic: true)
core_dependency = declare_dependency(link_with: core, include_directories: core_includes,
                                     dependencies: core_dependencies)

subdir('cli')

# Plugins see the public headers and support/, never the core. The linker drops what one leaves unused.
plugin_includes = [public, include_directories('.')]
plugin_dependencies = [libm, openmp, blas, lapacke, gsl, zlib, libcsv, unistring, jansson, suitesparse]

support = static_library('support', run_command('sh', '-c', 'find support -name "*.c" | sort', check: true).stdout().split(),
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

# A plugin sees the public headers, the kit, and its kind's folder common/; never the core. The
# linker drops what it leaves unused.
plugin_dependencies = [kit]
library_settings = {'dependencies': plugin_dependencies, 'gnu_symbol_visibility': 'hidden', 'pic': true}
plugin_settings = {
  'name_prefix': '', 'gnu_symbol_visibility': 'hidden', 'build_rpath': blas_path,
  'install_rpath': blas_path, 'link_args': get_option('b_lundef') ? ['-Wl,--no-undefined'] : [],
  'install': true,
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

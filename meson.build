project('talweg', 'c', version: '0.2.0', license: 'GPL-3.0-or-later', meson_version: '>=0.61',
        default_options: ['c_std=c11', 'warning_level=3', 'buildtype=release', 'b_ndebug=false'])

cc = meson.get_compiler('c')
fs = import('fs')
add_project_arguments('-D_GNU_SOURCE', '-fno-math-errno', '-fno-trapping-math', '-Wshadow', '-Wvla',
                      '-Wstrict-prototypes', '-Wmissing-prototypes', language: 'c')

libm = cc.find_library('m')
openmp = dependency('openmp')
libdl = cc.find_library('dl', required: false)
libyaml = dependency('yaml-0.1')
jansson = dependency('jansson')
zlib = dependency('zlib')
xxhash = dependency('libxxhash')
sleef = dependency('sleef')
libcsv = cc.find_library('csv')
unistring = cc.find_library('unistring')
lapacke = cc.find_library('lapacke')
# Without pkg-config's -lgslcblas, an untuned BLAS under the same names as OpenBLAS.
gsl = [dependency('gsl').partial_dependency(compile_args: true), cc.find_library('gsl')]
suitesparse = declare_dependency(
  dependencies: [cc.find_library('amd'), cc.find_library('ldl')])

# Debian keeps three builds of OpenBLAS side by side. Only the OpenMP one shares our threads.
blas_path = '/usr/lib' / run_command(cc.cmd_array(), '-dumpmachine', check: true).stdout().strip()
blas_path = blas_path / 'openblas-openmp'
if fs.is_dir(blas_path)
  blas = declare_dependency(dependencies: cc.find_library('openblas', dirs: blas_path))
else
  blas_path = ''
  blas = dependency('openblas')
endif

public = include_directories('include')
plugin_folder = get_option('libdir') / 'talweg'

# Installed files find each other by relative paths, so that a prefix can be moved.
prefix = get_option('prefix')
relative = ['realpath', '--canonicalize-missing', '--relative-to']
paths = {
  'plugins_from_bindir': [prefix / get_option('bindir'), prefix / plugin_folder],
  'include_from_bindir': [prefix / get_option('bindir'), prefix / get_option('includedir')],
  'include_from_build': [meson.project_build_root(), meson.project_source_root() / 'include'],
}
path_defines = {}
foreach name, ends : paths
  path = run_command(relative, ends, check: true).stdout().strip()
  path_defines += {name: '-D@0@="@1@"'.format(name.to_upper(), path)}
endforeach

subdir('kit')
subdir('core')
subdir('cli')
subdir('plugins')

exports = meson.project_source_root() / 'core/exports.map'
libtalweg = shared_library('talweg', link_whole: core, dependencies: [core_dependencies, sleef],
                           link_args: '-Wl,--version-script=' + exports, link_depends: exports,
                           version: '2.0.0', build_rpath: blas_path, install_rpath: blas_path,
                           install: true)
talweg = executable('talweg', cli_sources, templates,
                    c_args: [path_defines['include_from_bindir'], path_defines['include_from_build']],
                    dependencies: [core_dependency, cli_dependencies],
                    build_rpath: blas_path, install_rpath: blas_path, install: true)

# Outside /usr the dynamic linker may not know the folder.
import('pkgconfig').generate(name: 'talweg', description: 'Optimization by plugins',
  libraries: ['-L${libdir}', '-ltalweg', '-lm', prefix == '/usr' ? [] : '-Wl,-rpath,${libdir}'],
  install_dir: get_option('libdir') / 'pkgconfig')

shared_folder = get_option('datadir') / 'talweg'
install_subdir('include/talweg', install_dir: get_option('includedir'))
install_subdir('pipelines', install_dir: shared_folder)
install_subdir('examples', install_dir: shared_folder, exclude_files: 'meson.build')
install_subdir('docs', install_dir: get_option('datadir') / 'doc/talweg', strip_directory: true)
install_data('cli/talweg.bash', rename: 'talweg',
             install_dir: get_option('datadir') / 'bash-completion/completions')
if meson.can_run_host_binaries()
  custom_target('manual', command: [talweg, '--manual'], output: 'talweg.1', capture: true,
                install: true, install_dir: get_option('mandir') / 'man1')
  custom_target('schema', command: [talweg, 'plugins', '--schema'], depends: plugins,
                env: {'TALWEG_PLUGIN_PATH': ''}, output: 'pipeline.schema.json', capture: true,
                install: true, install_dir: shared_folder)
endif

subdir('examples')
alias_target('program', talweg, plugins, ranks_module, examples)
if get_option('tests')
  subdir('tests')
endif

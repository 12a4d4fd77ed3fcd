project('talweg', 'c', version: '0.1.0', license: 'GPL-3.0-or-later', meson_version: '>=0.61',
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
  dependencies: [cc.find_library('amd'), cc.find_library('ldl'), cc.find_library('cholmod')])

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

subdir('core')
subdir('plugins')

libtalweg = shared_library('talweg', link_whole: core, dependencies: core_dependencies,
                           version: '1.0.0', build_rpath: blas_path, install_rpath: blas_path,
                           install: true)
talweg = executable('talweg', cli_sources, dependencies: [core_dependency, cli_dependencies],
                    build_rpath: blas_path, install_rpath: blas_path, install: true)
install_subdir('include/talweg', install_dir: get_option('includedir'))

subdir('tests')

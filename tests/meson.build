subdir('bench')
subdir('fuzz')

check = dependency('check', required: false)
if not check.found()
  subdir_done()
endif

subdir('fixtures')

# One program holds every suite: `build/tests/suites NAME` runs one.
test_sources = run_command('sh', '-c', 'find support core plugins cli -name "*.c" 2>/dev/null | sort', check: true).stdout().split()
suites = executable('suites', test_sources,
  c_args: ['-DBUILD_FOLDER="@0@"'.format(meson.project_build_root()),
           '-DSOURCE_FOLDER="@0@"'.format(meson.project_source_root()),
           '-DBUILT_MPI=@0@'.format(mpi.found().to_int()), '-Wno-format-extra-args', '-Wno-pedantic'],
  include_directories: [include_directories('.'), plugin_includes], link_with: support,
  dependencies: [core_dependency, plugin_dependencies, check], build_rpath: blas_path,
  override_options: ['optimization=1'], link_depends: fixtures, build_by_default: false)
test('suites', suites, depends: [plugins, talweg], timeout: 900)

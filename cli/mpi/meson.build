mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
ranks_module = []
if mpi.found()
  ranks_module = shared_module('ranks', 'mpi.c', name_prefix: '',
    include_directories: core_includes, dependencies: [mpi, jansson],
    gnu_symbol_visibility: 'hidden', install: true, install_dir: plugin_folder / 'mpi')
endif

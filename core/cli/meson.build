cli_sources = files(run_command('sh', '-c', 'ls *.c', check: true).stdout().split())
cli_dependencies = [unistring]
subdir('check')
subdir('mpi')

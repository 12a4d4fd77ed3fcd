cli_sources = files(
  'catalog.c', 'channel.c', 'compare.c', 'crew.c', 'main.c', 'new.c', 'plugins.c', 'predict.c',
  'progress.c', 'ranks.c', 'resume.c', 'room.c', 'run.c', 'schema.c', 'show.c', 'table.c',
  'worker.c',
)
cli_dependencies = [unistring]
subdir('check')
subdir('mpi')

# What `talweg new` writes, as rows {"path", bytes} for cli/new.c to include.
template_files = ['Makefile', 'layer/wave.csv', 'loss/train.csv', 'loss/test.csv']
foreach kind : ['optimizer', 'problem', 'layer', 'loss', 'hessian']
  template_files += [kind / 'mine.c', kind / 'pipeline.yaml']
  shared_module('template_' + kind, kind / 'mine.c', include_directories: public, dependencies: libm)
endforeach

templates = custom_target('templates', output: 'templates.rows', capture: true,
  command: [find_program('embed'), meson.current_source_dir(), template_files],
  depend_files: template_files)

foreach kind : ['optimizer', 'problem', 'layer', 'loss', 'hessian']
  shared_module('template_' + kind, kind / 'mine.c', include_directories: public, dependencies: libm)
endforeach

examples = []
foreach name : ['minimize', 'constrained', 'pipeline']
  examples += executable(name, name + '.c', include_directories: public, link_with: libtalweg)
endforeach

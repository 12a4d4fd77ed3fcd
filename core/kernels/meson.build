kernel_libraries = []

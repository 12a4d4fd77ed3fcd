instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {'avx2': ['-mavx2', '-mfma'], 'avx512': ['-mavx512f', '-mavx512dq', '-mfma']}
endif

kernel_settings = {'include_directories': public, 'dependencies': sleef, 'pic': true,
                   'gnu_symbol_visibility': 'hidden'}
kernel_libraries = [static_library('kernels', 'choose.c', kwargs: kernel_settings)]
foreach set, flags : instruction_sets
  foreach precision, defines : {'f64': [], 'f32': ['-DTW_SINGLE']}
    name = 'kernels_@0@_@1@'.format(set, precision)
    # Strict C11 would turn fused multiply-add off. Unaligned, a product's speed moves by a fifth
    # with where the linker happens to put it.
    kernel_libraries += static_library(name, 'elementary.c', 'multiply.c',
      c_args: flags + defines + ['-DKERNELS=' + name, '-ffp-contract=fast',
                                             '-falign-loops=64'],
      kwargs: kernel_settings)
  endforeach
endforeach

/* The array kernels, compiled for each instruction set and precision. */
#ifndef CORE_KERNELS_H
#define CORE_KERNELS_H

#include <talweg/kernels.h>

const tw_kernels *kernels_for_this_cpu(void);

#endif

/* The array kernels, compiled for each instruction set and precision. */
#ifndef CORE_KERNELS_H
#define CORE_KERNELS_H

#include <talweg/kernels.h>

/* The sets that this CPU can run, from the narrowest; NULL after the last. */
const tw_kernels *kernels_supported(size_t index);

/* The widest, or a narrower one that the environment's TALWEG_INSTRUCTIONS names. */
const tw_kernels *kernels_for_this_cpu(void);

#endif

/* The array kernels, compiled for each instruction set and precision. */
#pragma once

#include <talweg/kernels.h>

// clang-format off
#define UNARY_KERNELS(X, real) \
    X(exp, real) X(expm1, real) X(log, real) X(log1p, real) X(sin, real) X(cos, real) \
    X(tan, real) X(atan, real) X(tanh, real) X(erf, real) X(sigmoid, real) X(softplus, real)
// clang-format on

/* The sets that this CPU can run, from the narrowest; NULL after the last. */
const tw_kernels *tw_kernels_supported(size_t index);

/* The widest, or a narrower one that the environment's TALWEG_INSTRUCTIONS names. */
const tw_kernels *tw_kernels_for_this_cpu(void);

/* Array kernels in the widest vector instructions of the CPU at hand. Each runs on the calling
 * thread, takes any alignment, and may write over its input. */
#ifndef TALWEG_KERNELS_H
#define TALWEG_KERNELS_H

#include <talweg/scope.h>

/* y[i] = name(x[i]), within a few units in the last place. */
#define TW_UNARY_KERNELS(X, real)                                                                  \
    X(exp, real)                                                                                   \
    X(expm1, real) X(log, real) X(log1p, real) X(sin, real) X(cos, real) X(tan, real)              \
        X(atan, real) X(tanh, real) X(erf, real) X(sigmoid, real) X(softplus, real)

#define TW_UNARY_MEMBER(name, real) void (*name)(size_t count, const real *x, real *y);
#define TW_KERNEL_MEMBERS(real)                                                                    \
    TW_UNARY_KERNELS(TW_UNARY_MEMBER, real)                                                        \
    void (*pow)(size_t count, const real *x, const real *exponent, real *y)

typedef struct tw_kernels_f64 {
    TW_KERNEL_MEMBERS(double);
} tw_kernels_f64;

typedef struct tw_kernels_f32 {
    TW_KERNEL_MEMBERS(float);
} tw_kernels_f32;

struct tw_kernels {
    const char *instructions; /* such as "avx2" */
    const tw_kernels_f64 *f64;
    const tw_kernels_f32 *f32;
};

static inline const tw_kernels *tw_kernels_get(const tw_scope *scope)
{
    return scope->host->kernels();
}

#endif

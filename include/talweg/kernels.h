/* Array kernels in the widest vector instructions of the CPU at hand. Each runs on the calling
 * thread and takes any alignment. The elementary functions may write over their input. */
#ifndef TALWEG_KERNELS_H
#define TALWEG_KERNELS_H

#include <talweg/scope.h>

/* A view of a matrix, whose entry (i, j) is at[i * down + j * across]. */
typedef struct tw_matrix_f64 {
    const double *at;
    size_t down, across;
} tw_matrix_f64;

typedef struct tw_matrix_f32 {
    const float *at;
    size_t down, across;
} tw_matrix_f32;

/* exp to softplus  y[i] = f(x[i]), within a few units in the last place.
 * multiply    C = A B, or with `add` C += A B, for A m x k and B k x n. C is stored by rows, `step`
 *             apart, and overlaps neither. B has a stride of 1, best across. Unless it is NULL,
 *             bias[i] is added to row i. Made for operands that fit in cache, however narrow.
 * transpose   B = A', for A m x n; both are stored by rows.
 * from_bytes  y[i] = scale * x[i].
 *
 * New kernels go last. */
#define TW_KERNEL_MEMBERS(real, matrix)                                                            \
    tw_##real##_function *exp, *expm1, *log, *log1p, *sin, *cos, *tan, *atan, *tanh, *erf;         \
    tw_##real##_function *sigmoid, *softplus;                                                      \
    void (*pow)(size_t count, const real *x, const real *exponent, real *y);                       \
    void (*multiply)(size_t m, size_t n, size_t k, matrix a, matrix b, const real *bias, bool add, \
                     real *c, size_t step);                                                        \
    void (*transpose)(size_t m, size_t n, const real *a, size_t a_step, real *b, size_t b_step);   \
    void (*from_bytes)(size_t count, const uint8_t *x, real scale, real *y)

typedef void tw_double_function(size_t count, const double *x, double *y);
typedef void tw_float_function(size_t count, const float *x, float *y);

typedef struct tw_kernels_f64 {
    TW_KERNEL_MEMBERS(double, tw_matrix_f64);
} tw_kernels_f64;

typedef struct tw_kernels_f32 {
    TW_KERNEL_MEMBERS(float, tw_matrix_f32);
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

/* Code that is written over tw_real works in double, and in float where TW_SINGLE is defined.
 * TW_REAL(name) is name_f64 or name_f32. */
#ifdef TW_SINGLE
typedef float tw_real;
#define TW_REAL(name) name##_f32
#define TW_PRECISION f32
#else
typedef double tw_real;
#define TW_REAL(name) name##_f64
#define TW_PRECISION f64
#endif

typedef TW_REAL(tw_matrix) tw_matrix;
typedef TW_REAL(tw_kernels) tw_real_kernels;

/* Views of an array whose rows, or whose columns, are contiguous and `step` apart. */
static inline tw_matrix tw_by_rows(const tw_real *at, size_t step)
{
    const tw_matrix view = {at, step, 1};
    return view;
}

static inline tw_matrix tw_by_columns(const tw_real *at, size_t step)
{
    const tw_matrix view = {at, 1, step};
    return view;
}

#endif

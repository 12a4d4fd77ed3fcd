/* Loops over vectors of doubles. Sums have a fixed order, whatever the number of threads. */
#ifndef TALWEG_VECTOR_H
#define TALWEG_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Below this many entries, waking a second thread costs more than a light loop saves. */
#define TW_PARALLEL_MIN 32768

/* Compiles a function once for each instruction set, and picks one when the plugin loads. Keep
 * OpenMP regions outside it. Before version 12, GCC can choose by features but not by levels. */
#if !defined(__x86_64__) || !defined(__GNUC__) || defined(__clang__)
#define TW_VECTORIZED
#elif __GNUC__ >= 12
#define TW_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TW_VECTORIZED __attribute__((target_clones("avx512f", "fma", "default")))
#endif

/* For tiles of registers. Under a sanitizer, unrolled ones take minutes to compile. */
#ifdef TW_SANITIZED
#define TW_INLINE static inline
#define TW_UNROLLED_FOR(...) for (__VA_ARGS__)
#else
#define TW_INLINE static inline __attribute__((always_inline))
#define TW_UNROLLED_FOR(...) _Pragma("GCC unroll 32") for (__VA_ARGS__)
#endif

static inline void tw_copy(size_t n, const double *x, double *y)
{
    memcpy(y, x, n * sizeof *y);
}

static inline void tw_fill(size_t n, double value, double *y)
{
    for (size_t i = 0; i < n; i++)
        y[i] = value;
}

/* y = a x; y may be x. */
static inline void tw_scale(size_t n, double a, const double *x, double *y)
{
    for (size_t i = 0; i < n; i++)
        y[i] = a * x[i];
}

/* y += a x */
static inline void tw_axpy(size_t n, double a, const double *x, double *y)
{
    for (size_t i = 0; i < n; i++)
        y[i] += a * x[i];
}

/* y = x + a d; y may be x or d. */
static inline void tw_along(size_t n, const double *x, double a, const double *d, double *y)
{
    for (size_t i = 0; i < n; i++)
        y[i] = x[i] + a * d[i];
}

static inline double tw_dot(size_t n, const double *x, const double *y)
{
    double lanes[8] = {0}, sum = 0; /* independent sums, which the compiler may vectorize */
    size_t i = 0;
    for (; i + 8 <= n; i += 8)
        for (size_t k = 0; k < 8; k++)
            lanes[k] += x[i + k] * y[i + k];
    for (size_t k = 0; i && k < 8; k++)
        sum += lanes[k];
    for (; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

/* The largest absolute entry, or NaN if there is one. */
static inline double tw_largest(size_t n, const double *x)
{
    double largest = 0;
    bool undefined = false;
    for (size_t i = 0; i < n; i++) {
        const double size = fabs(x[i]);
        largest = size > largest ? size : largest;
        undefined |= isnan(size) != 0;
    }
    return undefined ? (double)NAN : largest;
}

/* The Euclidean norm, safe from overflow and underflow in the squares. */
static inline double tw_norm(size_t n, const double *x)
{
    double sum = tw_dot(n, x, x);
    if (sum > 1e-280 && sum < 1e280)
        return sqrt(sum);
    const double largest = tw_largest(n, x);
    if (largest == 0 || !isfinite(largest))
        return largest;
    sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += (x[i] / largest) * (x[i] / largest);
    return largest * sqrt(sum);
}

static inline bool tw_finite(size_t n, const double *x)
{
    double lanes[8] = {0}, sum = 0; /* 0 x is NaN unless x is finite */
    size_t i = 0;
    for (; i + 8 <= n; i += 8)
        for (size_t k = 0; k < 8; k++)
            lanes[k] += 0 * x[i + k];
    for (size_t k = 0; i && k < 8; k++)
        sum += lanes[k];
    for (; i < n; i++)
        sum += 0 * x[i];
    return sum == 0;
}

#endif

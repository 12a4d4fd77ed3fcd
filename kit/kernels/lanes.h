/* One vector of tw_real, as wide as the instruction set that this file is compiled for. */
#pragma once

#include "kernels.h"

#include <talweg/vector.h>

#define PASTE_(a, b) a##b
#define PASTE(a, b) PASTE_(a, b)

#ifdef TW_SINGLE
#define PER_PRECISION(f64, f32) f32
#else
#define PER_PRECISION(f64, f32) f64
#endif

#if defined(__AVX512F__)
#include <immintrin.h>
#define LANES PER_PRECISION(8, 16)
#define SLEEF_SET avx512f
#elif defined(__AVX2__)
#include <immintrin.h>
#define LANES PER_PRECISION(4, 8)
#define SLEEF_SET avx2
#else
#define LANES PER_PRECISION(2, 4)
#define SLEEF_SET
#endif

#if defined(__AVX512F__) || defined(__aarch64__)
#define REGISTERS 32
#else
#define REGISTERS 16
#endif

/* The places base, base + 2, ..., one for each lane. */
#define ALTERNATE_2(base) base, base + 2
#define ALTERNATE_4(base) ALTERNATE_2(base), ALTERNATE_2(base + 4)
#define ALTERNATE_8(base) ALTERNATE_4(base), ALTERNATE_4(base + 8)
#define ALTERNATE_16(base) ALTERNATE_8(base), ALTERNATE_8(base + 16)
#define ALTERNATE PASTE(ALTERNATE_, LANES)
#define HALVINGS ((LANES > 1) + (LANES > 2) + (LANES > 4) + (LANES > 8))

typedef tw_real vector __attribute__((vector_size(LANES * sizeof(tw_real))));
typedef PER_PRECISION(uint64_t, uint32_t) bits __attribute__((vector_size(sizeof(vector))));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (bits){__VA_ARGS__})
#endif

/* The even and the odd lanes of a, then of b. */
TW_INLINE vector evens(vector a, vector b)
{
    return SHUFFLE(a, b, ALTERNATE(0));
}

TW_INLINE vector odds(vector a, vector b)
{
    return SHUFFLE(a, b, ALTERNATE(1));
}

/* Separating the lanes into evens and odds, HALVINGS times over, transposes a square. */
TW_INLINE void transpose_lanes(vector rows[LANES])
{
    vector separated[LANES];
    TW_UNROLLED_FOR (size_t round = 0; round < HALVINGS; round++) {
        TW_UNROLLED_FOR (size_t i = 0; i < LANES / 2; i++) {
            separated[i] = evens(rows[2 * i], rows[2 * i + 1]);
            separated[i + LANES / 2] = odds(rows[2 * i], rows[2 * i + 1]);
        }
        TW_UNROLLED_FOR (size_t i = 0; i < LANES; i++)
            rows[i] = separated[i];
    }
}

TW_INLINE vector splat(tw_real value)
{
    return value - (vector){0};
}

TW_INLINE vector load(const tw_real *from)
{
    vector v;
    memcpy(&v, from, sizeof v);
    return v;
}

TW_INLINE void store(tw_real *to, vector v)
{
    memcpy(to, &v, sizeof v);
}

/* The first `count` lanes, then zeros; the memory beyond them is not touched. */
TW_INLINE vector load_part(const tw_real *from, size_t count)
{
#if defined(__AVX512F__)
    return PER_PRECISION(_mm512_maskz_loadu_pd, _mm512_maskz_loadu_ps)((1U << count) - 1, from);
#elif defined(__AVX2__)
    const vector doubled = {ALTERNATE(0)};
    const __m256i mask = (__m256i)(doubled < splat(2 * (int)count));
    return PER_PRECISION(_mm256_maskload_pd, _mm256_maskload_ps)(from, mask);
#else
    vector v = {0};
    TW_UNROLLED_FOR (size_t i = 0; i < LANES; i++)
        v[i] = i < count ? from[i] : 0;
    return v;
#endif
}

TW_INLINE void store_part(tw_real *to, vector v, size_t count)
{
#if defined(__AVX512F__)
    PER_PRECISION(_mm512_mask_storeu_pd, _mm512_mask_storeu_ps)(to, (1U << count) - 1, v);
#else
    TW_UNROLLED_FOR (size_t i = 0; i < LANES; i++)
        if (i < count)
            to[i] = v[i];
#endif
}

#define MULTIPLY PASTE(KERNELS, _multiply)
#define TRANSPOSE PASTE(KERNELS, _transpose)

void MULTIPLY(size_t m, size_t n, size_t k, tw_matrix a, tw_matrix b, const tw_real *bias, bool add,
              tw_real *c, size_t step);
void TRANSPOSE(size_t m, size_t n, const tw_real *a, size_t a_step, tw_real *b, size_t b_step);

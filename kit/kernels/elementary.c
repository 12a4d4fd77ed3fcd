/* Elementary functions on arrays, and the table of one instruction set and precision. Those that
 * networks spend their time in are inline, on one Pade approximant; the rest are SLEEF's. */
#include "lanes.h"

#include <math.h>
#include <sleef.h>

#define REAL(constant) ((tw_real)(constant))
#define FRACTION_BITS PER_PRECISION(52, 23)
#define EXPONENT_BIAS PER_PRECISION(1023, 127)
/* Adding this rounds to an integer, and leaves its biased exponent in the lowest bits. */
#define ROUNDER REAL(PER_PRECISION(0x1.8p52, 0x1.8p23) + EXPONENT_BIAS)
/* exp is 0 or infinite beyond this, and tanh is 1 beyond that. */
#define EXP_RANGE PER_PRECISION(750, 105)
#define TANH_RANGE PER_PRECISION(20, 10)

#define WHERE(test, yes, no) ((vector)(((bits)(test) & (bits)(yes)) | (~(bits)(test) & (bits)(no))))

/* NaN stays NaN. */
TW_INLINE vector at_most(vector x, tw_real limit)
{
#if defined(__AVX512F__)
    return PER_PRECISION(_mm512_min_pd, _mm512_min_ps)(splat(limit), x);
#elif defined(__AVX2__)
    return PER_PRECISION(_mm256_min_pd, _mm256_min_ps)(splat(limit), x);
#else
    return WHERE(x > limit, splat(limit), x);
#endif
}

TW_INLINE bits sign_of(vector x)
{
    return (bits)x & (bits)splat(REAL(-0.0));
}

TW_INLINE vector absolute(vector x)
{
    return (vector)((bits)x ^ sign_of(x));
}

/* exp x = 2^n (even + odd) / (even - odd), from the diagonal Pade approximant at x - n log 2. */
typedef struct exponential {
    vector rounded; /* n + ROUNDER */
    vector even, odd;
} exponential;

/* Unless `accurate`, the result errs by about n units in the last place. */
TW_INLINE exponential reduce(vector x, bool accurate)
{
    /* log 2 in two parts, the first short enough that n times it is exact. */
    const tw_real high = PER_PRECISION(0x1.62e42feep-1, 0x1.62e4p-1F);
    const tw_real low = PER_PRECISION(0x1.a39ef35793c76p-33, 0x1.7f7d1cp-20F);
    const vector rounded = x * REAL(M_LOG2E) + ROUNDER, n = rounded - ROUNDER;
    const vector r = accurate ? x - n * high - n * low : x - n * REAL(M_LN2), s = r * r;
#ifdef TW_SINGLE
    return (exponential){rounded, 120 + 12 * s, r * (60 + s)};
#else
    return (exponential){rounded, 665280 + s * (75600 + s * (840 + s)),
                         r * (332640 + s * (10080 + s * 42))};
#endif
}

TW_INLINE vector power_of_two(vector rounded)
{
    return (vector)((bits)rounded << FRACTION_BITS);
}

TW_INLINE vector vector_exp(vector x)
{
    const exponential e =
        reduce((vector)((bits)at_most(absolute(x), EXP_RANGE) | sign_of(x)), true);
    const vector fraction = 1 + (e.odd + e.odd) / (e.even - e.odd);
    /* 2^n in two factors, so that the result overflows and underflows where it should. */
    const vector n = e.rounded - ROUNDER, half = n * REAL(0.5) + ROUNDER;
    return fraction * power_of_two(half) * power_of_two(n - (half - ROUNDER) + ROUNDER);
}

/* (exp 2x - 1) / (exp 2x + 1), with the fractions cleared: one division, and odd / even near 0. */
TW_INLINE vector vector_tanh(vector x)
{
    const vector size = at_most(absolute(x), TANH_RANGE);
    const exponential e = reduce(size + size, false); /* an error is damped by 2^-n */
    const vector scale = power_of_two(e.rounded), below = scale - 1, above = scale + 1;
    const vector y = (below * e.even + above * e.odd) / (above * e.even + below * e.odd);
    return (vector)((bits)y | sign_of(x));
}

TW_INLINE vector vector_sigmoid(vector x)
{
    const vector e = vector_exp(-absolute(x));
    return WHERE(x < 0, e, splat(1)) / (1 + e);
}

/* max(x, 0) + log(1 + e), with e = exp -|x|. Halving brings 1 + e to 1 + f within sqrt 2 of 1,
 * where the logarithm is the series of 2 atanh s, with s = f / (2 + f). */
TW_INLINE vector vector_softplus(vector x)
{
    const vector e = vector_exp(-absolute(x)), zero = {0};
    const bits halved = (bits)(e > REAL(M_SQRT2 - 1));
    const vector f = WHERE(halved, (e - 1) * REAL(0.5), e), s = f / (2 + f);
    vector tail = zero;
    TW_UNROLLED_FOR (int term = PER_PRECISION(21, 9); term > 1; term -= 2)
        tail = (tail + REAL(2.0 / term)) * (s * s);
    const vector logarithm = f - s * (f - tail) + WHERE(halved, splat(REAL(M_LN2)), zero);
    return WHERE(x > 0, x, zero) + logarithm;
}

#define SLEEF(name)                                                                                \
    PASTE(PASTE(PASTE(Sleef_##name, PER_PRECISION(d, f)), LANES), PASTE(_u10, SLEEF_SET))
#define vector_expm1 SLEEF(expm1)
#define vector_log SLEEF(log)
#define vector_log1p SLEEF(log1p)
#define vector_sin SLEEF(sin)
#define vector_cos SLEEF(cos)
#define vector_tan SLEEF(tan)
#define vector_atan SLEEF(atan)
#define vector_erf SLEEF(erf)

#define ON_ARRAYS(name, real)                                                                      \
    static void array_##name(size_t count, const real *x, real *y)                                 \
    {                                                                                              \
        size_t i = 0;                                                                              \
        for (; i + LANES <= count; i += LANES)                                                     \
            store(y + i, vector_##name(load(x + i)));                                              \
        if (i < count)                                                                             \
            store_part(y + i, vector_##name(load_part(x + i, count - i)), count - i);              \
    }
UNARY_KERNELS(ON_ARRAYS, tw_real)

static void array_pow(size_t count, const tw_real *x, const tw_real *exponent, tw_real *y)
{
    for (size_t i = 0; i < count; i += LANES) {
        const size_t part = count - i < LANES ? count - i : LANES;
        store_part(y + i, SLEEF(pow)(load_part(x + i, part), load_part(exponent + i, part)), part);
    }
}

/* Compilers widen bytes a few lanes at a time unless they are told how. */
static void array_from_bytes(size_t count, const uint8_t *x, tw_real scale, tw_real *y)
{
    size_t i = 0;
#ifdef __AVX2__
    for (; i + LANES <= count; i += LANES) {
        enum { AHEAD = 2048 }; /* with so many stores, hardware prefetching is too slow */
        if (i + AHEAD < count)
            __builtin_prefetch(x + i + AHEAD);
        __m128i bytes = {0};
        memcpy(&bytes, x + i, LANES);
#ifdef __AVX512F__
        store(y + i, scale * PER_PRECISION(_mm512_cvtepi64_pd(_mm512_cvtepu8_epi64(bytes)),
                                           _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(bytes))));
#else
        store(y + i, scale * PER_PRECISION(_mm256_cvtepi32_pd(_mm_cvtepu8_epi32(bytes)),
                                           _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(bytes))));
#endif
    }
#endif
    for (; i < count; i++)
        y[i] = scale * (tw_real)x[i];
}

#define MEMBER(name, real) .name = array_##name,
extern const tw_real_kernels KERNELS;
const tw_real_kernels KERNELS = {.pow = array_pow,
                                 .multiply = MULTIPLY,
                                 .transpose = TRANSPOSE,
                                 .from_bytes = array_from_bytes,
                                 UNARY_KERNELS(MEMBER, tw_real)};

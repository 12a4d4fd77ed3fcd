/* Every kernel of every instruction set that this CPU has, against libm and plain loops. */
#include "kit/kernels/kernels.h"
#include "support/harness.h"

#include <float.h>
#include <stdlib.h>

enum { POINTS = 4001 };

static long double sigmoidl(long double x)
{
    return 1 / (1 + expl(-x));
}

static long double softplusl(long double x)
{
    return fmaxl(x, 0) + log1pl(expl(-fabsl(x)));
}

/* Special values, then both signs of sizes from tiny to beyond overflow, most of them near 1. */
static const double *arguments(void)
{
    static const double special[] = {0,    -0.0,  INFINITY, -INFINITY, NAN,   1,     -1,   709.7,
                                     -740, 88.72, -100,     1e-310,    1e-40, 1e300, -1e30};
    tw_random *random = test_random(1);
    double *x = tw_doubles(test_scope(), POINTS);
    for (size_t i = 0; i < POINTS; i++)
        x[i] = i < TW_COUNT(special) ? special[i]
                                     : tw_normal(random) * exp((i % 2 ? 4 : 0) * tw_normal(random));
    return x;
}

static void assert_ulps(const char *name, double x, double got, long double want, bool single)
{
    const double rounded = single ? (float)want : (double)want;
    if (got == rounded || (isnan(got) && isnan(rounded)))
        return;
    const long double unit = single ? fmaxl(fabsl(want) * FLT_EPSILON, FLT_TRUE_MIN)
                                    : fmaxl(fabsl(want) * DBL_EPSILON, DBL_TRUE_MIN);
    if (!(fabsl(got - want) <= 3 * unit))
        ck_abort_msg("%s(%.17g) is %.17g, not %.17Lg", name, x, got, want);
}

#define CHECK_UNARY(name, real)                                                                    \
    {                                                                                              \
        real y[POINTS];                                                                            \
        for (size_t i = 0; i < POINTS; i++)                                                        \
            y[i] = (real)x[i];                                                                     \
        table->name(POINTS, y, y);                                                                 \
        for (size_t i = 0; i < POINTS; i++)                                                        \
            assert_ulps(#name, (real)x[i], y[i], name##l((real)x[i]), sizeof(real) == 4);          \
    }

#define CHECK_FUNCTIONS(real, precision)                                                           \
    {                                                                                              \
        const tw_kernels_##precision *table = tw_kernels_supported(set)->precision;                \
        UNARY_KERNELS(CHECK_UNARY, real)                                                           \
        real base[POINTS], power[POINTS];                                                          \
        for (size_t i = 0; i < POINTS; i++)                                                        \
            base[i] = (real)fabs(x[i]);                                                            \
        table->pow(POINTS - 1, base, base + 1, power);                                             \
        for (size_t i = 0; i + 1 < POINTS; i++)                                                    \
            assert_ulps("pow", base[i], power[i], powl(base[i], base[i + 1]), sizeof(real) == 4);  \
    }

TEST(functions_are_within_three_units_in_the_last_place)
{
    const double *x = arguments();
    for (size_t set = 0; tw_kernels_supported(set); set++) {
        CHECK_FUNCTIONS(double, f64)
        CHECK_FUNCTIONS(float, f32)
    }
}

static size_t below(tw_random *random, size_t limit)
{
    return (size_t)(tw_uniform(random) * limit);
}

/* Small integers make every sum exact. The arrays end where the matrices do, for the sanitizer,
 * and the gaps between C's rows must come back as they were. */
#define DEFINE_PRODUCT_CHECK(real, precision)                                                      \
    static real *integers_##precision(tw_random *random, size_t count)                             \
    {                                                                                              \
        real *values = malloc(count * sizeof(real) + 1);                                           \
        for (size_t i = 0; i < count; i++)                                                         \
            values[i] = (real)below(random, 9) - 4;                                                \
        return values;                                                                             \
    }                                                                                              \
                                                                                                   \
    static bool multiplies_##precision(const tw_kernels *set, tw_random *random, size_t m,         \
                                       size_t n, size_t k)                                         \
    {                                                                                              \
        const size_t step = n + below(random, 3), size = (m - 1) * step + n;                       \
        const bool add = below(random, 2), biased = below(random, 2);                              \
        real *a = integers_##precision(random, m * k), *b = integers_##precision(random, k * n);   \
        real *bias = integers_##precision(random, m), *c = integers_##precision(random, size);     \
        real *want = memcpy(malloc(size * sizeof(real)), c, size * sizeof(real));                  \
        typedef tw_matrix_##precision view;                                                        \
        const view left = below(random, 2) ? (view){a, k, 1} : (view){a, 1, m};                    \
        const view right = below(random, 2) ? (view){b, n, 1} : (view){b, 1, k};                   \
        for (size_t i = 0; i < m; i++)                                                             \
            for (size_t j = 0; j < n; j++) {                                                       \
                real sum = (add ? c[i * step + j] : 0) + (biased ? bias[i] : 0);                   \
                for (size_t t = 0; t < k; t++)                                                     \
                    sum +=                                                                         \
                        a[i * left.down + t * left.across] * b[t * right.down + j * right.across]; \
                want[i * step + j] = sum;                                                          \
            }                                                                                      \
        set->precision->multiply(m, n, k, left, right, biased ? bias : NULL, add, c, step);        \
        bool right_answer = true;                                                                  \
        for (size_t i = 0; i < size; i++)                                                          \
            right_answer &= c[i] == want[i];                                                       \
        set->precision->transpose(m, n, c, step, want, m);                                         \
        for (size_t i = 0; i < m * n; i++)                                                         \
            right_answer &= want[i] == c[i % m * step + i / m];                                    \
        free(a), free(b), free(bias), free(c), free(want);                                         \
        return right_answer;                                                                       \
    }
// NOLINTBEGIN(clang-analyzer-*): it does not see that m and n are at least 1
DEFINE_PRODUCT_CHECK(double, f64)
DEFINE_PRODUCT_CHECK(float, f32)
// NOLINTEND(clang-analyzer-*)

TEST(products_and_transposes_are_exact_on_integers)
{
    tw_random *random = test_random(2);
    for (size_t i = 0; tw_kernels_supported(i); i++)
        for (size_t trial = 0; trial < 400; trial++) {
            const tw_kernels *set = tw_kernels_supported(i);
            const bool deep = trial % 16 == 0;
            const size_t m = 1 + below(random, trial % 2 ? 40 : 10);
            const size_t n = 1 + below(random, trial % 3 || deep ? 20 : 140);
            const size_t k = below(random, deep ? 1700 : trial % 5 ? 40 : 300);
            ck_assert_msg(multiplies_f64(set, random, m, n, k) &&
                              multiplies_f32(set, random, m, n, k),
                          "%s: %zu x %zu x %zu", set->instructions, m, n, k);
        }
}

TEST(every_byte_converts)
{
    uint8_t bytes[259];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(7 * i);
    for (size_t set = 0; tw_kernels_supported(set); set++) {
        double doubles[sizeof bytes];
        float floats[sizeof bytes];
        tw_kernels_supported(set)->f64->from_bytes(sizeof bytes, bytes, 0.25, doubles);
        tw_kernels_supported(set)->f32->from_bytes(sizeof bytes, bytes, 0.25F, floats);
        for (size_t i = 0; i < sizeof bytes; i++)
            ck_assert(doubles[i] == bytes[i] / 4.0 && floats[i] == doubles[i]);
    }
}

TEST(the_environment_narrows_the_instruction_set)
{
    size_t count = 0;
    for (; tw_kernels_supported(count); count++) {
        setenv("TALWEG_INSTRUCTIONS", tw_kernels_supported(count)->instructions, 1);
        ck_assert_ptr_eq(tw_kernels_for_this_cpu(), tw_kernels_supported(count));
    }
    unsetenv("TALWEG_INSTRUCTIONS");
    ck_assert_ptr_eq(tw_kernels_for_this_cpu(), tw_kernels_supported(count - 1));
}

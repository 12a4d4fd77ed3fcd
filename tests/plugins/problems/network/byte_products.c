/* The first layer's products with bytes, where the CPU has the instructions. */
#include "kit/kernels/kernels.h"
#include "plugins/problems/network/bytes.h"
#include "support/harness.h"

#include <float.h>

static size_t below(tw_random *random, size_t limit)
{
    return (size_t)(tw_uniform(random) * limit);
}

/* Against sums in long double, with each row of A in units of its own. */
static void check_byte_product(const byte_kernels *kernels, tw_random *random, size_t m, size_t n,
                               size_t k)
{
    tw_scope *scope = test_scope();
    const bool transposed = below(random, 2), add = below(random, 2);
    const double tolerance = (const double[]){0, 3.1e-5, 7.9e-3}[below(random, 3)];
    const size_t rows = transposed ? n : k, columns = transposed ? k : n, step = n + 1;
    uint8_t *x = TW_NEW(scope, uint8_t, rows * columns);
    uint8_t *packed = TW_NEW(scope, uint8_t, kernels->packed_size(k, n));
    size_t *order = TW_NEW(scope, size_t, rows);
    float *a = TW_NEW(scope, float, m *k), *bias = TW_NEW(scope, float, m);
    float *c = TW_NEW(scope, float, m *step);
    for (size_t i = 0; i < rows * columns; i++)
        x[i] = below(random, 4) ? (uint8_t)below(random, 256) : 255;
    for (size_t i = 0; i < rows; i++)
        order[i] = below(random, rows);
    for (size_t i = 0; i < m; i++) {
        bias[i] = ldexpf(1, (int)below(random, 160) - 80);
        for (size_t t = 0; t < k; t++) /* the ends of the range test the digits' carries */
            a[i * k + t] = bias[i] * (float)(below(random, 9) ? tw_normal(random)
                                                              : 4 - tw_uniform(random) / 16);
        for (size_t j = 0; j < step; j++)
            c[i * step + j] = 3 * bias[i];
    }
    byte_matrix bytes = {x, order, rows, columns};
    (transposed ? kernels->pack_transposed : kernels->pack)(&bytes, packed);
    kernels->multiply(
        &(byte_product){m, n, k, a, packed, 0.25F, bias, add, tolerance, c, step, &bytes});
    for (size_t i = 0; i < m; i++) {
        double largest = 0, worst = 0;
        for (size_t t = 0; t < k; t++)
            largest = fmax(largest, fabsf(a[i * k + t]));
        for (size_t j = 0; j < n; j++) {
            long double sum = bias[i] * (add ? 4 : 1), weight = 0;
            for (size_t t = 0; t < k; t++) {
                const double b = (transposed ? x[order[j] * k + t] : x[order[t] * n + j]) / 4.0;
                sum += (long double)a[i * k + t] * b;
                weight += b;
            }
            const double allowed = (tolerance + 3 * FLT_EPSILON) * largest * weight;
            worst = fmax(worst, fabsl(c[i * step + j] - sum) / (allowed + 1e-6 * bias[i]));
        }
        ck_assert_msg(worst <= 1 && c[i * step + n] == 3 * bias[i], "%zu x %zu x %zu", m, n, k);
    }
    for (size_t i = 0; i < 2; i++) {
        a[below(random, k)] = i ? NAN : INFINITY;
        kernels->multiply(
            &(byte_product){1, n, k, a, packed, 1, NULL, false, tolerance, c, step, &bytes});
        ck_assert(!isfinite(c[n - 1]));
    }
}

TEST(products_with_bytes_keep_their_stated_error)
{
    const byte_kernels *kernels = byte_kernels_for(tw_kernels_for_this_cpu());
    tw_random *random = test_random(3);
    ck_assert(!kernels == (strcmp(tw_kernels_for_this_cpu()->instructions, "avx512-vnni") != 0));
    for (size_t trial = 0; kernels && trial < 200; trial++)
        check_byte_product(kernels, random, 1 + below(random, 8), 1 + below(random, 140),
                           1 + below(random, trial % 10 ? 70 : 2500));
}

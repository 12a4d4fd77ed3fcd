/* QR of a triangle with a block of rows beneath it, by Householder reflections. The reflection for
 * column j mixes the triangle's row j with the block, and no other row. Each sweep over a column
 * applies one reflection and finds the product that the next one needs. */
#include "fit.h"
#include <talweg/vector.h>

#define LANES 16 /* independent sums, which fill two or four vectors */

/* Inlined into each instruction set's copy of `update`. */
#define COLUMN_HELPER static inline __attribute__((always_inline))

COLUMN_HELPER double add_lanes(double *lanes)
{
#pragma GCC unroll 4
    for (size_t width = LANES / 2; width; width /= 2)
#pragma omp simd
        for (size_t k = 0; k < width; k++)
            lanes[k] += lanes[k + width];
    return lanes[0];
}

COLUMN_HELPER void products(size_t count, const double *v, double *dots)
{
    for (size_t j = 0; j < count; j++) {
        double lanes[LANES] = {0};
        for (size_t i = 0; i < TAPE_BLOCK; i += LANES)
#pragma omp simd
            for (size_t k = 0; k < LANES; k++)
                lanes[k] += v[i + k] * v[j * TAPE_BLOCK + i + k];
        dots[j] = add_lanes(lanes);
    }
}

/* column -= weight * v, and the product of the result with `next`, which may be `column`. */
COLUMN_HELPER double sweep(double *column, double weight, const double *v, const double *next)
{
    double lanes[LANES] = {0};
    for (size_t i = 0; i < TAPE_BLOCK; i += LANES)
#pragma omp simd
        for (size_t k = 0; k < LANES; k++) {
            column[i + k] -= weight * v[i + k];
            lanes[k] += column[i + k] * next[i + k];
        }
    return add_lanes(lanes);
}

/* Squares of very small or large entries lose their digits, and a reflection made from them is not
 * orthogonal. Scales the column by a power of two, which leaves the reflection as it is. */
static int rescale(size_t count, double *pivot, double *v, double *dots)
{
    const double largest = fmax(fabs(*pivot), tw_largest(TAPE_BLOCK, v));
    if (largest == 0 || !isfinite(largest))
        return 0;
    const int exponent = ilogb(largest);
    *pivot = scalbn(*pivot, -exponent);
    for (size_t i = 0; i < TAPE_BLOCK; i++)
        v[i] = scalbn(v[i], -exponent);
    products(count, v, dots);
    return exponent;
}

TW_VECTORIZED static void update(size_t n, double *triangle, double *block, double *dots)
{
    products(n + 1, block, dots);
    for (size_t j = 0; j < n; j++) {
        double *row = triangle + j * (n + 1), *v = block + j * TAPE_BLOCK;
        const double squares = row[j] * row[j] + dots[j];
        const int exponent =
            squares > 1e-150 && squares < 1e150 ? 0 : rescale(n + 1 - j, row + j, v, dots + j);
        /* The reflection along (head, v) takes (row[j], v) to (length, 0). */
        const double length = -copysign(sqrt(row[j] * row[j] + dots[j]), row[j]);
        const double head = row[j] - length, factor = length == 0 ? 0 : -1 / (length * head);
        row[j] = exponent ? scalbn(length, exponent) : length;
        for (size_t k = j + 1; k <= n; k++) {
            const double weight = factor * (head * row[k] + dots[k]);
            row[k] -= weight * head;
            if (j + 1 < n)
                dots[k] = sweep(block + k * TAPE_BLOCK, weight, v, v + TAPE_BLOCK);
        }
    }
}

void householder_update(size_t n, double *triangle, double *block, double *dots)
{
    update(n, triangle, block, dots);
}

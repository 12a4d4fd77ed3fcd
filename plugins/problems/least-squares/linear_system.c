/* The extended sums are those of Ogita, Rump and Oishi, SIAM J. Sci. Comput. 26, 2005. */
#include "linear_system.h"

#include <talweg/kit/dense.h>

/* The threads share up to MOST_PARTS parts of the rows, each of TW_PARALLEL_MIN entries or more. */
enum { LANES = 8, MOST_PARTS = 32 };

/* A part's sums are g and |r|^2, then as many corrections, in whole cache lines. */
static size_t half_width(const linear_system *s)
{
    return (s->n / LANES + 1) * LANES;
}

tw_status system_init(linear_system *s, tw_scope *scope)
{
    const size_t n = s->n, wanted = s->rows * n / TW_PARALLEL_MIN;
    s->parts = wanted < 2 ? 1 : wanted < MOST_PARTS ? wanted / 2 * 2 : MOST_PARTS;
    s->sums = tw_doubles(scope, s->parts * 2 * half_width(s));
    s->lengths = tw_doubles(scope, n);
    TW_TRY(tw_allocated(scope));
    for (size_t i = 0; i < s->rows; i++)
        for (size_t j = 0; j < n; j++)
            s->lengths[j] += s->a[i * n + j] * s->a[i * n + j];
    for (size_t j = 0; j < n; j++)
        s->lengths[j] = sqrt(s->lengths[j]);
    s->b_length = tw_norm(s->rows, s->b);
    return TW_OK;
}

/* sum + error += value, keeping what the addition rounds off. */
static inline void add(double *sum, double *error, double value)
{
    const double total = *sum + value, taken = total - *sum;
    *error += (*sum - (total - taken)) + (value - taken);
    *sum = total;
}

static inline void add_product(double *sum, double *error, double a, double b)
{
    const double product = a * b;
    *error += fma(a, b, -product);
    add(sum, error, product);
}

typedef struct {
    const linear_system *system;
    const double *x, *b; /* b may be NULL for zeros */
    bool gradient;
    double *r;
} pass;

typedef void row_loop(const pass *p, size_t first, size_t end, double *sums, double *errors);

TW_VECTORIZED static void plain_rows(const pass *p, size_t first, size_t end, double *restrict sums,
                                     double *restrict errors)
{
    const size_t n = p->system->n;
    for (size_t i = first; i < end; i++) {
        const double *row = p->system->a + i * n;
        double r = p->b ? -p->b[i] : 0;
#pragma omp simd reduction(+ : r)
        for (size_t j = 0; j < n; j++)
            r += row[j] * p->x[j];
        add(sums + n, errors + n, r * r);
        if (p->gradient)
            tw_axpy(n, r, row, sums);
    }
}

TW_VECTORIZED static void extended_rows(const pass *p, size_t first, size_t end,
                                        double *restrict sums, double *restrict errors)
{
    const size_t n = p->system->n, whole = n / LANES * LANES;
    for (size_t i = first; i < end; i++) {
        const double *row = p->system->a + i * n;
        double lanes[LANES] = {0}, lane_errors[LANES] = {0}, sum = -p->b[i], error = 0;
        for (size_t j = 0; j < whole; j += LANES)
#pragma omp simd
            for (size_t k = 0; k < LANES; k++)
                add_product(lanes + k, lane_errors + k, row[j + k], p->x[j + k]);
        for (size_t k = 0; whole && k < LANES; k++) {
            add(&sum, &error, lanes[k]);
            error += lane_errors[k];
        }
        for (size_t j = whole; j < n; j++)
            add_product(&sum, &error, row[j], p->x[j]);
        double r = sum, rest = 0;
        add(&r, &rest, error);

        if (p->r)
            p->r[i] = r;
        add_product(sums + n, errors + n, r, r);
        errors[n] += 2 * r * rest;
        for (size_t j = 0; p->gradient && j < n; j++) {
            add_product(sums + j, errors + j, row[j], r);
            errors[j] += row[j] * rest;
        }
    }
}

static void run_part(const pass *p, row_loop *loop, size_t part)
{
    const linear_system *s = p->system;
    double *sums = s->sums + part * 2 * half_width(s);
    tw_fill(2 * half_width(s), 0, sums);
    loop(p, s->rows * part / s->parts, s->rows * (part + 1) / s->parts, sums, sums + half_width(s));
}

static double run_pass(const pass *p, row_loop *loop, double *g)
{
    const linear_system *s = p->system;
    const size_t n = s->n, half = half_width(s);
    if (s->parts == 1) {
        run_part(p, loop, 0);
    } else {
#pragma omp parallel for schedule(static)
        for (size_t part = 0; part < s->parts; part++)
            run_part(p, loop, part);
    }
    double *sums = s->sums, *errors = sums + half;
    for (size_t part = 1; part < s->parts; part++) {
        for (size_t j = 0; j <= n; j++) {
            add(sums + j, errors + j, sums[part * 2 * half + j]);
            errors[j] += errors[part * 2 * half + j];
        }
    }
    if (g)
        tw_along(n, sums, 1, errors, g);
    return (sums[n] + errors[n]) / 2;
}

double system_evaluate(const linear_system *s, const double *x, bool extended, double *g, double *r)
{
    const pass p = {.system = s, .x = x, .b = s->b, .gradient = g != NULL, .r = r};
    return run_pass(&p, extended || r ? extended_rows : plain_rows, g);
}

void system_product(const linear_system *s, const double *v, double *out)
{
    run_pass(&(pass){.system = s, .x = v, .gradient = true}, plain_rows, out);
}

/* The rows come in blocks that stay in cache, so A is never copied whole. */
tw_status system_triangle(const linear_system *s, tw_scope *scope, double *triangle)
{
    const size_t n = s->n, height = n < 64 ? 1024 : 512;
    double *block = tw_doubles(scope, (height + TW_QR_WORK) * n);
    TW_TRY(tw_allocated(scope));
    tw_fill(n * n, 0, triangle);
    for (size_t first = 0; first < s->rows; first += height) {
        const size_t count = tw_smaller(s->rows - first, height);
        tw_kernels_get(scope)->f64->transpose(count, n, s->a + first * n, n, block, count);
        tw_qr_add_rows(n, triangle, count, block, block + height * n);
    }
    /* A row without a pivot is added to those below: Heath, SIAM J. Sci. Stat. Comput. 3, 1982. */
    for (size_t j = 0; j < n; j++) {
        if (fabs(triangle[j + j * n]) > TW_RANK_TOLERANCE * s->lengths[j])
            continue;
        for (size_t k = 0; k < n; k++) {
            double *entry = &triangle[j + k * n];
            block[k] = fabs(*entry) > TW_RANK_TOLERANCE * s->lengths[k] ? *entry : 0;
            *entry = 0;
        }
        if (tw_largest(n, block) > 0)
            tw_qr_add_rows(n, triangle, 1, block, block + n);
    }
    tw_release(scope, block);
    return TW_OK;
}

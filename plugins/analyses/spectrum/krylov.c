#include "krylov.h"
#include <talweg/kit/parallel.h>

enum { BLOCK = 1024 }; /* rows of the basis, which stay in cache between their two uses */

tw_status krylov_product(krylov *k, const double *v, double *out)
{
    k->products++;
    TW_TRY(tw_estimator_product(k->estimator, v, out));
    if (k->sign < 0)
        tw_scale(k->run->n, -1, out, out);
    return TW_OK;
}

typedef struct {
    size_t n, count;
    const double *basis;
    const double *parts; /* to remove from v, or NULL */
    double *v;
    size_t measured; /* columns whose products with what is left are summed, after its square */
} sweep;

/* These two take four columns at once, which memory delivers faster than one after another. */
TW_VECTORIZED static void remove_parts(const sweep *s, size_t first, size_t rows)
{
    const size_t n = s->n;
    const double *q = s->basis + first, *part = s->parts, *end = part + s->count;
    double *restrict v = s->v + first;
    for (; end - part >= 4; part += 4, q += 4 * n) {
        const double a = part[0], b = part[1], c = part[2], d = part[3];
#pragma omp simd
        for (size_t i = 0; i < rows; i++)
            v[i] -= (a * q[i] + b * q[i + n]) + (c * q[i + 2 * n] + d * q[i + 3 * n]);
    }
    for (; part < end; part++, q += n)
        tw_axpy(rows, -*part, q, v);
}

TW_VECTORIZED static void add_products(const sweep *s, size_t first, size_t rows, double *sum)
{
    const size_t n = s->n;
    const double *q = s->basis + first, *v = s->v + first, *end = sum + s->measured;
    for (; end - sum >= 4; sum += 4, q += 4 * n) {
        double a = 0, b = 0, c = 0, d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
        for (size_t i = 0; i < rows; i++) {
            a += q[i] * v[i];
            b += q[i + n] * v[i];
            c += q[i + 2 * n] * v[i];
            d += q[i + 3 * n] * v[i];
        }
        tw_axpy(4, 1, (const double[]){a, b, c, d}, sum);
    }
    for (; sum < end; sum++, q += n)
        *sum += tw_dot(rows, q, v);
}

TW_VECTORIZED static void sweep_slice(const void *job, size_t first, size_t end, double *sums)
{
    const sweep *s = job;
    for (; first < end; first += BLOCK) {
        const size_t rows = tw_smaller(end - first, BLOCK);
        if (s->parts)
            remove_parts(s, first, rows);
        sums[0] += tw_dot(rows, s->v + first, s->v + first);
        add_products(s, first, rows, sums + 1);
    }
}

/* Returns the norm of what is left, and leaves the products in work[1], work[2], ... */
static double run_sweep(const sweep *s, double *work)
{
    tw_over_slices(s->n, sweep_slice, s, 1 + s->measured, work);
    return work[0] > 1e-280 && work[0] < 1e280 ? sqrt(work[0]) : tw_norm(s->n, s->v);
}

size_t krylov_work(size_t count)
{
    return (TW_SLICES + 1) * (count + 1);
}

double krylov_measure(size_t n, const double *q, double *v, double *part, double *work)
{
    const double norm = run_sweep(&(sweep){n, 1, q, NULL, v, 1}, work);
    *part = work[1];
    return norm;
}

/* Gram-Schmidt, repeated while it cancels much: Daniel, Gragg, Kaufman and Stewart, 1976. */
double krylov_orthogonalize(size_t n, const double *basis, size_t count, const double *expected,
                            double *v, double *parts, double *work)
{
    double *found = work + TW_SLICES * (count + 1);
    for (int pass = 0; pass < 3; pass++, expected = NULL) {
        const double before = run_sweep(&(sweep){n, count, basis, expected, v, count}, work);
        if (count == 0)
            return before;
        tw_copy(count, work + 1, found);
        tw_axpy(count, 1, found, parts);
        const double norm = run_sweep(&(sweep){n, count, basis, found, v, 0}, work);
        if (norm > 0.5 * before)
            return norm;
    }
    return 0;
}

tw_status chain_open(chain *c, tw_scope *scope, size_t n, size_t capacity)
{
    *c = (chain){.before = tw_doubles(scope, n),
                 .q = tw_doubles(scope, n),
                 .after = tw_doubles(scope, n),
                 .parts = tw_doubles(scope, capacity),
                 .work = tw_doubles(scope, krylov_work(capacity))};
    return tw_allocated(scope);
}

void chain_start(chain *c, size_t n, const double *basis, size_t count)
{
    c->basis = basis;
    c->count = count;
    c->beta = 0;
    const double norm = krylov_orthogonalize(n, basis, count, NULL, c->q, c->parts, c->work);
    tw_scale(n, 1 / norm, c->q, c->q);
}

tw_status chain_step(chain *c, krylov *k)
{
    const size_t n = k->run->n;
    double *w = c->after;
    TW_TRY(krylov_product(k, c->q, w));
    tw_axpy(n, -c->beta, c->before, w);
    c->alpha = tw_dot(n, c->q, w);
    tw_axpy(n, -c->alpha, c->q, w);
    c->beta = krylov_orthogonalize(n, c->basis, c->count, NULL, w, c->parts, c->work);
    if (c->beta > 0)
        tw_scale(n, 1 / c->beta, w, w);
    c->after = c->before;
    c->before = c->q;
    c->q = w;
    return TW_OK;
}

#include "lanczos.h"

enum { BLOCK = 1024 }; /* rows of the basis, which stay in cache between their two uses */

tw_status operator_product(linear_operator *k, const double *v, double *out)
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
    const double *coefficients; /* to remove from v, or NULL */
    double *v;
    size_t measured; /* columns whose products with what is left are summed, after its square */
} sweep;

TW_VECTORIZED static void sweep_slice(const void *job, size_t first, size_t end, double *sums)
{
    const sweep *s = job;
    for (; first < end; first += BLOCK) {
        const size_t rows = tw_smaller(end - first, BLOCK);
        if (s->coefficients)
            tw_gemv('N', rows, s->count, -1, s->basis + first, s->n, s->coefficients, 1,
                    s->v + first);
        sums[0] += tw_dot(rows, s->v + first, s->v + first);
        if (s->measured)
            tw_gemv('T', rows, s->measured, 1, s->basis + first, s->n, s->v + first, 1, sums + 1);
    }
}

/* Returns the norm of what is left, and leaves the products in work[1], work[2], ... */
static double run_sweep(const sweep *s, double *work)
{
    tw_over_slices(s->n, sweep_slice, s, 1 + s->measured, work);
    return work[0] > 1e-280 && work[0] < 1e280 ? sqrt(work[0]) : tw_norm(s->n, s->v);
}

/* Gram-Schmidt, repeated while it halves the norm: Daniel, Gragg, Kaufman and Stewart, 1976. */
double orthogonalize(size_t n, const double *basis, size_t count, const double *expected, double *v,
                     double *coefficients, double *work)
{
    double *found = work + TW_SLICES * (count + 1);
    for (int pass = 0; pass < 3; pass++, expected = NULL) {
        const double before = run_sweep(&(sweep){n, count, basis, expected, v, count}, work);
        if (count == 0)
            return before;
        tw_copy(count, work + 1, found);
        tw_axpy(count, 1, found, coefficients);
        const double norm = run_sweep(&(sweep){n, count, basis, found, v, 0}, work);
        if (norm > 0.5 * before)
            return norm;
    }
    return 0;
}

tw_status lanczos_open(lanczos *c, tw_scope *scope, size_t n, size_t capacity)
{
    *c = (lanczos){.before = tw_doubles(scope, n),
                   .q = tw_doubles(scope, n),
                   .after = tw_doubles(scope, n),
                   .coefficients = tw_doubles(scope, capacity),
                   .work = tw_doubles(scope, (TW_SLICES + 1) * (capacity + 1))};
    return tw_allocated(scope);
}

void lanczos_start(lanczos *c, size_t n, const double *basis, size_t count)
{
    c->basis = basis;
    c->count = count;
    c->beta = 0;
    const double norm = orthogonalize(n, basis, count, NULL, c->q, c->coefficients, c->work);
    tw_scale(n, 1 / norm, c->q, c->q);
}

tw_status lanczos_step(lanczos *c, linear_operator *k)
{
    const size_t n = k->run->n;
    double *w = c->after;
    TW_TRY(operator_product(k, c->q, w));
    tw_axpy(n, -c->beta, c->before, w);
    c->alpha = tw_dot(n, c->q, w);
    tw_axpy(n, -c->alpha, c->q, w);
    c->beta = orthogonalize(n, c->basis, c->count, NULL, w, c->coefficients, c->work);
    if (c->beta > 0)
        tw_scale(n, 1 / c->beta, w, w);
    c->after = c->before;
    c->before = c->q;
    c->q = w;
    return TW_OK;
}

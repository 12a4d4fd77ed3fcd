#include "krylov.h"
#include "support/blas.h"

tw_status krylov_product(krylov *k, const double *v, double *out)
{
    k->products++;
    TW_TRY(tw_estimator_product(k->estimator, v, out));
    if (k->sign < 0)
        tw_scale(k->run->n, -1, out, out);
    return TW_OK;
}

/* Gram-Schmidt, repeated while it cancels much: Daniel, Gragg, Kaufman and Stewart, 1976. */
double krylov_orthogonalize(size_t n, const double *basis, size_t count, double *v, double *parts,
                            double *work)
{
    double norm = tw_norm(n, v);
    for (int pass = 0; count && pass < 3; pass++) {
        const double before = norm;
        blas_gemv('T', n, count, 1, basis, n, v, 0, work);
        blas_gemv('N', n, count, -1, basis, n, work, 1, v);
        tw_axpy(count, 1, work, parts);
        norm = tw_norm(n, v);
        if (norm > 0.5 * before)
            return norm;
    }
    return count ? 0 : norm;
}

tw_status chain_open(chain *c, tw_scope *scope, size_t n, size_t capacity)
{
    *c = (chain){.before = tw_doubles(scope, n),
                 .q = tw_doubles(scope, n),
                 .after = tw_doubles(scope, n),
                 .parts = tw_doubles(scope, capacity),
                 .work = tw_doubles(scope, capacity)};
    return tw_allocated(scope);
}

void chain_start(chain *c, size_t n, const double *basis, size_t count)
{
    c->basis = basis;
    c->count = count;
    c->beta = 0;
    tw_scale(n, 1 / krylov_orthogonalize(n, basis, count, c->q, c->parts, c->work), c->q, c->q);
}

tw_status chain_step(chain *c, krylov *k)
{
    const size_t n = k->run->n;
    double *w = c->after;
    TW_TRY(krylov_product(k, c->q, w));
    tw_axpy(n, -c->beta, c->before, w);
    c->alpha = tw_dot(n, c->q, w);
    tw_axpy(n, -c->alpha, c->q, w);
    c->beta = krylov_orthogonalize(n, c->basis, c->count, w, c->parts, c->work);
    if (c->beta > 0)
        tw_scale(n, 1 / c->beta, w, w);
    c->after = c->before;
    c->before = c->q;
    c->q = w;
    return TW_OK;
}

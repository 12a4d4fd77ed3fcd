#include <lapacke.h>
#include <talweg/kit/dense.h>
#include <talweg/kit/sequential.h>

enum { PANEL = 32 };

/* Rounding in the sum of b b' changes P by about epsilon times the sum's `growth`: its trace, in
 * units of the diagonal that it started from. Up to this, ten digits are safe. */
static const double most_growth = 4e5;

static size_t variable(const tw_sequential *s, size_t j)
{
    return s->chosen ? s->chosen[j] : j;
}

tw_status tw_sequential_open(tw_sequential *s, tw_scope *scope, size_t n, const tw_outer *source)
{
    s->n = n;
    s->r = tw_doubles(scope, n * n);
    s->rows = tw_doubles(scope, source->capacity * n);
    s->reflectors = tw_doubles(scope, PANEL * n);
    s->work = tw_doubles(scope, PANEL * n);
    return tw_allocated(scope);
}

/* Leaves the triangle of the whole sum in r, if it is well enough conditioned. */
static tw_status factor_sum(tw_sequential *s, tw_outer *source, tw_run *run, const tw_point *at,
                            double alpha, bool *done)
{
    const size_t size = s->size;
    double growth = 0;
    TW_TRY(tw_outer_matrix(source, run, at, s->r));
    for (size_t j = 0; j < size; j++) { /* no entry moves up, so this works in place */
        const double penalty = source->penalty[variable(s, j)];
        for (size_t i = 0; i < size; i++)
            s->r[i + j * size] = i <= j ? s->r[variable(s, i) + variable(s, j) * s->n] : 0;
        growth += (s->r[j + j * size] - penalty) / (alpha + penalty);
        s->r[j + j * size] += alpha;
    }
    *done = growth <= most_growth && !LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, s->r, size);
    return TW_OK;
}

static void reflect_block(void *self, const double *b, size_t count)
{
    tw_sequential *s = self;
    const size_t panel = tw_smaller(s->size, PANEL);
    for (size_t j = 0; j < s->size; j++)
        for (size_t i = 0; i < count; i++)
            s->rows[i + j * count] = b[i * s->n + variable(s, j)];
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, count, s->size, 0, panel, s->r, s->size, s->rows, count,
                        s->reflectors, panel, s->work);
}

tw_status tw_sequential_absorb(tw_sequential *s, tw_outer *source, tw_run *run, const tw_point *at,
                               double alpha, const size_t *chosen, size_t size)
{
    s->chosen = chosen;
    s->size = size;
    bool done;
    TW_TRY(factor_sum(s, source, run, at, alpha, &done));
    if (done)
        return TW_OK;
    tw_fill(size * size, 0, s->r);
    for (size_t j = 0; j < size; j++)
        s->r[j + j * size] = sqrt(alpha + source->penalty[variable(s, j)]);
    return tw_outer_pass(source, run, at, reflect_block, s);
}

tw_status tw_sequential_invert(const tw_sequential *s, double *p)
{
    const size_t size = s->size;
    for (size_t j = 0; j < size; j++) /* R' is a Cholesky factor, but for its diagonal's signs */
        for (size_t i = j; i < size; i++)
            p[i + j * size] = s->r[j + i * size];
    if (LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', size, p, size) != 0)
        return TW_UNDEFINED;
    tw_mirror_lower(size, p);
    return tw_finite(size * size, p) ? TW_OK : TW_UNDEFINED;
}

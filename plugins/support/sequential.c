#include "support/sequential.h"
#include "support/blas.h"
#include <lapacke.h>

enum { PANEL = 32 };

/* Rounding in the sum of b b' changes P by about epsilon times the sum's `growth`: its trace, in
 * units of the diagonal that it started from. Up to this, ten digits are safe. */
static const double most_growth = 4e5;

static size_t variable(const sequential *s, size_t j)
{
    return s->chosen ? s->chosen[j] : j;
}

tw_status sequential_open(sequential *s, tw_scope *scope, size_t n, const outer *source)
{
    s->n = n;
    s->r = tw_doubles(scope, n * n);
    s->rows = tw_doubles(scope, source->capacity * n);
    s->reflectors = tw_doubles(scope, PANEL * n);
    s->work = tw_doubles(scope, PANEL * n);
    s->start = tw_doubles(scope, n);
    return tw_allocated(scope);
}

static double growth_from(const sequential *s, const double *b, size_t count)
{
    double growth = 0;
    tw_fill(s->n, 0, s->work);
    for (size_t i = 0; i < count; i++, b += s->n)
        for (size_t j = 0; j < s->n; j++)
            s->work[j] += b[j] * b[j];
    for (size_t j = 0; j < s->size; j++)
        growth += s->work[variable(s, j)] / s->start[j];
    return growth;
}

static void add_block(sequential *s, const double *b, size_t count)
{
    for (size_t i = 0; s->chosen && i < count; i++)
        for (size_t j = 0; j < s->size; j++)
            s->rows[j + i * s->size] = b[i * s->n + s->chosen[j]];
    dsyrk_("U", "N", BLAS_INT(s->size), BLAS_INT(count), &(const double){1},
           s->chosen ? s->rows : b, BLAS_STRIDE(s->size), &(const double){1}, s->r,
           BLAS_STRIDE(s->size));
}

/* Turns the sum into its triangle. So well conditioned a sum always has one. */
static void factor_sum(sequential *s)
{
    s->summing = false;
    if (s->growth > 0)
        LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', s->size, s->r, s->size);
    else
        for (size_t j = 0; j < s->size; j++)
            s->r[j + j * s->size] = sqrt(s->start[j]);
}

static void reflect_block(sequential *s, const double *b, size_t count)
{
    const size_t panel = s->size < PANEL ? s->size : PANEL;
    for (size_t j = 0; j < s->size; j++)
        for (size_t i = 0; i < count; i++)
            s->rows[i + j * count] = b[i * s->n + variable(s, j)];
    LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, count, s->size, 0, panel, s->r, s->size, s->rows, count,
                        s->reflectors, panel, s->work);
}

static void absorb_block(void *self, const double *b, size_t count)
{
    sequential *s = self;
    if (s->summing) {
        const double growth = s->growth + growth_from(s, b, count);
        if (growth > 0 && growth <= most_growth) {
            s->growth = growth;
            add_block(s, b, count);
            return;
        }
        factor_sum(s);
    }
    reflect_block(s, b, count);
}

tw_status sequential_absorb(sequential *s, outer *source, tw_run *run, const tw_point *at,
                            double alpha, const size_t *chosen, size_t size)
{
    s->chosen = chosen;
    s->size = size;
    tw_fill(size * size, 0, s->r);
    for (size_t j = 0; j < size; j++)
        s->r[j + j * size] = s->start[j] = alpha + source->penalty[variable(s, j)];
    s->summing = true;
    s->growth = 0;
    const tw_status status = outer_pass(source, run, at, absorb_block, s);
    if (s->summing)
        factor_sum(s);
    return status;
}

tw_status sequential_invert(const sequential *s, double *p)
{
    const size_t size = s->size;
    for (size_t j = 0; j < size; j++) /* R' is a Cholesky factor, but for its diagonal's signs */
        for (size_t i = j; i < size; i++)
            p[i + j * size] = s->r[j + i * size];
    if (LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', size, p, size) != 0)
        return TW_UNDEFINED;
    mirror_lower(size, p);
    return tw_finite(size * size, p) ? TW_OK : TW_UNDEFINED;
}

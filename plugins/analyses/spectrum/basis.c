/* Lanczos's basis, with full reorthogonalization, and its Ritz pairs. */
#include "search.h"

#include <float.h>

/* How much of the second start vector each step of a short search mixes in, times the tolerance,
 * as it leaves residuals of about that relative size. Empirical. */
static const double mixing = 0.03;

static double *entry(const search *s, size_t i, size_t j)
{
    return &s->t[i + j * s->capacity];
}

void basis_draw(const search *s, double *v)
{
    for (size_t i = 0; i < s->n; i++)
        v[i] = 2 * tw_uniform(s->matrix->run->random) - 1;
}

/* Makes the vector that stands after the basis a new column of F, unless the basis spans it. Adds
 * its coordinates in the new basis to s->parts, less those `expected`. */
static void append(search *s, const double *expected)
{
    const size_t size = s->m + s->p;
    double *v = column(s, size);
    const double norm =
        orthogonalize(s->n, s->basis, size, expected, v, s->coefficients, s->probe.work);
    if (!(norm >= DBL_MIN))
        return;
    tw_scale(s->n, 1 / norm, v, v);
    s->coefficients[size] = norm;
    for (size_t j = 0; j < s->m; j++)
        *entry(s, size, j) = 0;
    s->p++;
}

TW_VECTORIZED void basis_reflect(search *s, double *u)
{
    const double norm = tw_norm(s->p, u);
    if (s->p < 2 || !(norm > 0))
        return;
    u[0] += copysign(norm, u[0]);
    tw_scale(s->p, sqrt(2) / tw_norm(s->p, u), u, u);
    double *fu = s->probe.after; /* free outside a test of the cutoff */
    tw_gemv('N', s->n, s->p, 1, column(s, s->m), s->n, u, 0, fu);
    for (size_t i = 0; i < s->p; i++) /* F -= F u u' */
        tw_axpy(s->n, -u[i], fu, column(s, s->m + i));
    for (size_t j = 0; j < s->m + (s->starts ? 2 : 0); j++) {
        double *c = j < s->m ? entry(s, s->m, j) : s->starts + (j - s->m) * s->capacity + s->m;
        tw_axpy(s->p, -tw_dot(s->p, u, c), u, c);
    }
}

TW_VECTORIZED tw_status basis_step(search *s)
{
    const size_t n = s->n, m = s->m, size = m + s->p;
    double *w = column(s, size);
    const double tolerance = s->matrix->at.tolerance;
    double *noise = m < s->first_inexact ? &s->noise : &s->inexact_noise;
    s->matrix->at.tolerance = m < s->first_inexact ? tolerance : fmax(tolerance, INEXACT_TOLERANCE);
    const tw_status status = operator_product(s->matrix, column(s, m), w);
    s->matrix->at.tolerance = tolerance;
    TW_TRY(status);
    /* With the parts that symmetry predicts gone, one pass of Gram-Schmidt mostly suffices. */
    tw_fill(size, 0, s->expected);
    for (size_t j = 0; j < m; j++)
        s->expected[j] = *entry(s, m, j);
    s->expected[m] = tw_dot(n, column(s, m), w);
    s->noise = fmax(s->noise, 8 * s->matrix->run->problem->epsilon * tw_norm(n, w));
    tw_fill(s->capacity, 0, s->coefficients);
    s->coefficients[m] = s->expected[m];
    append(s, s->expected);
    *noise = fmax(*noise, 4 * tw_largest(m, s->coefficients)); /* 0 but for rounding */
    tw_copy(s->p, s->coefficients + m, entry(s, m, m));
    s->m++;
    s->p--;
    double *direction = s->coefficients + s->m;
    if (s->starts && s->p == 2) /* F's first column is what is left of the second start */
        direction[0] += mixing * s->goal->tolerance * tw_norm(2, direction);
    basis_reflect(s, direction);
    return TW_OK;
}

tw_status decompose_negated(search *s, size_t size, double *a, bool vectors, double *values)
{
    TW_TRY(tw_eigen_decompose(s->matrix->run->scope, size, a, vectors, values));
    tw_scale(size, -1, values, values);
    return TW_OK;
}

/* LAPACK's values err by epsilon times the norm of T, anew at each restart. The Rayleigh quotients
 * of its vectors depend only on the entries of T where they are large. */
static void refine_wanted_values(search *s)
{
    const size_t m = s->m;
    for (size_t i = 0; i < m && i < s->goal->wanted; i++) {
        const double *y = s->ritz + i * m;
        double change = 0;
        for (size_t j = 0; j < m; j++) {
            const double *t = entry(s, j, j);
            change += y[j] * ((*t - s->lower[i]) * y[j] + 2 * tw_dot(m - j - 1, t + 1, y + j + 1));
        }
        s->lower[i] = fmin(s->lower[i] + change, i ? s->lower[i - 1] : INFINITY);
    }
}

tw_status basis_find_ritz_pairs(search *s)
{
    const size_t m = s->m;
    for (size_t j = 0; j < m; j++)
        tw_scale(m - j, -1, entry(s, j, j), s->ritz + j + j * m);
    TW_TRY(decompose_negated(s, m, s->ritz, true, s->lower));
    refine_wanted_values(s);
    tw_gemm('N', 'N', s->p, m, m, 1, entry(s, m, 0), s->capacity, s->ritz, m, 0, s->residuals,
            s->p);
    return TW_OK;
}

void basis_keep_ritz_vectors(search *s, size_t kept)
{
    const size_t m = s->m;
    for (size_t first = 0; first < s->n; first += TILE) {
        const size_t rows = tw_smaller(s->n - first, TILE);
        tw_gemm('N', 'N', rows, kept, m, 1, s->basis + first, s->n, s->ritz, m, 0, s->tile, TILE);
        for (size_t j = 0; j < kept; j++)
            tw_copy(rows, s->tile + j * TILE, column(s, j) + first);
    }
    memmove(column(s, kept), column(s, m), s->p * s->n * sizeof(double));
    for (size_t j = 0; j < kept; j++) {
        tw_fill(kept - j, 0, entry(s, j, j));
        *entry(s, j, j) = s->lower[j];
        tw_copy(s->p, s->residuals + j * s->p, entry(s, kept, j));
    }
    s->m = kept;
}

void basis_extend(search *s, bool random)
{
    if (random)
        basis_draw(s, column(s, s->m + s->p));
    tw_fill(s->capacity, 0, s->coefficients);
    append(s, NULL);
    basis_reflect(s, s->coefficients + s->m);
}

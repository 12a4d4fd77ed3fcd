/* Lanczos's basis, with full reorthogonalization, and its Ritz pairs. */
#include "search.h"
#include <talweg/kit/dense.h>
#include <talweg/kit/parallel.h>

#include <float.h>

/* Times the tolerance, as it leaves residuals of about that relative size. */
static const double tilt = 0.03;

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
    const double norm = krylov_orthogonalize(s->n, s->basis, size, expected, v, s->parts, s->work);
    if (!(norm >= DBL_MIN))
        return;
    tw_scale(s->n, 1 / norm, v, v);
    s->parts[size] = norm;
    for (size_t j = 0; j < s->m; j++)
        *entry(s, size, j) = 0;
    s->p++;
}

typedef struct {
    const search *search;
    const double *u;
} reflection;

/* F -= F u u' */
TW_VECTORIZED static void reflect_slice(const void *job, size_t first, size_t end, double *sums)
{
    const search *s = ((const reflection *)job)->search;
    const double *u = ((const reflection *)job)->u;
    double fu[TILE];
    (void)sums;
    for (; first < end; first += TILE) {
        const size_t rows = tw_smaller(end - first, TILE);
        tw_fill(rows, 0, fu);
        for (size_t i = 0; i < s->p; i++)
            tw_axpy(rows, u[i], column(s, s->m + i) + first, fu);
        for (size_t i = 0; i < s->p; i++)
            tw_axpy(rows, -u[i], fu, column(s, s->m + i) + first);
    }
}

void basis_aim(search *s, double *u)
{
    const double norm = tw_norm(s->p, u);
    if (s->p < 2 || !(norm > 0))
        return;
    u[0] += copysign(norm, u[0]);
    tw_scale(s->p, sqrt(2) / tw_norm(s->p, u), u, u);
    tw_over_slices(s->n, reflect_slice, &(reflection){s, u}, 0, s->work);
    for (size_t j = 0; j < s->m + (s->starts ? 2 : 0); j++) {
        double *c = j < s->m ? entry(s, s->m, j) : s->starts + (j - s->m) * s->capacity + s->m;
        tw_axpy(s->p, -tw_dot(s->p, u, c), u, c);
    }
}

tw_status basis_step(search *s)
{
    const size_t n = s->n, m = s->m, size = m + s->p;
    double *w = column(s, size);
    const double tolerance = s->matrix->at.tolerance;
    double *noise = m < s->sharp ? &s->noise : &s->blur;
    s->matrix->at.tolerance = m < s->sharp ? tolerance : fmax(tolerance, LOOSE);
    const tw_status status = krylov_product(s->matrix, column(s, m), w);
    s->matrix->at.tolerance = tolerance;
    TW_TRY(status);
    /* With the parts that symmetry predicts gone, one pass of Gram-Schmidt mostly suffices. */
    tw_fill(size, 0, s->expected);
    for (size_t j = 0; j < m; j++)
        s->expected[j] = *entry(s, m, j);
    const double norm = krylov_measure(n, column(s, m), w, s->expected + m, s->work);
    s->noise = fmax(s->noise, 8 * s->matrix->run->problem->epsilon * norm);
    tw_fill(s->capacity, 0, s->parts);
    s->parts[m] = s->expected[m];
    append(s, s->expected);
    *noise = fmax(*noise, 4 * tw_largest(m, s->parts)); /* they would be 0 without rounding */
    tw_copy(s->p, s->parts + m, entry(s, m, m));
    s->m++;
    s->p--;
    double *led = s->parts + s->m;
    if (s->starts && s->p == 2) /* F's first column is what is left of the second start */
        led[0] += tilt * s->goal->tolerance * tw_norm(2, led);
    basis_aim(s, led);
    return TW_OK;
}

tw_status decompose_negated(search *s, size_t size, double *a, bool vectors, double *values)
{
    TW_TRY(tw_eigen_decompose(s->scope, size, a, vectors, values));
    tw_scale(size, -1, values, values);
    return TW_OK;
}

/* LAPACK's values err by epsilon times the norm of T, anew at each restart. The Rayleigh quotients
 * of its vectors feel only the entries of T that they meet. */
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

void basis_admit(search *s)
{
    tw_fill(s->capacity, 0, s->parts);
    append(s, NULL);
    basis_aim(s, s->parts + s->m);
}

void basis_admit_random(search *s)
{
    basis_draw(s, column(s, s->m + s->p));
    basis_admit(s);
}

#include "posterior.h"
#include <talweg/kit/dense.h>

/* Empirical. */
#define OVERSHOOT 100       /* Newton's step over the distance to a bound that counts as active */
#define MOST_TOLERANCE 1e-3 /* for `null_tolerance` */

/* Whether a variable is on a bound. An interior method stops just short of one, so it is enough
 * that Newton's step in this variable alone would go far past it. */
static bool is_fixed(const tw_run *run, const tw_point *at, size_t i, double curvature)
{
    if (!run->lower)
        return false;
    const double below = at->x[i] - run->lower[i], above = run->upper[i] - at->x[i];
    const double gap = at->g[i] > 0 ? below : above;
    return below == 0 || above == 0 || OVERSHOOT * gap * fabs(curvature) < fabs(at->g[i]);
}

/* With H = D V diag(values) V' D, the product of H's own nonzero eigenvalues is that of the nonzero
 * values, times det(D)^2 det(L'L) for the other columns L of D^-1 V (Jacobi's identity). */
static tw_status find_determinant(posterior *p, tw_scope *scope, const double *curvatures)
{
    const size_t nullity = p->negative + p->flat;
    double *gram = tw_doubles(scope, nullity * nullity), *values = tw_doubles(scope, nullity);
    TW_TRY(tw_allocated(scope));
    tw_syrk('T', nullity, p->n, 1, p->null_space, p->n, 0, gram, nullity);
    TW_TRY(tw_eigen_decompose(scope, nullity, gram, false, values));
    p->log_determinant = 0;
    for (size_t k = 0; k < p->n; k++)
        p->log_determinant += 2 * log(p->scale[k]) + log(k < nullity ? values[k] : curvatures[k]);
    return TW_OK;
}

tw_status posterior_build(posterior *p, tw_run *run, const tw_point *at, const tw_node *spec)
{
    const size_t n = p->n = run->n;
    double *v = tw_doubles(run->scope, n * n), *values = tw_vector(run);
    p->scale = tw_vector(run);
    p->is_fixed = TW_NEW(run->scope, bool, n);
    TW_TRY(tw_allocated(run->scope));
    tw_estimator *estimator;
    TW_TRY(tw_estimator_open(run, spec, TW_USE_MATRIX, &estimator));
    TW_TRY(tw_estimator_update(estimator, at));
    TW_TRY(tw_estimator_matrix(estimator, v));
    tw_scope_close(estimator->scope);
    for (size_t j = 0; j < n; j++) {
        p->is_fixed[j] = is_fixed(run, at, j, v[j + j * n]);
        p->fixed += p->is_fixed[j];
        /* The identity's row and column decouple it from the others. */
        for (size_t i = 0; p->is_fixed[j] && i < n; i++)
            v[i + j * n] = v[j + i * n] = i == j;
    }
    tw_eigen_signs signs;
    TW_TRY(
        tw_eigen_scaled(run->scope, n, v, true, run->problem->epsilon, p->scale, values, &signs));
    const size_t nullity = signs.negative + signs.zero;
    p->negative = signs.negative;
    p->flat = signs.zero;
    p->positive = n - nullity;
    p->null_space = v;
    p->root = v + nullity * n;
    /* An eigenvector is good to the matrix's error over the gap to the next eigenvalue. */
    const double angle =
        p->positive ? n * run->problem->epsilon * values[n - 1] / values[nullity] : 0;
    p->null_tolerance = fmin(fmax(angle, sqrt(run->problem->epsilon)), MOST_TOLERANCE);
    for (size_t k = 0; k < n; k++)
        for (size_t i = 0; i < n; i++)
            v[i + k * n] *=
                p->is_fixed[i] ? 0 : 1 / p->scale[i] / (k < nullity ? 1 : sqrt(values[k]));
    return find_determinant(p, run->scope, values);
}

void posterior_deviations(const posterior *p, const double *gradients, size_t count,
                          double *deviations, double *work)
{
    const size_t n = p->n, nullity = n - p->positive;
    tw_gemm('T', 'N', n, count, n, 1, p->null_space, n, gradients, n, 0, work, n);
    for (size_t k = 0; k < count; k++, gradients += n, work += n) {
        double squares = 0;
        for (size_t i = 0; nullity && i < n; i++)
            squares += pow(gradients[i] / p->scale[i], 2);
        deviations[k] = tw_norm(nullity, work) > p->null_tolerance * sqrt(squares)
                            ? NAN
                            : tw_norm(p->positive, work + nullity) * sqrt(p->variance / p->weight);
    }
}

void posterior_draw(tw_record *chart, const char *label, const double *means,
                    const double *deviations, size_t count, size_t stride)
{
    enum { DRAWN = 200 };
    const size_t drawn = tw_smaller(count, DRAWN);
    double x[DRAWN], y[DRAWN], low[DRAWN], high[DRAWN];
    for (size_t k = 0; k < drawn; k++) {
        const size_t i = k * count / drawn;
        x[k] = i + 1.0;
        y[k] = means[i * stride];
        low[k] = y[k] - 2 * deviations[i * stride];
        high[k] = y[k] + 2 * deviations[i * stride];
    }
    tw_record *series = tw_record_series(chart, label, "points", x, y, drawn);
    tw_record_numbers(series, "low", low, drawn);
    tw_record_numbers(series, "high", high, drawn);
}

#include <talweg/kit/quadratic.h>

#include <float.h>
#include <lapacke.h>
#include <talweg/kit/dense.h>

enum { MOST_LOST = 8 };
enum { MOST_VARIABLES = 32000 }; /* LAPACK counts the eigensolver's work in an int */

tw_status quadratic_fits(tw_scope *scope, const tw_problem *problem, const tw_node *hessian)
{
    const double n = problem->n;
    TW_TRY(tw_fits(scope, TW_KIND_HESSIAN, hessian, problem, TW_USE_MATRIX));
    TW_TRY(tw_room(scope, 3 * n * n * sizeof(double), "factoring the Hessian",
                   "use newton-cg, which needs only products"));
    return n <= MOST_VARIABLES ? TW_OK
                               : tw_unfit(scope,
                                          "a dense Hessian may have %d variables at most; "
                                          "use newton-cg, which needs only products",
                                          MOST_VARIABLES);
}

tw_status quadratic_init(quadratic *q, tw_run *run, double memory)
{
    const size_t n = run->n;
    *q = (quadratic){.run = run, .n = n, .memory = memory, .work_size = 2 * n * n + 6 * n + 1};
    q->b = tw_doubles(run->scope, n * n);
    q->work = tw_doubles(run->scope, q->work_size);
    q->integers = TW_NEW(run->scope, int, 5 * n + 3);
    q->scale = tw_vector(run);
    q->g = tw_vector(run);
    q->values = tw_vector(run);
    q->slopes = tw_vector(run);
    q->s = tw_vector(run);
    q->newton = tw_vector(run);
    return tw_allocated(run->scope);
}

/* D_i^2 is |B_ii|. Near an inflection that says nothing, so the slope over the variable's size
 * stands in; failing that, the variable's ties to the others do. */
static void choose_scale(quadratic *q)
{
    const size_t n = q->n;
    double *d = q->scale, largest = 0;
    for (size_t i = 0; i < n; i++) {
        const double size = variable_size(q->run, q->at->x, i), own = fabs(q->b[i + i * n]);
        const double slope = fabs(q->at->g[i]) / (size > 0 ? size : 1);
        const double square = own == 0 ? slope : size > 0 ? fmax(own, fmin(slope, 1e4 * own)) : own;
        d[i] = fmax(sqrt(fmin(square, DBL_MAX)), q->memory * d[i]);
        largest = fmax(largest, d[i] * size);
    }
    for (size_t i = 0; i < n; i++) {
        if (d[i] > 1e-150)
            continue;
        for (size_t j = 0; j < n; j++)
            d[i] = fmax(d[i], d[j] > 1e-150 ? fabs(q->b[j + i * n]) / d[j] : 0);
        const double size = variable_size(q->run, q->at->x, i);
        if (d[i] <= 1e-150)
            d[i] = fmax((largest > 0 ? largest : 1) / (size > 0 ? size : 1), 1e-150);
    }
    for (size_t i = 0; i < n;
         i++) { /* a step of Ruiz's equilibration; it leaves a definite B alone */
        q->s[i] = 1;
        for (size_t j = 0; j < n; j++) {
            const double entry = fabs(q->b[j + i * n]) / d[i] / d[j];
            q->s[i] = entry > q->s[i] ? entry : q->s[i];
        }
    }
    for (size_t i = 0; i < n; i++)
        d[i] *= sqrt(q->s[i]);
}

/* A pivot that is lost in the rounding of its diagonal entry shows B to be singular. */
static bool solve_definite(quadratic *q)
{
    const size_t n = q->n;
    const double lost = fmax(1e3 * DBL_EPSILON * n, 100 * q->run->problem->epsilon);
    double *factor = q->work;
    tw_copy(n * n, q->b, factor);
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, factor, n) != 0)
        return false;
    for (size_t i = 0; i < n; i++)
        if (!(factor[i + i * n] > sqrt(lost * q->b[i + i * n])))
            return false;
    tw_scale(n, -1, q->g, q->newton);
    tw_trsv('L', 'N', n, factor, n, q->newton);
    tw_trsv('L', 'T', n, factor, n, q->newton);
    return tw_finite(n, q->newton);
}

tw_status quadratic_update(quadratic *q, tw_estimator *estimator, const tw_point *at)
{
    const size_t n = q->n;
    tw_status status = tw_estimator_update(estimator, at);
    if (status == TW_OK)
        status = tw_estimator_matrix(estimator, q->b);
    if (status == TW_UNDEFINED) /* as at a cusp: the model is then linear */
        tw_fill(n * n, 0, q->b);
    else
        TW_TRY(status);
    q->at = at;
    choose_scale(q);
    for (size_t j = 0; j < n; j++) {
        q->g[j] = at->g[j] / q->scale[j];
        for (size_t i = 0; i < n; i++)
            q->b[i + j * n] = q->b[i + j * n] / q->scale[i] / q->scale[j];
    }
    q->decomposed = false;
    q->definite = solve_definite(q);
    return TW_OK;
}

/* |D x|, or with `remember` that of the variables' sizes. */
static double scaled_size(const quadratic *q, bool remember)
{
    for (size_t i = 0; i < q->n; i++)
        q->s[i] = q->scale[i] * (remember ? variable_size(q->run, q->at->x, i) : q->at->x[i]);
    return tw_norm(q->n, q->s);
}

/* Along a flat direction, a slope that rounding x would explain counts as none. */
static tw_status decompose(quadratic *q)
{
    const size_t n = q->n;
    if (q->decomposed)
        return TW_OK;
    if (LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', n, q->b, n, q->values, q->work,
                            q->work_size, q->integers, 5 * n + 3) != 0)
        return TW_STALLED;
    q->decomposed = true;
    tw_gemv('T', n, n, 1, q->b, n, q->g, 0, q->slopes);
    const double largest = tw_largest(n, q->values);
    const double rounding = fmax(8 * sqrt(n) * DBL_EPSILON, q->run->problem->epsilon);
    const double noise = rounding * (tw_norm(n, q->g) + largest * scaled_size(q, false));
    q->flat = rounding * largest;
    q->lost = fabs(q->values[0]) <= q->flat && tw_norm(n, q->g) <= 10 * noise ? q->lost + 1 : 0;
    for (size_t k = 0; k < n; k++) {
        if (fabs(q->values[k]) > q->flat)
            continue;
        q->values[k] = fabs(q->values[k]);
        q->slopes[k] = fabs(q->slopes[k]) > noise ? q->slopes[k] : 0;
    }
    return q->lost > MOST_LOST ? TW_STALLED : TW_OK;
}

static void unscale(const quadratic *q, const double *scaled, double *step)
{
    for (size_t i = 0; i < q->n; i++)
        step[i] = scaled[i] / q->scale[i];
}

static void from_eigenvectors(const quadratic *q, double *step)
{
    tw_gemv('N', q->n, q->n, 1, q->b, q->n, q->s, 0, step);
    unscale(q, step, step);
}

double quadratic_first_radius(const quadratic *q)
{
    const double size = scaled_size(q, true), slope = tw_norm(q->n, q->g);
    const double length = q->definite ? tw_norm(q->n, q->newton) : slope;
    return length > 0 ? length : size > 0 ? size / 4 : 1;
}

tw_status quadratic_descent(quadratic *q, double *step)
{
    if (q->definite) {
        unscale(q, q->newton, step);
        return TW_OK;
    }
    TW_TRY(decompose(q));
    const double stride = 10 * (scaled_size(q, true) + tw_norm(q->n, q->g));
    for (size_t k = 0; k < q->n; k++) {
        const double slope = q->slopes[k], size = fabs(q->values[k]);
        q->s[k] = slope == 0 ? 0 : -slope / size;
        if (q->values[k] <= q->flat && fabs(q->s[k]) > stride)
            q->s[k] = copysign(stride, -slope);
    }
    from_eigenvectors(q, step);
    return TW_OK;
}

/* An estimator's errors can bend a flat direction by somewhat more than rounding does, and a search
 * along that would run far out. */
bool quadratic_saddle(const quadratic *q, double *direction)
{
    if (!q->decomposed || q->values[0] >= -fmax(q->flat, 1e-9 * tw_largest(q->n, q->values)))
        return false;
    unscale(q, q->b, direction);
    return true;
}

/* s = -(B + shift I)^-1 g, where the shift is `least` + `more`. Adding them one by one keeps the
 * first sum exact at the pole. Gives Newton's correction to `more` for 1/|s| = 1/radius. */
static double shifted_step(quadratic *q, double least, double more, double radius, double *length)
{
    double sum = 0;
    for (size_t k = 0; k < q->n; k++)
        q->s[k] = q->slopes[k] == 0 ? 0 : -q->slopes[k] / (q->values[k] + least + more);
    *length = tw_norm(q->n, q->s);
    for (size_t k = 0; k < q->n; k++)
        if (q->s[k] != 0)
            sum += (q->s[k] / *length) * (q->s[k] / *length) / (q->values[k] + least + more);
    return (*length / radius - 1) / sum;
}

/* Moré and Sorensen, SIAM J. Sci. Stat. Comput. 4, 1983, on the eigenvalues. From a shift that is
 * too small, Newton's iteration rises to the root. */
tw_status quadratic_within(quadratic *q, double radius, double *step, region_step *result)
{
    const size_t n = q->n;
    if (q->definite && tw_norm(n, q->newton) <= radius) {
        *result = (region_step){tw_norm(n, q->newton), -tw_dot(n, q->g, q->newton) / 2};
        unscale(q, q->newton, step);
        return TW_OK;
    }
    TW_TRY(decompose(q));
    const double least = fmax(0, -q->values[0]);
    double more = 0, length = 0;
    for (size_t k = 0; k < n; k++) /* no single entry of s may exceed the radius */
        more = fmax(more, fabs(q->slopes[k]) / radius - (q->values[k] + least));
    for (int round = 0; round < 50; round++) {
        const double correction = shifted_step(q, least, more, radius, &length);
        if (!(length > radius * (1 + 1e-8)))
            break;
        more += correction;
    }
    if (least > 0 && more == 0 && length < radius) { /* the hard case */
        q->s[0] = radius * sqrt(1 - (length / radius) * (length / radius));
        length = radius;
    }
    *result = (region_step){.length = length};
    for (size_t k = 0; k < n; k++)
        result->predicted -= q->s[k] * (q->slopes[k] + q->values[k] * q->s[k] / 2);
    from_eigenvectors(q, step);
    return TW_OK;
}

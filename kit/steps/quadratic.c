#include <float.h>
#include <talweg/kit/dense.h>
#include <talweg/kit/region.h>

/* The constants are empirical. */
enum { MOST_ROUNDS = 50 };    /* of Newton's iteration for the shift */
#define LEAST_SCALE 1e-150    /* whose square does not underflow */
#define MOST_RAISE 1e4        /* of B_ii, by the gradient, in choosing D */
#define LONGEST_STEP 10       /* times x and g, along a direction of no curvature */
#define RADIUS_TOLERANCE 1e-8 /* relative */
#define ESTIMATOR_ERROR 1e-9  /* of the largest eigenvalue: a smaller negative one is no saddle */

struct tw_quadratic {
    tw_run *run;
    tw_estimator *estimator;
    const tw_point *at;
    size_t n;
    double memory;
    double *scale;  /* [n] D */
    double *b;      /* n x n: D^-1 B D^-1, or once decomposed its eigenvectors V */
    double *g, *vg; /* [n] D^-1 g, and V' times that */
    double *values; /* [n] the eigenvalues */
    double *newton; /* [n] D times the Newton step, if `definite` */
    double *s, *work;
    double zero; /* an eigenvalue up to this in size may be rounding */
    bool definite, decomposed;
};

tw_status tw_quadratic_fits(tw_scope *scope, const tw_problem *problem, const tw_node *hessian)
{
    const char *advice = "use newton-cg, which needs only products";
    const double n = problem->n;
    TW_TRY(tw_fits(scope, TW_KIND_HESSIAN, hessian, problem, TW_USE_MATRIX));
    TW_TRY(tw_room(scope, 3 * n * n * sizeof(double), "factoring the Hessian", advice));
    return tw_eigen_fits(scope, problem->n, advice);
}

tw_status tw_quadratic_open(tw_run *run, const tw_node *hessian, double memory,
                            tw_quadratic **opened)
{
    const size_t n = run->n;
    tw_quadratic *q = *opened = TW_NEW(run->scope, tw_quadratic, 1);
    TW_TRY(tw_allocated(run->scope));
    *q = (tw_quadratic){.run = run, .n = n, .memory = memory};
    TW_TRY(tw_estimator_open(run, hessian, TW_USE_MATRIX, &q->estimator));
    q->b = tw_doubles(run->scope, n * n);
    q->work = tw_doubles(run->scope, tw_eigen_work(n, true));
    double **vectors[] = {&q->scale, &q->g, &q->vg, &q->values, &q->newton, &q->s};
    for (size_t k = 0; k < TW_COUNT(vectors); k++)
        *vectors[k] = tw_vector(run);
    return tw_allocated(run->scope);
}

/* D_i^2 is |B_ii|. Near an inflection that says nothing, so |g_i| over the variable's size
 * is used, or failing that the entries off the diagonal. */
static void choose_scale(tw_quadratic *q)
{
    const size_t n = q->n;
    double *d = q->scale, largest = 0;
    for (size_t i = 0; i < n; i++) {
        const double size = tw_typical_size(q->at->x[i], q->run->start[i], 0),
                     own = fabs(q->b[i + i * n]);
        const double slope = fabs(q->at->g[i]) / (size > 0 ? size : 1);
        const double square = own == 0   ? slope
                              : size > 0 ? fmax(own, fmin(slope, MOST_RAISE * own))
                                         : own;
        d[i] = fmax(sqrt(fmin(square, DBL_MAX)), q->memory * d[i]);
        largest = fmax(largest, d[i] * size);
    }
    for (size_t i = 0; i < n; i++) {
        if (d[i] > LEAST_SCALE)
            continue;
        for (size_t j = 0; j < n; j++)
            d[i] = fmax(d[i], d[j] > LEAST_SCALE ? fabs(q->b[j + i * n]) / d[j] : 0);
        const double size = tw_typical_size(q->at->x[i], q->run->start[i], 1);
        if (d[i] <= LEAST_SCALE)
            d[i] = fmax((largest > 0 ? largest : 1) / size, LEAST_SCALE);
    }
    /* A step of Ruiz's equilibration, which leaves a definite B alone. */
    for (size_t i = 0; i < n; i++) {
        q->s[i] = 1;
        for (size_t j = 0; j < n; j++) {
            const double entry = fabs(q->b[j + i * n]) / d[i] / d[j];
            q->s[i] = entry > q->s[i] ? entry : q->s[i];
        }
    }
    for (size_t i = 0; i < n; i++)
        d[i] *= sqrt(q->s[i]);
}

/* A pivot that is within the rounding of its diagonal entry shows B to be singular. */
static bool solve_definite(tw_quadratic *q)
{
    const size_t n = q->n;
    const double rounding = fmax(1e3 * DBL_EPSILON * n, 100 * q->run->problem->epsilon);
    double *factor = q->work;
    tw_copy(n * n, q->b, factor);
    if (!tw_cholesky('L', n, factor))
        return false;
    for (size_t i = 0; i < n; i++)
        if (!(factor[i + i * n] > sqrt(rounding * q->b[i + i * n])))
            return false;
    tw_scale(n, -1, q->g, q->newton);
    tw_cholesky_solve(n, factor, q->newton);
    return tw_finite(n, q->newton);
}

tw_status tw_quadratic_update(tw_quadratic *q, const tw_point *at, double *gradient,
                              const double **scale)
{
    const size_t n = q->n;
    tw_status status = tw_estimator_update(q->estimator, at);
    if (status == TW_OK)
        status = tw_estimator_matrix(q->estimator, q->b);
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
    *gradient = tw_norm(n, q->g);
    if (scale)
        *scale = q->scale;
    return TW_OK;
}

/* |D x|, or with `typical` that of the variables' typical sizes. */
static double scaled_size(const tw_quadratic *q, bool typical)
{
    for (size_t i = 0; i < q->n; i++)
        q->s[i] = q->scale[i] * tw_typical_size(q->at->x[i], typical ? q->run->start[i] : 0, 0);
    return tw_norm(q->n, q->s);
}

/* Along a direction of no curvature, a slope that rounding x would explain counts as none. */
static tw_status decompose(tw_quadratic *q)
{
    const size_t n = q->n;
    if (q->decomposed)
        return TW_OK;
    if (tw_eigen(n, q->b, NULL, true, q->values, q->work) != TW_OK)
        return TW_STALLED;
    q->decomposed = true;
    tw_gemv('T', n, n, 1, q->b, n, q->g, 0, q->vg);
    const double largest = tw_largest(n, q->values);
    const double rounding = fmax(8 * sqrt(n) * DBL_EPSILON, q->run->problem->epsilon);
    const double noise = rounding * (tw_norm(n, q->g) + largest * scaled_size(q, false));
    q->zero = rounding * largest;
    for (size_t k = 0; k < n; k++) {
        if (fabs(q->values[k]) > q->zero)
            continue;
        q->values[k] = fabs(q->values[k]);
        q->vg[k] = fabs(q->vg[k]) > noise ? q->vg[k] : 0;
    }
    return TW_OK;
}

static void unscale(const tw_quadratic *q, const double *scaled, double *step)
{
    for (size_t i = 0; i < q->n; i++)
        step[i] = scaled[i] / q->scale[i];
}

static void from_eigenvectors(const tw_quadratic *q, double *step)
{
    tw_gemv('N', q->n, q->n, 1, q->b, q->n, q->s, 0, step);
    unscale(q, step, step);
}

static double first_radius(const tw_quadratic *q)
{
    const double size = scaled_size(q, true), slope = tw_norm(q->n, q->g);
    const double length = q->definite ? tw_norm(q->n, q->newton) : slope;
    return length > 0 ? length : size > 0 ? size / 4 : 1;
}

tw_status tw_quadratic_descent(tw_quadratic *q, double *step, double **saddle)
{
    *saddle = NULL;
    if (q->definite) {
        unscale(q, q->newton, step);
        return TW_OK;
    }
    TW_TRY(decompose(q));
    const double longest = LONGEST_STEP * (scaled_size(q, true) + tw_norm(q->n, q->g));
    for (size_t k = 0; k < q->n; k++) {
        const double slope = q->vg[k], size = fabs(q->values[k]);
        q->s[k] = slope == 0 ? 0 : -slope / size;
        if (q->values[k] <= q->zero && fabs(q->s[k]) > longest)
            q->s[k] = copysign(longest, -slope);
    }
    from_eigenvectors(q, step);
    if (q->values[0] < -fmax(q->zero, ESTIMATOR_ERROR * tw_largest(q->n, q->values)))
        unscale(q, q->b, *saddle = q->newton);
    return TW_OK;
}

/* s = -(B + shift I)^-1 g, where the shift is `least` + `more`. Adding them one by one keeps the
 * first sum exact at the pole. Gives Newton's correction to `more` for 1/|s| = 1/radius. */
static double shifted_step(tw_quadratic *q, double least, double more, double radius,
                           double *length)
{
    double sum = 0;
    for (size_t k = 0; k < q->n; k++)
        q->s[k] = q->vg[k] == 0 ? 0 : -q->vg[k] / (q->values[k] + least + more);
    *length = tw_norm(q->n, q->s);
    for (size_t k = 0; k < q->n; k++)
        if (q->s[k] != 0)
            sum += (q->s[k] / *length) * (q->s[k] / *length) / (q->values[k] + least + more);
    return (*length / radius - 1) / sum;
}

/* Moré and Sorensen, SIAM J. Sci. Stat. Comput. 4, 1983, on the eigenvalues. From a shift that is
 * too small, Newton's iteration rises to the root. */
tw_status tw_quadratic_within(tw_quadratic *q, double *radius, double *step, tw_region_step *result)
{
    const size_t n = q->n;
    const double limit = *radius = *radius > 0 ? *radius : first_radius(q);
    if (q->definite && tw_norm(n, q->newton) <= limit) {
        *result = (tw_region_step){tw_norm(n, q->newton), -tw_dot(n, q->g, q->newton) / 2};
        unscale(q, q->newton, step);
        return TW_OK;
    }
    TW_TRY(decompose(q));
    const double least = fmax(0, -q->values[0]);
    double more = 0, length = 0;
    for (size_t k = 0; k < n; k++) /* no single entry of s may exceed the radius */
        more = fmax(more, fabs(q->vg[k]) / limit - (q->values[k] + least));
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const double correction = shifted_step(q, least, more, limit, &length);
        if (!(length > limit * (1 + RADIUS_TOLERANCE)))
            break;
        more += correction;
    }
    if (least > 0 && more == 0 && length < limit) { /* the hard case */
        q->s[0] = limit * sqrt(1 - (length / limit) * (length / limit));
        length = limit;
    }
    *result = (tw_region_step){.length = length};
    for (size_t k = 0; k < n; k++)
        result->predicted -= q->s[k] * (q->vg[k] + q->values[k] * q->s[k] / 2);
    from_eigenvectors(q, step);
    return TW_OK;
}

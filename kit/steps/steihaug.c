/* Steihaug, SIAM J. Numer. Anal. 20, 1983. Lengths in M's norm come from recurrences, so M itself
 * is never applied. */
#include <talweg/kit/steihaug.h>

enum { FEW_VARIABLES = 30, MOST_PRODUCTS = 10000, SADDLE_PRODUCTS = 100 };

tw_status krylov_fits(tw_scope *scope, const tw_problem *problem, const tw_node *hessian,
                      const tw_node *preconditioner)
{
    TW_TRY(tw_fits(scope, TW_KIND_HESSIAN, hessian, problem, TW_USE_PRODUCT));
    return preconditioner ? metric_fits(scope, problem, preconditioner) : TW_OK;
}

tw_status krylov_init(krylov *k, tw_run *run, const tw_node *hessian, const tw_node *preconditioner,
                      bool own)
{
    *k = (krylov){.run = run};
    k->r = tw_vector(run);
    k->z = tw_vector(run);
    k->p = tw_vector(run);
    k->bp = tw_vector(run);
    k->scaled = tw_vector(run);
    TW_TRY(tw_estimator_open(run, hessian, TW_USE_PRODUCT, &k->hessian));
    TW_TRY(metric_init(&k->metric, run, preconditioner, own));
    return tw_allocated(run->scope);
}

/* Loose far from the solution, and tight enough near it for superlinear convergence (Dembo,
 * Eisenstat and Steihaug, 1982), but never below the gradient's own rounding. */
static double forcing(const krylov *k)
{
    const tw_problem *problem = k->run->problem;
    const double fallen = k->last / k->first;
    const double rounding = fmin(0.1, 10 * problem->epsilon / fallen);
    if (!k->run->batch && (problem->quadratic || (!problem->rows && problem->n <= FEW_VARIABLES)))
        return fmin(1e-3, fmax(1e-3 * sqrt(problem->epsilon), rounding));
    return fmax(fmin(0.3, sqrt(fallen)), rounding);
}

static tw_status scale_gradient(krylov *k)
{
    double square = 0;
    tw_status status;
    do
        status = metric_solve(&k->metric, k->at->g, k->scaled, &square);
    while (status == TW_UNDEFINED);
    k->gradient = sqrt(square);
    return status;
}

tw_status krylov_update(krylov *k, const tw_point *at)
{
    k->at = at;
    k->last = tw_norm(k->run->n, at->g);
    k->first = fmax(k->first, k->last);
    k->tolerance = forcing(k);
    const tw_status status = tw_estimator_update(k->hessian, at);
    if (status != TW_UNDEFINED)
        TW_TRY(status);
    TW_TRY(metric_update(&k->metric, at));
    return scale_gradient(k);
}

/* Inner products in M of the step d and the direction p. */
typedef struct recurrence {
    double rz, dd, dp, pp;
    double curvature; /* p'Bp */
    double steepest;  /* the largest p'Bp / p'Mp so far */
} recurrence;

static tw_status measure_curvature(krylov *k, recurrence *c)
{
    const tw_status status = tw_estimator_product(k->hessian, k->p, k->bp);
    c->curvature = status == TW_OK ? tw_dot(k->run->n, k->p, k->bp) : 0;
    c->steepest = fmax(c->steepest, fabs(c->curvature) / c->pp);
    return status == TW_UNDEFINED ? TW_OK : status;
}

static void advance(const krylov *k, recurrence *c, double alpha, double *d, region_step *result)
{
    tw_axpy(k->run->n, alpha, k->p, d);
    result->predicted += alpha * (c->rz - alpha * c->curvature / 2);
    c->dd += alpha * (2 * c->dp + alpha * c->pp);
    c->dp += alpha * c->pp;
    result->length = sqrt(c->dd);
}

static tw_status turn(krylov *k, recurrence *c, double alpha)
{
    const size_t n = k->run->n;
    const double before = c->rz;
    tw_axpy(n, -alpha, k->bp, k->r);
    TW_TRY(metric_solve(&k->metric, k->r, k->z, &c->rz));
    const double beta = c->rz / before;
    tw_along(n, k->z, beta, k->p, k->p);
    c->dp *= beta;
    c->pp = c->rz + beta * beta * c->pp;
    return TW_OK;
}

static double to_edge(const recurrence *c, double radius)
{
    const double length = sqrt(c->pp), along = c->dp / length / radius;
    const double room = fmax(0, 1 - c->dd / radius / radius);
    return room / (along + sqrt(along * along + room)) * radius / length;
}

/* Where the model has no least point along p: Newton's step for the curvature's size, but no more
 * than a long stride. */
static double to_horizon(const krylov *k, const recurrence *c, const double *d)
{
    const size_t n = k->run->n;
    const double size = fmax(tw_largest(n, k->at->x), tw_largest(n, d));
    return fmin(c->rz / fabs(c->curvature), (size > 0 ? 10 * size : 1) / tw_largest(n, k->p));
}

/* Where B is singular, rounding lends its null space a slope and a curvature, and the leap that
 * they suggest would cost x its digits. It shows as a soft direction that is long and gains little.
 * A mean loss has no endless slope, and its terms stay as large as its first gradient, so there a
 * flat direction or a residual at their rounding shows it too. */
static bool is_idle_leap(const krylov *k, const recurrence *c, double alpha, const double *d,
                         double predicted)
{
    const size_t n = k->run->n;
    const double epsilon = k->run->problem->epsilon;
    if (c->curvature > 1e-3 * c->steepest * c->pp)
        return false;
    if (k->run->problem->rows && (fabs(c->curvature) <= 100 * epsilon * c->steepest * c->pp ||
                                  fmin(k->last, tw_norm(n, k->r)) <= 30 * epsilon * k->first))
        return true;
    return alpha * c->rz < predicted && alpha * tw_largest(n, k->p) > 100 * tw_largest(n, d);
}

static tw_status iterate(krylov *k, double radius, double *d, region_step *result)
{
    const size_t n = k->run->n, most = n < MOST_PRODUCTS / 10 ? 10 * n + 20 : MOST_PRODUCTS;
    const double first = k->gradient * k->gradient;
    recurrence c = {.rz = first, .pp = first};
    *result = (region_step){0};
    tw_fill(n, 0, d);
    tw_scale(n, -1, k->at->g, k->r);
    tw_scale(n, -1, k->scaled, k->p);
    for (size_t j = 0; j < most && c.rz > k->tolerance * k->tolerance * first; j++) {
        TW_TRY(measure_curvature(k, &c));
        const double least = c.rz / c.curvature;
        const double edge = isinf(radius) ? INFINITY : to_edge(&c, radius);
        const bool inside = least > 0 && least < edge;
        const double alpha = inside ? least : isinf(radius) ? to_horizon(k, &c, d) : edge;
        if (j > 0 && is_idle_leap(k, &c, alpha, d, result->predicted))
            break;
        advance(k, &c, alpha, d, result);
        if (!inside)
            break;
        TW_TRY(turn(k, &c, alpha));
    }
    return TW_OK;
}

tw_status krylov_solve(krylov *k, double radius, double *d, region_step *result)
{
    tw_status status;
    while ((status = iterate(k, radius, d, result)) == TW_UNDEFINED)
        TW_TRY(scale_gradient(k)); /* M has been replaced */
    return status;
}

/* On a random right-hand side the iteration cannot converge before it has met any negative
 * curvature: Royer, O'Neill and Wright, Math. Programming 180, 2020. */
static tw_status seek_saddle(krylov *k)
{
    const size_t n = k->run->n;
    const double rounding = 100 * k->run->problem->epsilon;
    recurrence c = {0};
    for (size_t i = 0; i < n; i++)
        k->r[i] = tw_normal(k->run->random) *
                  (k->metric.diagonal && k->metric.form ? sqrt(k->metric.diagonal[i]) : 1);
    TW_TRY(metric_solve(&k->metric, k->r, k->p, &c.rz));
    const double first = c.pp = c.rz;
    for (size_t j = 0; j < SADDLE_PRODUCTS && j < 2 * n + 2 && c.rz > 1e-16 * first; j++) {
        TW_TRY(measure_curvature(k, &c));
        if (c.curvature <= rounding * c.steepest * c.pp)
            return c.curvature < -rounding * c.steepest * c.pp ? TW_OK : TW_STALLED;
        TW_TRY(turn(k, &c, c.rz / c.curvature));
    }
    return TW_STALLED;
}

tw_status krylov_leave_saddle(krylov *k, tw_point *spare, tw_point *next)
{
    if (k->run->problem->convex)
        return TW_STALLED;
    tw_status status;
    do
        status = seek_saddle(k);
    while (status == TW_UNDEFINED);
    return status == TW_OK ? leave_saddle(k->run, k->at, k->p, spare, next) : status;
}

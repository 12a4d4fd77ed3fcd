/* B v = (g(x + h v) - g(x)) / h: a Hessian product for the price of one gradient. From products,
 * the core derives the matrix, its diagonal and its inverse. */
#include <talweg/plugin.h>

typedef struct {
    double step;     /* an option: checked and set before init */
    tw_point *ahead; /* x + h v */
} difference;

static const tw_option options[] = {
    TW_OPTION(difference, step, TW_DOUBLE, 1e-7, "(0, 1)", "The length of h v, relative to x's."),
    {0},
};

/* Asked before any run starts. */
static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    (void)state, (void)uses;
    return problem->lower ? tw_unfit(scope, "mine would step outside the bounds") : TW_OK;
}

static tw_status init(void *state, tw_scope *scope, tw_run *run, unsigned uses)
{
    (void)scope, (void)uses;
    difference *d = state;
    d->ahead = tw_point_new(run);
    return d->ahead ? TW_OK : TW_NO_MEMORY;
}

static tw_status product(void *state, tw_run *run, const tw_point *at, const double *v, double *bv)
{
    difference *d = state;
    const double length = tw_norm(run->n, v);
    const double h = length > 0 ? d->step * (1 + tw_norm(run->n, at->x)) / length : 1;
    tw_along(run->n, at->x, h, v, d->ahead->x);
    d->ahead->batch = at->batch;
    TW_TRY(tw_evaluate(run, d->ahead));
    for (size_t i = 0; i < run->n; i++)
        bv[i] = (d->ahead->g[i] - at->g[i]) / h;
    return TW_OK;
}

TW_HESSIAN(difference, .name = "mine", .doc = "Forward differences of the gradient.",
           .options = options, .fits = fits, .init = init, .product = product);

/* BFGS on the inverse Hessian P: Nocedal and Wright, Numerical Optimization, Algorithm 6.1. */
#include <talweg/kit/dense.h>
#include <talweg/kit/line.h>
#include <talweg/kit/secant.h>

typedef struct {
    const tw_node *search;

    tw_instance searcher;
    double *p;         /* [n x n] */
    double *d, *s, *y; /* [n] */
    double *w;         /* [n] the shape of the diagonal that P starts from */
    bool updated;      /* P holds curvature */
} bfgs;

static const tw_option options[] = {
    TW_OPTION(bfgs, search, TW_PLUGIN, "strong-wolfe", "search", "The line search."),
    {0},
};

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    (void)state, (void)uses;
    const double n = (double)problem->n;
    return tw_room(scope, n * n * sizeof(double), "the inverse Hessian", "use lbfgs");
}

static tw_status init(void *state, tw_run *run)
{
    bfgs *b = state;
    b->p = tw_doubles(run->scope, run->n * run->n);
    b->d = tw_vector(run);
    b->s = tw_vector(run);
    b->y = tw_vector(run);
    b->w = tw_vector(run);
    TW_TRY(tw_allocated(run->scope));
    tw_fill(run->n, 1, b->w);
    return tw_search_open(run, b->search, &b->searcher);
}

/* P = W s'y / y'Wy */
static void start_matrix(bfgs *b, size_t n)
{
    double ywy = 0;
    for (size_t i = 0; i < n; i++)
        ywy += b->y[i] * b->w[i] * b->y[i];
    tw_bfgs_reset(n, b->p, tw_dot(n, b->s, b->y) / ywy);
    for (size_t i = 0; i < n; i++)
        b->p[i + i * n] *= b->w[i];
}

static void update_matrix(bfgs *b, size_t n, const tw_point *at, const tw_point *next)
{
    tw_along(n, next->x, -1, at->x, b->s);
    tw_along(n, next->g, -1, at->g, b->y);
    if (!b->updated)
        start_matrix(b, n);
    b->updated |= tw_bfgs_update(n, b->p, b->s, b->y, b->d);
}

static tw_status descend(bfgs *b, tw_run *run, const tw_point *at, tw_point *next)
{
    tw_line line = {.direction = b->d, .step = 1};
    if (b->updated) {
        tw_gemv('T', run->n, run->n, -1, b->p, run->n, at->g, 0, b->d);
    } else {
        for (size_t i = 0; i < run->n; i++)
            b->d[i] = -b->w[i] * at->g[i];
        line.step = tw_line_first_step(run, at, b->d);
    }
    TW_TRY(tw_search(&b->searcher, run, at, &line, next));
    update_matrix(b, run->n, at, next);
    return TW_OK;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    bfgs *b = state;
    tw_status status = descend(b, run, at, next);
    for (int attempt = 0; status == TW_STALLED && attempt < TW_LINE_RESTARTS; attempt++) {
        b->updated = false;
        tw_line_restart_weights(run->n, at->x, attempt, b->w);
        status = descend(b, run, at, next);
    }
    return tw_line_outcome(run, status, at, next);
}

TW_OPTIMIZER(bfgs,
             .doc = "The BFGS quasi-Newton method. It learns the whole inverse Hessian from "
                    "gradients, and suits up to a few thousand variables.",
             .needs = TW_GRADIENT, .options = options, .fits = fits, .init = init, .step = step);

/* The mean of (x - u)^2 / 2 over uniform numbers u, which are new in each minibatch. */
#include <talweg/plugin.h>

/* `random` follows the run's seed, and is the same for every optimizer. */
static void draw_start(void *self, tw_random *random, double *x)
{
    (void)self;
    x[0] = tw_normal(random);
}

/* So does the batch's seed. On all rows it is 0, so that the verdict sees one fixed function. */
static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    (void)self;
    *f = g[0] = 0;
    for (size_t k = 0; k < at->batch.count; k++) {
        const double d = at->x[0] - tw_uniform_at(at->batch.seed, k);
        *f += d * d / 2 / (double)at->batch.count;
        g[0] += d / (double)at->batch.count;
    }
    return TW_OK;
}

static tw_status init(void *state, tw_scope *scope, tw_problem *problem)
{
    (void)state, (void)scope;
    problem->n = 1;
    problem->rows = 10000;
    problem->draw_start = draw_start;
    problem->gradient = gradient;
    return TW_OK;
}

TW_PROBLEM(tw_stateless, .name = "sampled", .doc = "A mean over random numbers.", .init = init);

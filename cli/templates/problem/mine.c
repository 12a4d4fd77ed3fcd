/* A chain on springs that stiffen as they stretch, under a load. With both ends held at zero,
 * f = sum of (s^2/2 + s^4/4) - load * sum of x, where s is the stretch between neighbours. */
#include <talweg/plugin.h>

typedef struct {
    size_t size; /* options: checked and set before init */
    double load;
    tw_variable x;
} chain;

static const tw_option options[] = {
    TW_OPTION(chain, size, TW_SIZE, 20, "[1, 1e8]", "The number of variables."),
    TW_OPTION(chain, load, TW_DOUBLE, 0.1, NULL, "The force on each."),
    {0},
};

/* Of spring i, from 0 to size, which joins x[i - 1] and x[i]. */
static double stretch(const chain *c, const double *x, size_t i)
{
    return (i < c->size ? x[i] : 0) - (i > 0 ? x[i - 1] : 0);
}

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    const chain *c = self;
    *f = 0;
    for (size_t i = 0; i <= c->size; i++) {
        const double s = stretch(c, at->x, i);
        *f += s * s / 2 + s * s * s * s / 4;
    }
    for (size_t i = 0; i < c->size; i++) {
        const double a = stretch(c, at->x, i), b = stretch(c, at->x, i + 1);
        *f -= c->load * at->x[i];
        g[i] = (a + a * a * a) - (b + b * b * b) - c->load;
    }
    return TW_OK;
}

/* The Hessian times v. Without this function, the core takes differences of gradients. */
static tw_status product(void *self, const tw_point *at, const double *v, double *hv)
{
    const chain *c = self;
    for (size_t i = 0; i < c->size; i++) {
        const double a = stretch(c, at->x, i), b = stretch(c, at->x, i + 1);
        hv[i] = (1 + 3 * a * a) * stretch(c, v, i) - (1 + 3 * b * b) * stretch(c, v, i + 1);
    }
    return TW_OK;
}

/* Named variables let a pipeline add starts, bounds and constraints. Memory comes from `scope`. */
static tw_status init(void *state, tw_scope *scope, tw_problem *problem)
{
    chain *c = state;
    c->x = (tw_variable){"x", c->size};
    problem->n = c->size;
    problem->start = tw_doubles(scope, c->size); /* zeros */
    problem->variables = &c->x;
    problem->variable_count = 1;
    problem->gradient = gradient;
    problem->product = product;
    return tw_allocated(scope);
}

TW_PROBLEM(chain, .name = "mine", .doc = "A loaded chain on stiffening springs.",
           .options = options, .init = init);

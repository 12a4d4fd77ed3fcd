#include "support/harness.h"

/* A chain: f = sum of (x_i - x_{i-1})^2 / 2 + weight_i (x_i - target_i)^2 / 2. */
typedef struct {
    size_t n;
    double coupling, spread; /* the weights run from 1 to `spread` */
    size_t updates;
} chain;

static double weight(const chain *c, size_t i)
{
    return 1 + (c->spread - 1) * (double)(i * i % 17) / 16;
}

static double target(size_t i)
{
    return (double)(i * 7 % 23) / 4 - 3;
}

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    const chain *c = self;
    const double *x = at->x;
    *f = 0;
    for (size_t i = 0; i < c->n; i++) {
        const double offset = x[i] - target(i), stretch = i ? x[i] - x[i - 1] : 0;
        *f += (weight(c, i) * offset * offset + c->coupling * stretch * stretch) / 2;
        g[i] = weight(c, i) * offset + c->coupling * stretch;
        g[i ? i - 1 : 0] -= c->coupling * stretch;
    }
    return TW_OK;
}

static tw_problem problem_of(chain *c)
{
    return (tw_problem){
        .size = sizeof(tw_problem), .self = c, .n = c->n, .convex = true, .gradient = gradient};
}

/* With exact searches on a quadratic, every memory takes the steps of conjugate gradients. */
TEST_EACH(exact_searches_follow_conjugate_gradients, 4)
{
    chain c = {.n = _i < 3 ? 40 : TW_PARALLEL_MIN + 1111, .coupling = 5, .spread = 10};
    const tw_problem problem = problem_of(&c);
    tw_scope *scope = test_scope();
    double *x = tw_doubles(scope, c.n), *d = tw_doubles(scope, c.n), *g = tw_doubles(scope, c.n);
    double *ahead = tw_doubles(scope, c.n), *hd = tw_doubles(scope, c.n), f, before = INFINITY;
    for (int k = 0; k < 7; k++) {
        gradient(&c, &(tw_point){.x = x}, &f, g);
        const double gg = tw_dot(c.n, g, g);
        tw_scale(c.n, gg / before, d, d);
        tw_axpy(c.n, -1, g, d);
        tw_along(c.n, x, 1, d, ahead);
        gradient(&c, &(tw_point){.x = ahead}, &f, hd);
        tw_axpy(c.n, -1, g, hd);
        tw_axpy(c.n, gg / tw_dot(c.n, d, hd), d, x);
        before = gg;
    }
    const tw_result *result =
        solve(&problem,
              "{optimizer: {use: lbfgs, scaling: scalar, memory: %d, search: {use: strong-wolfe, "
              "curvature: 1e-9}}, stop: {iterations: 7}}",
              (int[]){1, 3, 10, 4}[_i]);
    tw_axpy(c.n, -1, result->x, x);
    ck_assert_double_le(tw_largest(c.n, x), 1e-8);
}

TEST_EACH(bounds_that_are_active_by_the_hundred_cost_few_steps, 3)
{
    chain c = {.n = 1500, .coupling = pow(10, _i), .spread = 5};
    const tw_problem problem = problem_of(&c);
    const tw_result *result =
        solve(&problem, "{constraints: [{use: box, min: -0.2, max: 0.1}], optimizer: lbfgs}");
    double f, *g = tw_doubles(test_scope(), c.n);
    size_t active = 0;
    gradient(&c, &(tw_point){.x = (double *)result->x}, &f, g);
    for (size_t i = 0; i < c.n; i++) {
        const bool held = result->x[i] == (g[i] > 0 ? -0.2 : 0.1);
        active += held;
        ck_assert(held || fabs(g[i]) < 1e-6);
    }
    ck_assert_uint_ge(active, 100);
    ck_assert_int_eq(result->stop, TW_STOP_CONVERGED);
    ck_assert_uint_le(result->iterations, 200);
}

static tw_status update(void *self, const tw_point *at, bool fresh, double *passes)
{
    chain *c = self;
    (void)at;
    ck_assert(fresh == (c->updates++ == 0));
    *passes = 0;
    return TW_OK;
}

static void divide(void *self, const double *v, double *out)
{
    const chain *c = self;
    for (size_t i = 0; i < c->n; i++)
        out[i] = v[i] / weight(c, i);
}

static const void *extension(void *self, const char *id)
{
    static const tw_preconditioner diagonal = {update, divide};
    (void)self;
    return strcmp(id, TW_PRECONDITIONER) == 0 ? &diagonal : NULL;
}

TEST_EACH(an_exact_initial_matrix_gives_newtons_step, 3)
{
    const char *const settings[] = {"precondition: true", "hessian: exact", "precondition: false"};
    chain c = {.n = 30, .spread = 1e4};
    tw_problem problem = problem_of(&c);
    problem.extension = extension;
    const tw_result *result =
        solve(&problem, "{optimizer: {use: lbfgs, %s}, stop: {iterations: 1}}", settings[_i]);
    ck_assert((result->objective < 1e-6) == (_i < 2));
}

#include "support/harness.h"
#include <talweg/kit/region.h>

#include <lapacke.h>

enum { N = 5 };

typedef struct {
    double h[N * N], g[N];
} bowl;

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    const bowl *b = self;
    for (size_t i = 0; i < N; i++)
        g[i] = b->g[i] + tw_dot(N, b->h + i * N, at->x);
    *f = (tw_dot(N, g, at->x) + tw_dot(N, b->g, at->x)) / 2;
    return TW_OK;
}

static tw_status hessian(void *self, const tw_point *at, double *h)
{
    (void)at;
    tw_copy((size_t)N * N, ((const bowl *)self)->h, h);
    return TW_OK;
}

/* By turns indefinite, definite, and the hard case: no slope along the least eigenvector. */
static bowl draw(tw_random *random, int kind)
{
    bowl b;
    for (size_t i = 0; i < N; i++) {
        b.g[i] = tw_normal(random);
        for (size_t j = 0; j <= i; j++)
            b.h[i + j * N] = b.h[j + i * N] = kind == 2 && j == 0 ? 0 : tw_normal(random);
        b.h[i + i * N] += kind ? 6 : 0;
    }
    if (kind == 2) {
        b.h[0] = -1;
        b.g[0] = 0;
    }
    return b;
}

/* s is the global solution if and only if (H + m D^2) s = -g for an m >= 0 that makes the matrix
 * positive semidefinite, with m = 0 unless s is on the edge. */
TEST_EACH(the_step_meets_the_conditions_of_the_subproblem, 30)
{
    tw_random *random = test_random(_i);
    bowl b = draw(random, _i % 3);
    tw_run *run = open_run_on(&(tw_problem){
        .size = sizeof(tw_problem), .self = &b, .n = N, .gradient = gradient, .hessian = hessian});
    const tw_node *spec;
    tw_quadratic *q;
    const double *scale;
    assert_ok(tw_parse(run->scope, "exact", &spec));
    assert_ok(tw_quadratic_open(run, spec, 0, &q));
    assert_ok(tw_quadratic_update(q, point_at(run, NULL), &(double){0}, &scale));

    double s[N], scaled[N], values[N];
    double radius = exp(2 * tw_normal(random));
    tw_region_step step;
    assert_ok(tw_quadratic_within(q, &radius, s, &step));
    const tw_point *end = point_at(run, s);
    for (size_t i = 0; i < N; i++)
        scaled[i] = scale[i] * s[i];
    const double length = tw_norm(N, scaled), m = -tw_dot(N, end->g, s) / (length * length);
    assert_near(step.length, length, 1e-10, 0);
    assert_near(step.predicted, -end->f, 1e-10, 0);
    ck_assert(length <= radius * (1 + 1e-7) && m >= -1e-10);
    assert_near(m * (radius - length) / radius, 0, 1e-7, 1 + m);
    for (size_t i = 0; i < N; i++) {
        assert_near(end->g[i], -m * scale[i] * scaled[i], 1e-9, 1 + radius);
        b.h[i + i * N] += m * scale[i] * scale[i];
    }
    ck_assert_int_eq(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', N, b.h, N, values), 0);
    ck_assert_double_ge(values[0], -1e-9);
}

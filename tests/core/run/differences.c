/* What the core derives for a problem that gives only values. */
#include "support/harness.h"

static const double lower[] = {0.5, -1, 2}, upper[] = {3, 1, 2};

static tw_status value(void *self, const tw_point *at, double *f)
{
    (void)self;
    const double *x = at->x;
    for (size_t i = 0; i < 3; i++)
        ck_assert(x[i] >= lower[i] && x[i] <= upper[i]);
    *f = exp(x[0] * x[1]) + x[2] * pow(x[0], 3);
    return TW_OK;
}

TEST_EACH(derivatives_stay_inside_the_bounds, 12)
{
    const tw_problem p = {.size = sizeof p, .n = 3, .lower = lower, .upper = upper, .value = value};
    tw_run *run = open_run_on(&p);
    tw_random *random = test_random((unsigned)_i);
    double x[3] = {0, 0, 2}, h[9], hv[3];
    for (size_t i = 0; i < 2; i++) { /* half of them on a bound */
        const double share = fmin(1, fmax(0, 2 * tw_uniform(random) - 0.5));
        x[i] = lower[i] + share * (upper[i] - lower[i]);
    }
    const tw_point *at = point_at(run, x);
    const double e = exp(x[0] * x[1]), v[3] = {1, -2, 0};
    const double xx = x[1] * x[1] * e + 12 * x[0], xy = (1 + x[0] * x[1]) * e, yy = x[0] * x[0] * e;
    assert_near(at->g[0], x[1] * e + 6 * x[0] * x[0], 1e-7, 1);
    assert_near(at->g[1], x[0] * e, 1e-7, 1);
    ck_assert(run->counts[TW_VALUES] >= 5 && run->counts[TW_GRADIENTS] == 0);
    assert_ok(tw_hessian(run, at, h));
    assert_ok(tw_product(run, at, v, hv));
    assert_near(h[0], xx, 1e-3, 30);
    assert_near(h[1], xy, 1e-3, 30);
    assert_near(h[4], yy, 1e-3, 30);
    assert_near(hv[0], xx - 2 * xy, 1e-3, 60);
    assert_near(hv[1], xy - 2 * yy, 1e-3, 60);
}

static tw_status sum(void *self, const tw_point *at, double *f)
{
    (void)self;
    *f = at->x[0] + at->x[1];
    return TW_OK;
}

static tw_status circle(void *self, const double *x, double *c)
{
    (void)self;
    *c = x[0] * x[0] + x[1] * x[1];
    return TW_OK;
}

TEST(constraints_need_only_values)
{
    const double two = 2, start[] = {0.3, -2};
    const tw_constraints c = {
        .size = sizeof c, .count = 1, .lower = &two, .upper = &two, .values = circle};
    const tw_problem p = {
        .size = sizeof p, .n = 2, .start = start, .constraints = &c, .value = sum};
    const tw_result *result = solve(&p, "{}");
    ck_assert_str_eq(result->status, "converged");
    assert_near(result->x[0], -1, 1e-7, 0);
    assert_near(result->multipliers[0], 0.5, 1e-7, 0);
    assert_contains(result->notes, "from differences");
}

#include "support/harness.h"

enum { N = 6 };
static const double start[N] = {3, -2, 0.5, 1, 1, 4};

static tw_status stretched_bowl(void *self, const tw_point *at, double *f, double *g)
{
    (void)self;
    *f = 0;
    for (size_t i = 0; i < N; i++) {
        const double weight = pow(3, (double)i), offset = at->x[i] - cos((double)i);
        g[i] = weight * offset;
        *f += weight * offset * offset / 2;
    }
    return TW_OK;
}

static const char *const sets[] = {"{use: ball, radius: 0.5}", "{use: box, min: -0.5, max: 0.5}",
                                   "simplex"};

static double outside(int set, const double *x)
{
    double sum = 0, least = INFINITY;
    for (size_t i = 0; i < N; i++) {
        sum += x[i];
        least = fmin(least, x[i]);
    }
    const double distances[] = {tw_norm(N, x) - 0.5, tw_largest(N, x) - 0.5,
                                fmax(-least, fabs(sum - 1))};
    return distances[set];
}

TEST_EACH(every_iterate_is_feasible, 6)
{
    const tw_problem problem = {
        .size = sizeof problem, .n = N, .start = start, .gradient = stretched_bowl};
    for (int iterations = 0; iterations < 12; iterations++) {
        const tw_result *result =
            solve(&problem,
                  "{constraints: [%s], optimizer: {use: projected-gd, step: %s},"
                  " stop: {iterations: %d}}",
                  sets[_i % 3], _i < 3 ? "search" : "0.004", iterations);
        ck_assert_double_le(outside(_i % 3, result->x), 1e-15);
    }
    const tw_result *end =
        solve(&problem, "{constraints: [%s], optimizer: projected-gd}", sets[_i % 3]);
    ck_assert_int_eq(end->stop, TW_STOP_CONVERGED);
}

TEST(a_linear_objective_ends_on_the_sphere)
{
    const json_t *run =
        run_one("problem: {use: formula, variables: {x: 0.5, y: 0}, minimize: 3*x - 4*y,\n"
                "          constraints: [{use: ball, radius: 10}]}\n"
                "optimizer: projected-gd");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.x"), -6, 1e-7, 0);
    assert_near(number_at(run, "multipliers.0"), 0.25, 1e-7, 0);
}

TEST(a_set_without_a_projection_is_refused)
{
    assert_contains(refusal("problem: {use: formula, variables: {x: 3}, minimize: x^2,\n"
                            "          subject_to: [x^3 >= 8]}\noptimizer: projected-gd"),
                    "lagrangian");
}

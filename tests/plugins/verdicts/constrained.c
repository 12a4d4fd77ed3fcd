/* Points that meet the KKT conditions, or nearly, and are no minima. */
#include "support/harness.h"

/* A gradient goal that the start meets has the verdict judge that point. */
static const json_t *judge_start(const char *body)
{
    return run_one("optimizer: sqp\nstop: {gradient: 1e30}\nproblem: {use: formula, %s}", body);
}

/* On the sphere, each axis is stationary for the sum of i x[i]^2, and only the first is a minimum.
 */
TEST_EACH(curvature_along_a_constraint_tells_the_minimum, 4)
{
    const int n = _i < 2 ? 5 : 400, axis = _i % 2 ? n : 1;
    const json_t *run = judge_start(
        tw_format(test_scope(),
                  "define: {n: %d}, variables: {x: {size: n, start: 'max(0, 1 - abs(i - %d))'}},"
                  "minimize: 'sum(i*x[i]^2 for i in 1..n)',"
                  "subject_to: ['sum(x[i]^2 for i in 1..n) == 1']",
                  n, axis));
    ck_assert_double_eq(number_at(run, "iterations"), 0);
    ck_assert_str_eq(text_at(run, "status"), axis == 1 ? "converged" : "limit");
    if (axis != 1)
        assert_contains(text_at(run, "message"), "saddle");
}

TEST(a_stationary_start_under_many_constraints_is_left)
{
    const json_t *run = run_one("optimizer: kkt\nproblem: {use: formula, define: {n: 200},"
                                "variables: {x: {size: n, start: 1}, y: {size: n, start: 0}},"
                                "minimize: 'sum(x[i] for i in 1..n)',"
                                "subject_to: ['x[i]^2 + y[i]^2 == 1 for i in 1..n']}");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "objective"), -200, 1e-10, 0);
}

/* With x y <= 0 <= y and y almost 0, multipliers near 1e13 would balance the slope along x. */
TEST(huge_multipliers_do_not_pass_for_a_minimum)
{
    const json_t *run = run_one("optimizer: {use: kkt, barrier: monotone}\nproblem: {use: formula,"
                                "variables: {x: {start: 0.5, min: 0}, y: {start: 0.4, min: 0}},"
                                "minimize: (x - 1)^2 + (y - 1)^2, subject_to: [x*y <= 0]}");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "objective"), 1, 1e-9, 0);
}

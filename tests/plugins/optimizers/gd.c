#include "support/harness.h"

/* H = diag(1, 9), so the condition number is 9 and the best fixed step 2 / (1 + 9). */
#define BOWL "problem: {use: formula, variables: {x: 3, y: 1}, minimize: (x^2 + 9*y^2)/2}\n"

TEST_EACH(the_best_fixed_step_shrinks_the_error_at_the_textbook_rate, 5)
{
    const json_t *run =
        run_one(BOWL "optimizer: {use: gd, step: 0.2}\nstop: {iterations: %d}", 5 * _i);
    assert_near(hypot(number_at(run, "variables.x"), number_at(run, "variables.y")),
                hypot(3, 1) * pow((9.0 - 1) / (9 + 1), 5 * _i), 1e-13, 0);
}

TEST(the_taylor_step_is_the_line_minimum_of_a_quadratic)
{
    const json_t *run = run_one(BOWL "optimizer: {use: gd, step: taylor}\nstop: {iterations: 1}");
    const double e = (3.0 * 3 + 9 * 9) / (3 * 3 + 9 * 9 * 9);
    assert_near(number_at(run, "variables.x"), 3 - 3 * e, 1e-14, 0);
    assert_near(number_at(run, "variables.y"), 1 - 9 * e, 1e-14, 1);
    ck_assert_double_eq(number_at(run, "evaluations.hessian_vector"), 1);
    ck_assert_double_eq(number_at(run, "evaluations.gradient"), 2);
}

TEST(the_taylor_step_crosses_negative_curvature)
{
    const json_t *run =
        run_one("problem: {use: formula, variables: {x: 1e-3}, minimize: x^4 - 2*x^2}\n"
                "optimizer: {use: gd, step: taylor}");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(fabs(number_at(run, "variables.x")), 1, 1e-7, 0);
    ck_assert_double_le(number_at(run, "iterations"), 15);
}

/* Nesterov's own form takes the gradient at the point ahead, which is the one that gd reports. */
TEST_EACH(momentum_follows_its_recurrence, 2)
{
    const json_t *run =
        run_one(BOWL "optimizer: {use: gd, step: 0.05, momentum: 0.8, nesterov: %s}\n"
                     "stop: {iterations: 7}",
                _i ? "true" : "false");
    const double ahead = _i ? 0.8 : 0;
    double y = 1, v = 0;
    for (int k = 0; k < 7; k++) {
        v = 0.8 * v - 0.05 * 9 * (y + ahead * v);
        y += v;
    }
    assert_near(number_at(run, "variables.y"), y + ahead * v, 1e-13, 1);
}

TEST(a_step_that_diverges_fails_and_says_why)
{
    const json_t *run = run_one(BOWL "optimizer: {use: gd, step: 1}");
    assert_status(run, "failed");
    assert_contains(text_at(run, "message"), "a shorter step may help");
}

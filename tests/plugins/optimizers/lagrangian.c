#include "support/harness.h"

/* Problem 71 of Hock and Schittkowski, with f and the first constraint in other units. */
#define HS71                                                                                       \
    "problem:\n  use: formula\n"                                                                   \
    "  variables: {x: {size: 4, start: [1, 5, 5, 1], min: 1, max: 5}}\n"                           \
    "  minimize: %s*(x[1]*x[4]*(x[1] + x[2] + x[3]) + x[3])\n"                                     \
    "  subject_to:\n    - %s*(x[1]*x[2]*x[3]*x[4] - 25) >= 0\n"                                    \
    "    - sum(x[i]^2 for i in 1..4) == 40\n"                                                      \
    "optimizer: %s"

TEST_EACH(it_agrees_with_kkt_in_any_units, 3)
{
    const char *const units[][2] = {{"1", "1"}, {"1e9", "1e-6"}, {"1e-9", "1e4"}};
    const char *const paths[] = {"objective",     "variables.x.1", "variables.x.3",
                                 "multipliers.0", "multipliers.1", "bound_multipliers.x.0"};
    const json_t *run = run_one(HS71, units[_i][0], units[_i][1], "lagrangian");
    const json_t *other = run_one(HS71, units[_i][0], units[_i][1], "kkt");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.x.1"), 4.7429996, 1e-7, 0);
    for (size_t k = 0; k < TW_COUNT(paths); k++)
        assert_near(number_at(run, paths[k]), number_at(other, paths[k]), 1e-6, 0);
}

/* The nearest point to (2, 2) with x + y <= 2 is (1, 1), with multiplier 2; to (-2, -2) with
 * x + y >= 1, it is (1/2, 1/2), with multiplier -5. */
TEST_EACH(any_optimizer_nests_and_a_range_has_two_ends, 10)
{
    const char *const inner[] = {"lbfgs", "cg", "gd", "newton", "newton-cg"};
    const json_t *run =
        run_one("problem: {use: formula, variables: {x: 0, y: 3}, define: {a: %d},\n"
                "  minimize: (x - a)^2 + (y - a)^2,\n"
                "  subject_to: [1 <= x + y <= 2, x^2 + y^2 <= 50]}\n"
                "optimizer: {use: lagrangian, optimizer: %s}",
                _i % 2 ? -2 : 2, inner[_i / 2]);
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.x"), _i % 2 ? 0.5 : 1, 1e-7, 0);
    assert_near(number_at(run, "multipliers.0"), _i % 2 ? -5 : 2, 1e-6, 0);
    ck_assert_double_eq(number_at(run, "multipliers.1"), 0);
}

TEST_EACH(hard_cases_get_the_right_status, 6)
{
    const char *const cases[][3] = {
        {"x^2 + y^2", "x + y >= 3, x^2 + y^2 <= 1", "infeasible"},
        {"x^2 + 2*y^2", "x + y == 3, 2*x + 2*y == 7", "infeasible"},
        {"x^2 + 2*y^2", "x^2 + y^2 == 2", "converged"}, /* it starts at the violation's maximum */
        {"-exp(3*x) - x^5 + y^2", "-2 <= x <= 2, x + y^2 <= 3", "converged"},
        {"-x", "y >= 1, x - y >= 0", "unbounded"},
        {"-x", "3*x - 7*y == 1", "stalled"}, /* it runs off to where no point is feasible */
    };
    const json_t *run = run_one("problem: {use: formula, variables: {x: 0, y: 0}, minimize: %s,\n"
                                "          subject_to: [%s]}\noptimizer: lagrangian",
                                cases[_i][0], cases[_i][1]);
    ck_assert_str_eq(text_at(run, "status"), cases[_i][2]);
}

TEST(an_inner_optimizer_must_honour_the_bounds)
{
    assert_contains(refusal(HS71, "1", "1", "{use: lagrangian, optimizer: adam}"), "bounds");
}

TEST(minibatches_train_a_network_in_a_ball)
{
    tw_random *random = test_random(5);
    double table[256][3];
    for (size_t i = 0; i < 256; i++) {
        table[i][0] = tw_normal(random);
        table[i][1] = tw_normal(random);
        table[i][2] = 3 * table[i][0] - 4 * table[i][1];
    }
    write_npy("plane.npy", table[0], 256, 3);
    const json_t *all =
        run_all("problem: {use: network, data: plane.npy, loss: squared, constraints: [ball],\n"
                "          layers: [{use: dense, units: 1}]}\n"
                "optimizers:\n  - projected-gd\n"
                "  - {use: lagrangian, stop: {iterations: 15},\n"
                "     optimizer: {use: adam, step: 0.005, batch: 32, stop: {epochs: 20}}}");
    assert_near(number_at(all, "runs.1.objective"), number_at(all, "runs.0.objective"), 0.02, 0);
    ck_assert_double_le(number_at(all, "runs.1.violation"), 0.02);
}

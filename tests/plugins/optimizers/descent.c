/* What gd, cg, bfgs and lbfgs share, with either search. */
#include "support/harness.h"

static const char *const methods[] = {
    "lbfgs",
    "bfgs",
    "cg",
    "{use: lbfgs, search: backtracking}",
    "{use: bfgs, search: backtracking}",
    "gd",
    "{use: gd, step: taylor}",
    "{use: gd, momentum: 0.5, nesterov: true}",
    "projected-gd",
};
enum { FAST = 5 };

TEST_EACH(the_valley_is_solved_in_any_units, FAST * 4)
{
    const char *const forms[][3] = {
        {"1", "1", "0"}, {"1e9", "1e-20", "0"}, {"1e-9", "1e20", "0"}, {"1", "1", "1e12"}};
    const char *const *form = forms[_i / FAST];
    const json_t *run = run_one("problem:\n  use: formula\n  define: {u: %s}\n"
                                "  variables: {x: {start: -1.2*u}, y: {start: u}}\n"
                                "  minimize: %s*((1 - x/u)^2 + 100*(y/u - (x/u)^2)^2) + %s\n"
                                "optimizer: %s",
                                form[0], form[1], form[2], methods[_i % FAST]);
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.x") / number_at(run, "variables.y"), 1, 1e-6, 0);
    ck_assert_double_le(number_at(run, "evaluations.value"), 300);
}

TEST_EACH(variables_may_have_very_different_units, 3)
{
    const json_t *run = run_one("problem:\n  use: formula\n  variables: {x: 1e-12, y: 1e9}\n"
                                "  minimize: (1e12*x - 3)^2 + (y/1e9 - 1e12*x)^2\noptimizer: %s",
                                methods[_i]);
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.y"), 3e9, 1e-7, 0);
}

/* The normal equations [[3, 3], [3, 5]] x = (7, 10) give x = (5/6, 3/2). */
TEST_EACH(linear_least_squares_is_solved, TW_COUNT(methods))
{
    write_text("a.csv", "p,q,b\n1,0,1\n1,1,2\n1,2,4\n");
    const json_t *run =
        run_one("problem: {use: least-squares, data: a.csv}\noptimizer: %s", methods[_i]);
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.p"), 5.0 / 6, 1e-7, 0);
    assert_near(number_at(run, "variables.q"), 1.5, 1e-7, 0);
}

TEST_EACH(an_endless_slope_is_unbounded, TW_COUNT(methods))
{
    const json_t *run =
        run_one("problem: {use: formula, variables: {x: 0, y: 1}, minimize: x + 2*y}\n"
                "optimizer: %s",
                methods[_i]);
    ck_assert_str_eq(text_at(run, "status"), "unbounded");
}

TEST_EACH(searches_work_on_minibatches, 5)
{
    const char *const names[] = {"gd", "cg", "bfgs", "lbfgs", "projected-gd"};
    tw_random *random = test_random(3);
    double table[200][4];
    for (size_t i = 0; i < 200; i++) {
        for (size_t j = 0; j < 3; j++)
            table[i][j] = tw_normal(random);
        table[i][3] = table[i][0] - 2 * table[i][1] + 3 * table[i][2] + 1;
    }
    write_npy("plane.npy", table[0], 200, 4);
    const json_t *run = run_one("problem: {use: network, data: plane.npy, loss: squared,\n"
                                "          layers: [{use: dense, units: 1}]}\n"
                                "optimizer: {use: %s, batch: 25}\nstop: {epochs: 10}",
                                names[_i]);
    ck_assert_double_le(number_at(run, "objective"), 1e-8);
}

TEST(bfgs_is_refused_where_its_matrix_cannot_fit)
{
    assert_contains(refusal("problem: {use: formula, variables: {z: {size: 2000000, start: 1}},\n"
                            "          minimize: 'z[1]^2'}\noptimizer: bfgs"),
                    "use lbfgs");
}

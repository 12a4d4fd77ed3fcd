/* The verdict on given points and on whole runs, in any units. */

#include "support/cases.h"

static const struct {
    const char *formula;
    double x, y;
    const char *refusal; /* a part of the reason, or NULL at a minimum */
} points[] = {
    {"(x - 1)^2 + 2*(y + 2)^2", 1, -2, NULL},
    {"(x - 1)^2 + 2*(y + 2)^2", 1.00001, -2, "still"},
    {"(x - 1)^2 + 1e-20*(y + 2)^2", 1, -2.1, "still"},
    {"(x + y - 2)^2", 0.5, 1.5, NULL},
    {"(x*y - 2)^2", 0.5, 4, NULL},
    {"(x - 1)^2 + (y - 1)^4", 1, 1, NULL},
    {"(x - 1)^2 + max(0, 1 - y)^2", 1, 3, NULL},
    {"(x - 1)^2 - (y - 1)^2", 1, 1, "saddle"},
    {"(x - 1)*(y - 1)", 1, 1, "saddle"},
    {"(x - 1)^2 + exp(-y)", 1, 50, "still"},
    {"(x - 1)^2 + exp(-y)", 1, 900, "plateau"},
    {"(x - 1)^2 - exp(-y^2)", 1, 100, "plateau"},
    {"(x - 1)^2 - log(y)", 1, 1e15, "still"},
};

TEST_EACH(units_and_offsets_change_nothing, TW_COUNT(points))
{
    tw_random *random = test_random((unsigned)_i);
    for (int trial = 0; trial < 12; trial++) {
        double unit[3]; /* powers of two, so that the point stays exactly where it is */
        for (size_t k = 0; k < 3; k++)
            unit[k] = trial ? exp2(floor(80 * tw_uniform(random)) - 40) : 1;
        tw_run *r = open_run("problem: {use: formula, variables: {u: %.17g, v: %.17g},\n"
                             " define: {x: u/%.17g, y: v/%.17g}, minimize: '%.17g*(%d + %s)'}",
                             points[_i].x * unit[0], points[_i].y * unit[1], unit[0], unit[1],
                             unit[2], trial % 2 * 1000, points[_i].formula);
        const tw_finding found = verdict_at(r, NULL);
        ck_assert_msg(found.minimum == !points[_i].refusal, "trial %d: %s", trial, found.reason);
        if (points[_i].refusal)
            assert_contains(found.reason, points[_i].refusal);
    }
}

static const struct {
    const char *variables, *formula, *optimizer, *status;
} runs[] = {
    {"{x: 1, y: 0}", "x^2 + y^4 - 2*y^2", "gd", "stalled"},
    {"{x: 1, y: 0}", "x^2 + y^4 - 2*y^2", "newton", "converged"},
    {"{x: 0}", "x^3", "lbfgs", "stalled"},
    {"{x: 0, y: 1}", "x + y^2", "auto", "unbounded"},
    {"{x: 0, y: 0}", "(x - y)^2 + x", "auto", "unbounded"},
    {"{x: 0}", "(x - 1e9)^2", "auto", "converged"},
    {"{x: 0, y: 0}", "1e12 + (x - 1)^2 + 10*(y + 2)^2", "lbfgs", "converged"},
    {"{x: 0}", "sqrt(x - 2)", "auto", "failed"},
    {"{x: 3}", "x^4", "newton", "converged"},
};

TEST_EACH(runs_end_as_they_should, TW_COUNT(runs))
{
    const json_t *ended =
        run_one("problem: {use: formula, variables: %s, minimize: '%s'}\noptimizer: %s",
                runs[_i].variables, runs[_i].formula, runs[_i].optimizer);
    assert_status(ended, runs[_i].status);
}

static const struct {
    const char *variables, *formula;
} without_minimum[] = {
    {"{x: 1}", "x^3"},
    {"{x: 0}", "exp(-x)"},
    {"{x: 1}", "1/x^2"},
    {"{x: 0, y: 0}", "(x^2 - y)^2 - x"},
    {"{x: 1, y: 0}", "5 + softplus(-x - y) + (x - y - 1)^2"},
    {"{x: 2, y: 2}", "x^2 + (x*y - 1)^2"},
    {"{z: {size: 400, start: 0}}", "sum(softplus(-z[i]) for i in 1..400)"},
    {"{z: {size: 400, start: 1}, w: 0}", "sum((z[i] - i)^2 for i in 1..400) - w^2"},
};

TEST_EACH(what_has_no_minimum_never_converges, TW_COUNT(without_minimum))
{
    const json_t *all =
        run_all("problem: {use: formula, variables: %s, minimize: '%s'}\nstop: {iterations: 1200}\n"
                "optimizers: [newton-cg, trust-region, lbfgs, cg]",
                without_minimum[_i].variables, without_minimum[_i].formula);
    for (size_t k = 0; k < 4; k++)
        assert_status(json_array_get(json_at(all, "runs"), k), "stalled limit unbounded");
}

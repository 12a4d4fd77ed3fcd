/* Points that first and second derivatives cannot tell from a minimum. */
#include "support/cases.h"

#define MANY "z: {size: 400, start: 0}"
#define SQUARES "sum((z[i] - 2)^2 for i in 1..400)"
#define PLANE "'sum(z[i] for i in 1..400) == 400'"
#define NO_MINIMUM NAN, "stalled limit unbounded"

/* `least` is the only local minimum's value, or NaN where there is none. Two runs may stop short
 * of theirs: one starts on a kink, and one approaches an inflection. */
static const struct {
    const char *variables, *formula, *constraints;
    double least;
    const char *statuses;
} traps[] = {
    {"x: 0", "x^2 - abs(x)", "", -0.25, "stalled limit converged"},
    {"x: 0, y: 0, w: 0", "x*y*w", "", NO_MINIMUM},
    {"x: 0, y: 0", "(y - x^2)*(y - 2*x^2)", "", NO_MINIMUM},
    {"x: 0, y: 2", "y", "y >= exp(-x)", NO_MINIMUM},
    {"x: 0, y: 0, w: 0", "-x*y*w", "x >= 0, y >= 0, w >= 0, x*y + y*w + x*w <= 3", -1, "converged"},
    {"x: 1, y: 1", "x^3 + y^2", "y == 1", NO_MINIMUM},
    {"x: 1, y: 1", "x^3 + y^2", "x >= -2", -8, "stalled limit converged"},
    {"x: 0, y: 1, w: 0", "x^3 + y", "y^2 + w^2 == 1", NO_MINIMUM},
    {"x: 1, y: 2", "y", "y >= x^3", NO_MINIMUM},
    {"x: 0, y: 0", "y", "y >= x^3", NO_MINIMUM},
    {"x: {start: 1, min: -1}, y: 2", "y", "y >= x^3", -1, "converged"},
    {"x: 0, y: 0", "y", "y >= -x^4", NO_MINIMUM},
    {"x: 0.3, y: 2", "y", "y >= x^3, 2*y >= 2*x^3", NO_MINIMUM},
    {"x: 0, y: 0, w: 0", "y", "y >= x^3, w == x^2", NO_MINIMUM},
    {"x: 1, y: 2", "x^3", "y == x^2", NO_MINIMUM},
    {"x: 0.3, y: 2", "y + 1000", "y >= x^3", NO_MINIMUM},
    {"x: 0, y: 2e-6", "1e9*y", "1e6*y >= (x/1e6)^3", NO_MINIMUM},
    {"x: 3, y: 20", "y", "y - 5 == (x - 1)^3", NO_MINIMUM},
    {"x: 1, y: 2", "y", "y >= x^3 + x^4", -27.0 / 256, "converged"},
    {"x: {start: 1, min: 0.1}, y: 1", "1/x + y^2", "y == 1", NO_MINIMUM},
    {"x: 0, " MANY, "x^3 + " SQUARES, "", NO_MINIMUM},
    {"x: 0, " MANY, "-x^4 + " SQUARES, "", NO_MINIMUM},
    {"x: 0, " MANY, "exp(x) + " SQUARES, PLANE, NO_MINIMUM},
    {"x: {start: 1, min: 0.1}, " MANY, "1/x + " SQUARES, PLANE, NO_MINIMUM},
    {"z: {size: 400, start: 0, min: 0, max: 1}", "-sum(z[i]^2 for i in 1..400)", "", -400,
     "converged"},
};

TEST_EACH(only_a_minimum_converges, TW_COUNT(traps))
{
    const json_t *ended = run_one("problem: {use: formula, variables: {%s}, minimize: '%s',\n"
                                  " subject_to: [%s]}\nstop: {iterations: %d}",
                                  traps[_i].variables, traps[_i].formula, traps[_i].constraints,
                                  strchr(traps[_i].formula, '[') ? 200 : 800);
    assert_status(ended, traps[_i].statuses);
    if (strcmp(text_at(ended, "status"), "converged") == 0)
        assert_near(number_at(ended, "objective"), traps[_i].least, 1e-9, 0);
}

/* A circle of them, and one whose basin is small beside its place. */
TEST(degenerate_minima_under_curved_constraints_converge)
{
    static const char *const cases[][2] = {
        {"x: 1, y: 2, w: 0.5", "w >= x^2 + y^2 - 1, x^2 + y^2 >= 1"},
        {"x: 100, w: 0", "w >= (x - 100)^4 - 2*(x - 100)^5"}};
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        const json_t *ended = run_one("problem: {use: formula, variables: {%s}, minimize: w + 1,\n"
                                      " subject_to: [%s]}\noptimizer: kkt",
                                      cases[i][0], cases[i][1]);
        ck_assert_str_eq(text_at(ended, "status"), "converged");
        assert_near(number_at(ended, "objective"), 1, 1e-9, 0);
    }
}

/* With no width the peak is gone, and its height and place have no effect. */
TEST(a_peak_that_vanished_on_a_bound_is_a_plateau)
{
    write_text("peak.csv", "t,y\n0,1\n1,2\n2,5\n3,2\n4,1\n5,1\n");
    tw_run *r = open_run(
        "problem: {use: fit, data: peak.csv, model: 'y = a*exp(-(t - m)^2/s^2) + c', variables:\n"
        " {a: {start: 1, min: 0}, m: {start: 7, min: 0}, s: {start: 3, min: 0}, c: 1}}");
    const tw_finding found = verdict_at(r, (double[]){1, 20, 0, 2});
    ck_assert_int_eq(found.stop, TW_STOP_STALLED);
    assert_contains(found.reason, "plateau");
}

TEST(a_long_infeasible_chain_is_named_so)
{
    const json_t *ended =
        run_one("problem: {use: formula, variables: {z: {size: 400, start: 0, min: 0, max: 1}},\n"
                " minimize: 'sum(z[i] for i in 1..400)',\n"
                " subject_to: ['z[i+1] - z[i] >= 0.1 for i in 1..399']}");
    ck_assert_str_eq(text_at(ended, "status"), "infeasible");
}

TEST(a_column_of_zeros_does_not_stall_a_penalized_regression)
{
    write_text("zeros.csv", "a,b,c,d,y\n1,0,0,0.3,0\n0,1,0,1.1,1\n1,0,0,-0.7,1\n"
                            "0,1,0,0.2,0\n1,0,0,2,0\n0,1,0,-1,1\n1,0,0,0.5,1\n");
    const json_t *ended =
        run_one("problem: {use: network, data: zeros.csv, layers: [{use: dense, units: 1}],\n"
                " loss: sigmoid, l2: 1e-3}");
    ck_assert_str_eq(text_at(ended, "status"), "converged");
}

TEST_EACH(separable_classes_have_no_minimum, 2)
{
    write_text("apart.csv", "a,y\n-2,0\n-1,0\n-0.5,0\n0.7,1\n1,1\n3,1\n");
    const json_t *ended =
        run_one("problem: {use: network, data: apart.csv, layers: [{use: dense, units: 1}],\n"
                " loss: sigmoid, precision: float%d}",
                _i ? 32 : 64);
    assert_status(ended, "stalled limit");
}

/* The last column is 1 in a few rows of one class alone, so its weight has no best value. */
TEST_EACH(a_column_that_separates_some_rows_leaves_no_minimum, 2)
{
    enum { ROWS = 1500, COLUMNS = 310 };
    tw_random *random = test_random(1);
    FILE *file = fopen("wide.csv", "w");
    ck_assert_ptr_nonnull(file);
    for (int i = 0; i < ROWS; i++) {
        for (int j = 0; j < COLUMNS; j++)
            fprintf(file, "%.3f,", tw_normal(random));
        fprintf(file, "%d,%d\n", i < 12, i < 12 || tw_uniform(random) < 0.5);
    }
    fclose(file);
    assert_status(run_one("problem: {use: network, data: {path: wide.csv, standardize: %s},\n"
                          " layers: [{use: dense, units: 1}], loss: sigmoid}",
                          _i ? "true" : "false"),
                  "stalled limit");
}

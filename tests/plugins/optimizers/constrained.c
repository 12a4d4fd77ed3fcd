/* What `kkt` and `sqp` must both do. Each test runs with the method _i % 2. */
#include <lapacke.h>

#include "support/harness.h"

static const char *const methods[] = {"kkt", "sqp"};

static json_t *run_formula(int method, const char *body)
{
    return run_one("optimizer: %s\nproblem: {use: formula, %s}", methods[method % 2], body);
}

static double item(const json_t *run, const char *path, size_t k)
{
    return json_number_value(json_array_get(json_at(run, path), k));
}

/* Hock and Schittkowski's problem 71. */
TEST_EACH(the_four_kkt_residuals_vanish_at_the_returned_point, 2)
{
    const json_t *run =
        run_formula(_i, "variables: {x: {size: 4, start: [1, 5, 5, 1], min: 1, max: 5}},"
                        "minimize: 'x[1]*x[4]*(x[1] + x[2] + x[3]) + x[3]', subject_to: ["
                        "'x[1]*x[2]*x[3]*x[4] >= 25', 'sum(x[i]^2 for i in 1..4) == 40']");
    assert_status(run, "converged");
    double x[4], z[4];
    for (size_t j = 0; j < 4; j++) {
        x[j] = item(run, "variables.x", j);
        z[j] = item(run, "bound_multipliers.x", j);
    }
    const double l = item(run, "multipliers", 0), m = item(run, "multipliers", 1);
    const double product = x[0] * x[1] * x[2] * x[3], sum = x[0] + x[1] + x[2];
    const double g[] = {x[3] * (sum + x[0]), x[0] * x[3], x[0] * x[3] + 1, x[0] * sum};
    for (size_t j = 0; j < 4; j++) {
        assert_near(g[j] - l * product / x[j] + 2 * m * x[j] + z[j], 0, 1e-9, 1);
        ck_assert(x[j] >= 1 && x[j] <= 5 && z[j] <= 0);
        assert_near(z[j] * (x[j] - 1), 0, 1e-10, 1);
    }
    ck_assert(25 - product <= 1e-9 && l > 0);
    assert_near(tw_dot(4, x, x), 40, 1e-10, 0);
    assert_near(l * (25 - product), 0, 1e-9, 1);
    assert_near(number_at(run, "objective"), 17.0140173, 1e-8, 0);
}

enum { ROWS = 9, COLUMNS = 3 };

/* x = (A'A + 2 l I)^-1 A'b, for rows that end in b. Returns |x|. */
static double ridge(double rows[ROWS][COLUMNS + 1], double l, double *x)
{
    double matrix[COLUMNS * COLUMNS] = {0};
    for (size_t j = 0; j < COLUMNS; j++) {
        x[j] = 0;
        matrix[j + j * COLUMNS] = 2 * l;
        for (size_t i = 0; i < ROWS; i++) {
            x[j] += rows[i][j] * rows[i][COLUMNS];
            tw_axpy(COLUMNS, rows[i][j], rows[i], matrix + j * COLUMNS);
        }
    }
    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', COLUMNS, 1, matrix, COLUMNS, x, COLUMNS),
                     0);
    return tw_norm(COLUMNS, x);
}

TEST_EACH(least_squares_in_a_ball_has_the_ridge_form, 8)
{
    const bool active = _i < 4;
    tw_random *random = test_random(_i / 2 + 1);
    double rows[ROWS][COLUMNS + 1], x[COLUMNS];
    const char *table = "u,v,w,b\n";
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j <= COLUMNS; j++) {
            rows[i][j] = tw_normal(random) * (j < COLUMNS ? 1 : active ? 30 : 0.1);
            table =
                tw_format(test_scope(), "%s%.17g%c", table, rows[i][j], j < COLUMNS ? ',' : '\n');
        }
    write_text("system.csv", "%s", table);
    ck_assert(active == (ridge(rows, 0, x) > 1));
    double low = 0, high = active ? 1e4 : 0;
    for (int halving = 0; halving < 80; halving++)
        *(ridge(rows, (low + high) / 2, x) > 1 ? &low : &high) = (low + high) / 2;

    const json_t *run = run_one("optimizer: %s\nproblem: {use: least-squares, data: system.csv, "
                                "constraints: [{use: ball, radius: 1}]}",
                                methods[_i % 2]);
    assert_status(run, "converged");
    assert_near(item(run, "multipliers", 0), low, 1e-9, 1e-3);
    assert_near(number_at(run, "variables.u"), x[0], 1e-9, 1);
    assert_near(number_at(run, "variables.v"), x[1], 1e-9, 1);
    assert_near(number_at(run, "variables.w"), x[2], 1e-9, 1);
}

static const struct {
    const char *body;
    double objective;
} hard_cases[] = {
    /* No constraints, and only bounds. */
    {"variables: {x: -1.2, y: 1}, minimize: (1 - x)^2 + 100*(y - x^2)^2 + 1", 1},
    {"variables: {x: {start: -1.2, max: 0.5}, y: 1}, minimize: (1 - x)^2 + 100*(y - x^2)^2", 0.25},
    /* A fixed variable; nothing free; undefined past the bound, with infinite curvature on it. */
    {"variables: {x: 0, y: {start: 1, min: 1, max: 1}}, minimize: (x - 3)^2 + (y - x)^2", 2},
    {"variables: {x: {start: 2, min: 2, max: 2}}, minimize: x^3, subject_to: [x <= 5]", 8},
    {"variables: {x: {start: 3, min: 2}}, minimize: (x - 2)^1.5 + x", 2},
    /* Redundant equalities; an equality as two inequalities; a degenerate vertex; a whole face. */
    {"variables: {x: 0, y: 0}, minimize: x^2 + y^2, subject_to: [x + y == 2, 0.1*x + 0.1*y == 0.2]",
     2},
    {"variables: {x: 3, y: 1}, minimize: (x - 1)^2 + (y - 2)^2, subject_to: [x + y <= 1, x + y >= "
     "1]",
     2},
    {"variables: {x: 0, y: 0}, maximize: x + y, subject_to: [x <= 1, y <= 1, 2*x + y <= 3]", 2},
    {"variables: {x: {start: 0, min: 0}, y: {start: 0, min: 0}}, maximize: x + y, subject_to: [x + "
     "y <= 1]",
     1},
    /* No constraint gradient at the start; a start at the constrained maximum; at a saddle. */
    {"variables: {x: 0, y: 0}, minimize: 3*x + 4*y, subject_to: [x^2 + y^2 == 1]", -5},
    {"variables: {x: 1, y: 0}, minimize: x, subject_to: [x^2 + y^2 == 1]", -1},
    {"variables: {x: 0, y: 0}, minimize: x*y, subject_to: [x^2 + y^2 <= 2]", -1},
    /* The Maratos effect, and Waechter and Biegler's example that needs restoration. */
    {"variables: {x: 0.8, y: 0.6}, minimize: 2*(x^2 + y^2 - 1) - x, subject_to: [x^2 + y^2 == 1]",
     -1},
    {"variables: {x: -0.5, y: {start: 3, min: 0}, z: {start: 1, min: 0}}, minimize: x,"
     "subject_to: [x^2 - y == 1, x - z == 0.5]",
     1},
};

TEST_EACH(hard_cases_reach_their_known_minima, 2 * TW_COUNT(hard_cases))
{
    const json_t *run = run_formula(_i, hard_cases[_i / 2].body);
    assert_status(run, "converged");
    assert_near(number_at(run, "objective"), hard_cases[_i / 2].objective, 1e-8, 0);
    ck_assert_double_le(number_at(run, "violation"), 1e-9);
}

/* No multipliers exist there, and a Newton step covers only a third of the way. */
TEST_EACH(the_tip_of_a_cusp_is_found_to_six_digits, 2)
{
    const json_t *run = run_formula(_i, "variables: {x: {start: 0, min: 0}, y: {start: 0, min: 0}},"
                                        "minimize: (x - 2)^2 + y^2, subject_to: [y <= (1 - x)^3]");
    assert_status(run, "converged stalled");
    assert_near(number_at(run, "variables.x"), 1, 1e-6, 0);
}

/* The shares are proportional to the squares of the weights. */
TEST(kkt_starts_on_a_bound_where_the_slope_is_infinite)
{
    const json_t *run = run_formula(0, "variables: {x: {start: 0, min: 0}, y: {start: 0, min: 0}},"
                                       "maximize: 3*sqrt(x) + 4*sqrt(y), subject_to: [x + y <= 1]");
    assert_status(run, "converged");
    assert_near(number_at(run, "variables.x"), 0.36, 1e-9, 0);
}

TEST_EACH(a_bound_with_a_zero_multiplier_is_met_exactly, 2)
{
    const json_t *run = run_formula(_i, "variables: {x: {start: 3, min: 1}, y: {start: 2, min: 0}},"
                                        "minimize: (x - 1)^2 + exp(y)");
    assert_status(run, "converged");
    assert_near(number_at(run, "variables.x"), 1, 1e-14, 0);
    ck_assert_double_eq(number_at(run, "variables.y"), 0);
    assert_near(number_at(run, "bound_multipliers.y"), -1, 1e-12, 0);
}

/* Every point of a line has the least violation. */
TEST_EACH(contradictory_equalities_end_promptly, 2)
{
    const json_t *run = run_formula(_i, "variables: {x: 0, y: 0}, minimize: x^2 + 2*y^2,"
                                        "subject_to: [x + y == 3, 2*x + 2*y == 7]");
    assert_status(run, "infeasible");
    ck_assert_double_le(number_at(run, "iterations"), 30);
}

TEST_EACH(infeasible_names_the_constraints_at_fault, 6)
{
    static const char *const pairs[][2] = {{"x + y >= 3", "x^2 + y^2 <= 1"},
                                           {"x + y == 3", "2*x + 2*y == 7"},
                                           {"1e-9*x >= 2e-9", "1e6*x^2 <= 1e6"}};
    const char *const *pair = pairs[_i / 2];
    const json_t *run = run_formula(
        _i, tw_format(test_scope(),
                      "variables: {x: 0, y: 0}, minimize: x^2 + y^2, subject_to: [y <= 9, %s, %s]",
                      pair[0], pair[1]));
    assert_status(run, "infeasible");
    assert_contains(text_at(run, "message"), pair[0]);
    assert_contains(text_at(run, "message"), pair[1]);
    ck_assert_ptr_null(strstr(text_at(run, "message"), "y <= 9"));
}

/* The box of greatest volume in an ellipsoid: its sides are the half axes over the root of 3. */
TEST_EACH(units_change_neither_the_answer_nor_the_effort, 12)
{
    tw_random *random = test_random(_i / 2 + 1);
    double iterations[2];
    for (int scaled = 0; scaled < 2; scaled++) {
        double s[5];
        for (size_t k = 0; k < TW_COUNT(s); k++)
            s[k] = pow(10, scaled * 24 * (tw_uniform(random) - 0.5));
        const json_t *run = run_formula(
            _i, tw_format(test_scope(),
                          "define: {a: %.17g, b: %.17g, c: %.17g, f: %.17g, r: %.17g},"
                          "variables: {x: {start: a, min: 0}, y: b, z: {start: c, max: 9*c}},"
                          "maximize: f*(x/a*y/b*z/c + %d),"
                          "subject_to: [r*((x/a)^2 + 2*(y/b)^2 + 4*(z/c)^2) <= 48*r]",
                          s[0], s[1], s[2], s[3], s[4], 1000 * scaled));
        assert_status(run, "converged");
        assert_near(number_at(run, "variables.x"), 4 * s[0], 1e-9, 0);
        assert_near(number_at(run, "variables.y"), sqrt(8) * s[1], 1e-9, 0);
        assert_near(number_at(run, "variables.z"), 2 * s[2], 1e-9, 0);
        assert_near(item(run, "multipliers", 0), sqrt(0.5) * s[3] / s[4], 1e-8, 0);
        iterations[scaled] = number_at(run, "iterations");
    }
    ck_assert_double_le(fabs(iterations[1] - iterations[0]), 2);
}

/* The nearest point of the simplex to (1, ..., n) / n: the last k entries, less a common amount. */
TEST_EACH(a_dense_row_over_many_variables, 2)
{
    const size_t n = _i ? 60 : 5000;
    const json_t *run = run_formula(
        _i,
        tw_format(test_scope(),
                  "define: {n: %zu}, variables: {x: {size: n, start: 0}}, constraints: [simplex],"
                  "minimize: 'sum((x[i] - i/n)^2 for i in 1..n)'",
                  n));
    assert_status(run, "converged");
    size_t k = 1;
    while (k * (k + 1) < 2 * n)
        k++;
    const double amount = 1 - (k - 1.0) / (2 * n) - 1.0 / k;
    for (size_t i = 1; i <= n; i++)
        assert_near(item(run, "variables.x", i - 1), fmax(0, (double)i / n - amount), 1e-10, 1);
    ck_assert_double_le(number_at(run, "iterations"), 40);
}

/* Least effort to bring a mass from rest to rest one unit away in unit time, at a speed of at most
 * v < 1.5: the force falls linearly for t = 1.5 (1 - 1/v), and the effort is 8 v^2 / (3 t). */
TEST_EACH(sparse_optimal_control_approaches_the_continuous_solution, 2)
{
    const json_t *run = run_one(
        "optimizer: {use: kkt, barrier: %s}\nproblem: {use: formula, define: {n: 1000, h: 1/n},"
        "variables: {p: {size: n + 1, start: 0}, v: {size: n + 1, start: 0, max: 1.25},"
        "u: {size: n, start: 0}}, minimize: 'h*sum(u[i]^2 for i in 1..n)', subject_to: ["
        "'p[1] == 0', 'v[1] == 0', 'p[n+1] == 1', 'v[n+1] == 0',"
        "'p[i+1] == p[i] + h*(v[i] + v[i+1])/2 for i in 1..n',"
        "'v[i+1] == v[i] + h*u[i] for i in 1..n']}",
        _i ? "monotone" : "adaptive");
    assert_status(run, "converged");
    assert_near(number_at(run, "objective"), 8 * 1.25 * 1.25 / (3 * 0.3), 1e-4, 0);
    ck_assert_double_le(number_at(run, "iterations"), 50);
}

TEST(sqp_refuses_a_large_problem_and_names_kkt)
{
    const char *message = refusal("optimizer: sqp\nproblem: {use: formula, constraints: [simplex],"
                                  "variables: {x: {size: 9000, start: 0}}, minimize: 'x[1]'}");
    assert_contains(message, "9001");
    assert_contains(message, "kkt");
}

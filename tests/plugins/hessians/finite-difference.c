#include "models.h"

static const char *const kinds[] = {"gradients", "values"};

static double error_at(tw_run *run, const tw_point *at, const char *of, double step)
{
    const char *spec =
        tw_format(run->scope, "{use: finite-difference, of: %s, step: %g}", of, step);
    return mismatch(run->n * run->n, matrix_of(run, at, spec), matrix_of(run, at, "exact"));
}

static double *with_own_steps(tw_run *run, const tw_point *at, const char *of)
{
    return matrix_of(run, at, tw_format(run->scope, "{use: finite-difference, of: %s}", of));
}

TEST_EACH(the_error_falls_as_the_step_squared_until_rounding_takes_over, 2 * LOSSES)
{
    const char *of = kinds[_i % 2];
    tw_run *run = open_run("%s", network(_i / 2, 2, 20, "l2: 0.01"));
    const tw_point *at = point_at(run, normals(run->n, 3));
    assert_near(error_at(run, at, of, 1e-2) / error_at(run, at, of, 1e-3), 100, 0.02, 0);
    ck_assert_double_gt(error_at(run, at, of, 1e-13), error_at(run, at, of, 1e-4));
    assert_same(run->n * run->n, with_own_steps(run, at, of), matrix_of(run, at, "exact"),
                _i % 2 ? 1e-6 : 1e-8);
}

TEST(takes_two_gradients_for_each_variable)
{
    tw_run *run = open_run("%s", network(SIGMOID, 2, 20, "l2: 0"));
    const tw_point *at = point_at(run, NULL);
    const double before = run->counts[TW_GRADIENTS];
    matrix_of(run, at, "finite-difference");
    ck_assert_double_eq(run->counts[TW_GRADIENTS] - before, 2 * run->n);
}

/* f = exp(u) cosh(v) + u v, with u = (x - origin) / unit, at the given u and at v = 0.5. */
TEST_EACH(its_steps_suit_any_unit_and_origin, 2 * 7)
{
    static const struct {
        double unit, origin, u;
    } cases[] = {{1e-9, 0, 1}, {1e9, 0, 1},   {1e-9, 0, 0},  {1e9, 0, 0},
                 {1, 1e6, 1},  {1, 0, 1e-17}, {1e-3, 1e3, 1}};
    const double unit = cases[_i / 2].unit, origin = cases[_i / 2].origin, u = cases[_i / 2].u;
    tw_run *run = open_run("problem: {use: formula, variables: {x: %.17g, v: 0.5}, "
                           "define: {u: (x - %g)/%g}, minimize: exp(u)*cosh(v) + u*v}",
                           origin + u * unit, origin, unit);
    const double *b = with_own_steps(run, point_at(run, NULL), kinds[_i % 2]);
    assert_near(b[0] * unit * unit, exp(u) * cosh(0.5), 1e-5, 0);
    assert_near(b[1] * unit, exp(u) * sinh(0.5) + 1, 1e-5, 0);
    assert_near(b[3], exp(u) * cosh(0.5), 1e-5, 0);
}

TEST_EACH(finds_a_cross_term_where_the_axes_show_no_curvature, 2)
{
    tw_run *run =
        open_run("problem: {use: formula, variables: {x: 0, y: 1e-20}, minimize: 1+sin(x)*sin(y)}");
    const double want[] = {0, 1, 1, 0};
    assert_same(4, with_own_steps(run, point_at(run, NULL), kinds[_i]), want, 1e-6);
}

/* An evaluation outside the bounds would fail the run. */
TEST_EACH(stays_inside_the_bounds_and_keeps_its_order, 2)
{
    tw_run *run = open_run("problem:\n"
                           "  use: formula\n"
                           "  variables: {x: {start: 1, min: 1}, y: {start: 2, min: 1.9, max: 2}}\n"
                           "  minimize: exp(x*y)");
    const tw_point *at = point_at(run, NULL);
    const double want[] = {4 * exp(2), 3 * exp(2), 3 * exp(2), exp(2)};
    assert_same(4, with_own_steps(run, at, kinds[_i]), want, 1e-5);
    assert_near(error_at(run, at, kinds[_i], 1e-2) / error_at(run, at, kinds[_i], 1e-3), 100, 0.1,
                0);
}

TEST_EACH(backs_off_where_the_objective_is_undefined, 2)
{
    tw_run *run =
        open_run("problem: {use: formula, variables: {x: 1.000001}, minimize: -log(x-1)}");
    assert_near(with_own_steps(run, point_at(run, NULL), kinds[_i])[0], 1e12, 1e-4, 0);
}

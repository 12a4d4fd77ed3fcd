/* What search.h promises, of every search. */
#include "support/harness.h"

static const char *const names[] = {"strong-wolfe", "backtracking"};

typedef struct {
    tw_run *run;
    tw_point *at, *next;
    tw_line line;
    tw_status status;
} searched;

/* Searches along -g from the problem's start. */
static searched search(const char *spec, tw_run *run, tw_line line)
{
    searched s = {run, point_at(run, NULL), tw_point_new(run), line, TW_OK};
    const tw_node *node;
    tw_instance instance;
    double *d = tw_vector(run);
    tw_scale(run->n, -1, s.at->g, d);
    s.line.direction = d;
    assert_ok(tw_parse(run->scope, spec, &node));
    assert_ok(tw_search_open(run, node, &instance));
    s.status = tw_search(&instance, run, s.at, &s.line, s.next);
    return s;
}

static tw_run *formula(const char *variables, const char *objective)
{
    return open_run("problem: {use: formula, variables: {%s}, minimize: '%s'}", variables,
                    objective);
}

TEST_EACH(the_conditions_hold_from_any_first_step, 2)
{
    for (int power = -24; power <= 40; power += 8) {
        tw_run *run = formula("x: 2", "cosh(x) + x^4");
        const searched s =
            search(names[_i], run, (tw_line){.step = pow(10, power), .curvature = 0.1});
        const double slope = -s.at->g[0] * s.at->g[0];
        assert_ok(s.status);
        assert_near(s.next->x[0], 2 - s.line.step * s.at->g[0], 1e-15, 1);
        assert_near(s.next->g[0], sinh(s.next->x[0]) + 4 * pow(s.next->x[0], 3), 1e-13, 1);
        ck_assert_double_le(s.next->f, s.at->f + 1e-4 * s.line.step * slope);
        if (_i == 0)
            ck_assert_double_le(fabs(s.next->g[0]), 0.1 * s.at->g[0]);
        ck_assert_double_le(run->counts[TW_VALUES], 30);
    }
}

TEST_EACH(a_change_of_units_changes_nothing, 2)
{
    const searched plain = search(names[_i], formula("x: 2", "x^4 - x"), (tw_line){.step = 3});
    const searched scaled = search(names[_i], formula("x: 2^41", "((x/2^40)^4 - x/2^40)/2^100"),
                                   (tw_line){.step = ldexp(3, 180)});
    assert_near(ldexp(scaled.next->x[0], -40), plain.next->x[0], 1e-13, 0);
}

TEST_EACH(it_backs_off_where_f_is_undefined, 2)
{
    const searched s = search(names[_i], formula("x: 1", "50*x - log(x)"), (tw_line){.step = 1e6});
    assert_ok(s.status);
    ck_assert_double_gt(s.next->x[0], 0);
    ck_assert_double_lt(s.next->f, 50);
}

TEST_EACH(slopes_guide_it_where_an_offset_hides_the_values, 2)
{
    const searched s = search(names[_i], formula("x: 0", "1e20 + (x - 1)^2"), (tw_line){.step = 2});
    assert_ok(s.status);
    assert_near(s.next->x[0], 1, 1e-12, 0);
}

TEST_EACH(it_follows_the_projected_path, 2)
{
    tw_run *run = formula("x: {start: 0, max: 0.1}, y: 0", "(x - 5)^2 + (y - 1)^2");
    const searched s = search(names[_i], run, (tw_line){.step = 0.5});
    assert_ok(s.status);
    ck_assert_double_eq(s.next->x[0], 0.1);
    assert_near(s.next->x[1], 1, 1e-15, 0);
}

TEST_EACH(it_strides_down_an_endless_slope_but_keeps_to_a_limit, 2)
{
    const searched free = search(names[_i], formula("x: 0", "x"), (tw_line){.step = 1});
    ck_assert_double_lt(free.next->f, -1e30);
    ck_assert_double_le(free.run->counts[TW_VALUES], 12);
    const searched held =
        search(names[_i], formula("x: 0", "x"), (tw_line){.step = 1, .longest = 7});
    ck_assert_double_eq(held.next->f, -7);
}

static tw_status only_noise(void *self, const tw_point *at, double *f, double *g)
{
    (void)at;
    *f = 1;
    g[0] = 1e-16 * tw_normal(self);
    return TW_OK;
}

TEST_EACH(it_stalls_promptly_at_the_noise_floor, 2)
{
    const tw_problem noise = {
        .size = sizeof noise, .self = test_random(1), .n = 1, .gradient = only_noise};
    tw_run *run = open_run_on(&noise);
    tw_point *at = point_at(run, NULL), *next = tw_point_new(run);
    const tw_node *node;
    tw_instance instance;
    tw_status status = TW_OK;
    assert_ok(tw_parse(run->scope, names[_i], &node));
    assert_ok(tw_search_open(run, node, &instance));
    while (status == TW_OK && run->counts[TW_VALUES] < 500) {
        const double d = -at->g[0];
        status = tw_search(&instance, run, at, &(tw_line){.direction = &d, .step = 1}, next);
        tw_point_copy(run, at, next);
    }
    ck_assert_int_eq(status, TW_STALLED);
}

TEST_EACH(cancellation_inside_f_costs_no_accuracy, 2)
{
    const json_t *run =
        run_one("problem: {use: formula, variables: {x: 0, y: 0},\n"
                "  minimize: (x + 1e3)^2 - 2002*x - 1e6 + 2 + 30*(y - 2)^2 + (x*y - 2)^4}\n"
                "optimizer: {use: gd, search: %s}",
                names[_i]);
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.x"), 1, 1e-7, 0);
}

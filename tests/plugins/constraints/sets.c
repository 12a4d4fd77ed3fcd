#include "support/harness.h"

#include <float.h>

enum { N = 9 };

static const tw_constraints *set_of(const char *spec)
{
    return open_run("problem: {use: formula, variables: {x: {size: %d, start: 0.1}},\n"
                    "          minimize: 'x[1]', constraints: [%s]}",
                    N, spec)
        ->problem->constraints;
}

/* p is the nearest point of a convex set to x exactly when (x - p)'(q - p) <= 0 for every q in it.
 */
TEST_EACH(a_projection_is_the_nearest_feasible_point, 3)
{
    const char *const specs[] = {"{use: ball, radius: 2}", "{use: ball, center: -3}",
                                 "{use: simplex, total: 5}"};
    const tw_constraints *set = set_of(specs[_i]);
    tw_random *random = test_random(7);
    double x[N], p[N], q[N], c;
    for (int trial = 0; trial < 400; trial++) {
        const double scale = pow(10, trial % 25 - 4);
        for (size_t i = 0; i < N; i++) {
            p[i] = x[i] = scale * tw_normal(random);
            q[i] = 2 * tw_normal(random);
        }
        assert_ok(set->project(set->self, p));
        assert_ok(set->project(set->self, q));
        assert_ok(set->values(set->self, p, &c));
        ck_assert_double_le(_i < 2 ? c : fabs(c), _i < 2 ? 0 : 20 * DBL_EPSILON);
        tw_axpy(N, -1, p, x);
        tw_axpy(N, -1, p, q);
        ck_assert_double_le(tw_dot(N, x, q), 1e-13 * tw_norm(N, x));
    }
}

/* With A'A = diag(1, 4) and A'b = (1.8, 4.8), x = (A'A + 2 l I)^-1 A'b has length 1 at l = 1. */
TEST_EACH(least_squares_in_a_ball_has_the_ridge_form, 4)
{
    const double l = _i % 2 ? 0 : 1;
    write_text("a.csv", "p,q,b\n1,0,1.8\n0,2,2.4\n0,0,1\n");
    const json_t *run = run_one("problem: {use: least-squares, data: a.csv,\n"
                                "          constraints: [{use: ball, radius: %d}]}\noptimizer: %s",
                                _i % 2 ? 3 : 1, _i < 2 ? "projected-gd" : "lagrangian");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.p"), 1.8 / (1 + 2 * l), 1e-7, 0);
    assert_near(number_at(run, "variables.q"), 4.8 / (4 + 2 * l), 1e-7, 0);
    assert_near(number_at(run, "multipliers.0"), l, 1e-6, 1);
}

#define PLANE                                                                                      \
    "problem: {use: formula, variables: {x: 0, y: 0}, minimize: x - y, constraints: [%s]}\n"

TEST(a_box_takes_a_number_or_a_list)
{
    const json_t *run = run_one(PLANE "optimizer: lbfgs", "{use: box, min: [-2, -inf], max: 3}");
    ck_assert_double_eq(number_at(run, "variables.x"), -2);
    ck_assert_double_eq(number_at(run, "variables.y"), 3);
}

TEST_EACH(a_bad_set_is_refused_with_its_cause, 5)
{
    const char *const cases[][2] = {
        {"box", "needs `min`, `max` or both"},
        {"{use: box, min: [1, 2, 3]}", "3 numbers for 2 variables"},
        {"{use: box, min: [0, 2], max: 1}", "of variable 2"},
        {"{use: ball, center: inf}", "finite"},
        {"{use: simplex, total: 0}", "total"},
    };
    assert_contains(refusal(PLANE, cases[_i][0]), cases[_i][1]);
}

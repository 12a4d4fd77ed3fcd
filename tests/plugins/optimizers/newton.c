#include "support/harness.h"

static const char *const methods[] = {"newton", "newton-cg", "trust-region",
                                      "{use: trust-region, solver: krylov}"};

static json_t *minimize(const char *method, const char *variables, const char *formula)
{
    return run_one("{problem: {use: formula, variables: {%s}, minimize: '%s'}, optimizer: %s}",
                   variables, formula, method);
}

static json_t *converge(const char *method, const char *variables, const char *formula)
{
    json_t *run = minimize(method, variables, formula);
    ck_assert_msg(strcmp(text_at(run, "status"), "converged") == 0, "%s on %s: %s", method, formula,
                  text_at(run, "message"));
    return run;
}

/* On x - log x, Newton's step is x <- 2x - x^2, which squares the error 1 - x. */
TEST_EACH(the_error_is_squared_at_each_step, 2)
{
    for (int steps = 1; steps <= 5; steps++) {
        json_t *run = run_one("{problem: {use: formula, variables: {x: 0.5}, minimize: x - log(x)},"
                              " optimizer: {use: newton, safeguard: %s}, stop: {iterations: %d}}",
                              _i ? "true" : "false", steps);
        assert_near(1 - number_at(run, "variables.x"), pow(0.5, 1 << steps), 1e-5, 0);
    }
}

TEST(the_textbook_step_heads_for_a_maximum)
{
    json_t *run = minimize("{use: newton, safeguard: false}", "x: 0.1", "x^4 - 2*x^2");
    assert_near(number_at(run, "variables.x"), 0, 1e-8, 1);
    assert_status(run, "stalled");
}

TEST_EACH(saddles_and_maxima_are_left, TW_COUNT(methods))
{
    static const char *const starts[] = {"x: 0, y: 0", "x: 1, y: 0", "x: 0, y: 0.1"};
    for (size_t k = 0; k < TW_COUNT(starts); k++) {
        json_t *run = converge(methods[_i], starts[k], "cosh(x) + y^4 - 2*y^2");
        assert_near(fabs(number_at(run, "variables.y")), 1, 1e-7, 0);
    }
    json_t *run = converge(methods[_i], "x: 0, y: 0", "x*y + x^4 + y^4");
    assert_near(number_at(run, "objective"), -0.125, 1e-12, 0);
}

TEST_EACH(a_singular_hessian_is_no_obstacle, TW_COUNT(methods))
{
    json_t *run = converge(methods[_i], "x: 0, y: 0, z: 1", "(x + y - 2)^2 + 0*z");
    assert_near(number_at(run, "variables.x"), 1, 1e-7, 0);
    assert_near(number_at(run, "variables.y"), 1, 1e-7, 0);
    assert_near(number_at(run, "variables.z"), 1, 1e-7, 0);
}

TEST_EACH(slopes_lead_where_a_constant_hides_the_values, TW_COUNT(methods))
{
    json_t *run = converge(methods[_i], "x: -1.2, y: 1", "1e20 + (1 - x)^2 + 100*(y - x^2)^2");
    assert_near(number_at(run, "variables.x"), 1, 1e-7, 0);
}

TEST_EACH(steps_back_off_from_the_undefined, TW_COUNT(methods))
{
    assert_near(number_at(converge(methods[_i], "x: 1", "50*x - log(x)"), "variables.x"), 0.02,
                1e-8, 0);
}

TEST_EACH(an_unbounded_objective_takes_few_strides, TW_COUNT(methods))
{
    json_t *run = minimize(methods[_i], "x: 0, y: 1", "x + y^2");
    ck_assert_str_eq(text_at(run, "status"), "unbounded");
    ck_assert_double_lt(number_at(run, "iterations"), 60);
}

TEST_EACH(an_unreachable_tolerance_ends_promptly, TW_COUNT(methods))
{
    json_t *run = run_one("{problem: {use: formula, variables: {x: 1, y: 2}, minimize: "
                          "'exp(x + y/3) + exp(x/7 - y) + exp(-0.3*x - 0.1)'}, optimizer: %s, "
                          "stop: {gradient: 1e-300}}",
                          methods[_i]);
    ck_assert_double_lt(number_at(run, "gradient_norm"), 1e-14);
    ck_assert_double_lt(number_at(run, "iterations"), 25);
}

/* Powers of two change no rounding, so the paths must agree. */
TEST_EACH(the_path_does_not_depend_on_units, 2)
{
    const char *pipeline = "{problem: {use: formula, variables: {u: %.17g, v: %.17g}, "
                           "define: {x: u*2^(%d), y: v/2^(%d)}, "
                           "minimize: '4^(%d)*((1 - x)^2 + 100*(y - x^2)^2)'}, "
                           "optimizer: %s, stop: {iterations: 6}}";
    const char *method = _i ? "newton" : "trust-region";
    json_t *plain = run_one(pipeline, -0.5, 2.0, 0, 0, 0, method);
    json_t *scaled = run_one(pipeline, ldexp(-0.5, -30), ldexp(2, 20), 30, 20, -25, method);
    assert_near(ldexp(number_at(scaled, "variables.u"), 30), number_at(plain, "variables.u"), 1e-9,
                0);
}

/* The Hessian is tridiagonal (-1, 3, -1), and the right-hand side makes z = 1 the solution. */
TEST(conjugate_gradients_need_n_products_and_no_matrix)
{
    json_t *run = run_one("{problem: {use: formula, variables: {z: {size: 12, start: 'sin(i)'}}, "
                          "minimize: 'sum(1.5*(z[i] - 1)^2 for i in 1..12) - "
                          "sum((z[i] - 1)*(z[i+1] - 1) for i in 1..11)'}, "
                          "optimizer: newton-cg, stop: {iterations: 1}}");
    ck_assert_double_le(number_at(run, "evaluations.hessian_vector"), 12);
    ck_assert_double_eq(number_at(run, "evaluations.hessian"), 0);
    ck_assert_double_lt(number_at(run, "objective"), 1e-20);
}

TEST(a_preconditioner_saves_products)
{
    const char *pipeline = "{problem: {use: formula, variables: {z: {size: 200, start: 1}}, "
                           "minimize: 'sum(i^2*z[i]^2 for i in 1..200)'}, optimizer: %s, "
                           "stop: {objective: 1e-12}}";
    json_t *plain = run_one(pipeline, "newton-cg");
    json_t *helped = run_one(pipeline, "{use: newton-cg, preconditioner: diagonal}");
    ck_assert_double_gt(number_at(plain, "evaluations.hessian_vector"), 100);
    ck_assert_double_le(number_at(helped, "evaluations.hessian_vector"), 2);
    ck_assert_double_le(number_at(helped, "objective"), 1e-12);
}

TEST(an_estimator_that_solves_needs_no_matrix)
{
    json_t *run = converge("{use: newton, hessian: diagonal}", "z: {size: 100000, start: 0.3}",
                           "sum(z[i]^4 - 2*z[i]^2 for i in 1..100000)");
    assert_near(number_at(run, "objective"), -100000, 1e-10, 0);
}

TEST(a_matrix_beyond_memory_is_refused)
{
    assert_contains(refusal("{problem: {use: formula, variables: {z: {size: 400000}}, minimize: "
                            "'sum(z[i]^2 for i in 1..400000)'}, optimizer: newton}"),
                    "newton-cg");
}

TEST_EACH(other_estimators_reach_the_same_fit, 3)
{
    static const char *const estimators[] = {"outer-product", "finite-difference",
                                             "sequential-inverse"};
    write_text("d.csv", "t,y\n0,3\n1,1.5\n2,0.75\n3,0.375\n");
    for (size_t k = 0; k < 3; k++) {
        json_t *run = run_one("{problem: {use: fit, data: d.csv, variables: {a: 1, k: 0.1}, "
                              "model: y = a*exp(-k*t)}, optimizer: {use: %s, hessian: %s}}",
                              methods[k], estimators[_i]);
        assert_near(number_at(run, "variables.k"), log(2), 1e-7, 0);
    }
}

/* Without a penalty, a shift of all softmax's logits changes nothing. With a one-hot input, the
 * least loss is the entropy of the classes within each group. */
TEST_EACH(rounding_drives_no_step_along_a_null_space, TW_COUNT(methods))
{
    write_text("d.csv", "x,y\n0,0\n0,0\n0,1\n0,2\n1,0\n1,1\n1,1\n1,1\n1,2\n1,2\n");
    json_t *run = run_one("{problem: {use: network, data: d.csv, layers: [{use: dense, units: 3}], "
                          "loss: softmax}, optimizer: %s, stop: {gradient: 1e-300}}",
                          methods[_i]);
    assert_near(number_at(run, "objective"), (9 * log(2) + log(6) + 2 * log(3)) / 10, 1e-13, 0);
}

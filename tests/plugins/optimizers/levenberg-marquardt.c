#include "support/harness.h"

static void write_curve(double (*model)(double), size_t rows, double first, double gap)
{
    FILE *file = fopen("d.csv", "w");
    ck_assert_ptr_nonnull(file);
    fputs("t,y\n", file);
    for (size_t i = 0; i < rows; i++)
        fprintf(file, "%.17g,%.17g\n", first + i * gap, model(first + i * gap));
    fclose(file);
}

static json_t *fit(const char *variables, const char *model, const char *options)
{
    json_t *run = run_one("{problem: {use: fit, data: d.csv, variables: {%s}, model: '%s'}, "
                          "optimizer: {use: levenberg-marquardt, %s}}",
                          variables, model, options);
    assert_status(run, "converged");
    return run;
}

static double saturation(double t)
{
    return 200 * (1 - exp(-0.5 * t));
}

static double thermistor(double t)
{
    return 0.0056 * exp(6180 / (t + 345));
}

TEST(a_rate_does_not_leap_to_where_it_has_no_effect)
{
    write_curve(saturation, 8, 1, 1);
    json_t *run = fit("a: 1, k: 1", "y = a*(1 - exp(-k*t))", "");
    assert_near(number_at(run, "variables.a"), 200, 1e-9, 0);
    assert_near(number_at(run, "variables.k"), 0.5, 1e-9, 0);
}

TEST(acceleration_shortens_a_curved_valley)
{
    write_curve(thermistor, 16, 50, 5);
    const char *start = "a: 0.02, b: 4000, c: 250", *model = "y = a*exp(b/(t + c))";
    json_t *bent = fit(start, model, ""), *plain = fit(start, model, "acceleration: false");
    assert_near(number_at(bent, "variables.b"), 6180, 1e-8, 0);
    assert_near(number_at(plain, "variables.b"), 6180, 1e-8, 0);
    ck_assert_double_lt(number_at(bent, "iterations"), number_at(plain, "iterations") / 2);
}

TEST(a_good_start_costs_one_pass_a_step)
{
    write_curve(saturation, 8, 1, 1);
    json_t *run = fit("a: 190, k: 0.55", "y = a*(1 - exp(-k*t))", "");
    ck_assert_double_le(number_at(run, "iterations"), 6);
    ck_assert_double_le(number_at(run, "evaluations.value"), number_at(run, "iterations") + 2);
    ck_assert_double_eq(number_at(run, "evaluations.hessian_vector"), 0);
}

TEST(dependent_variables_share_the_step)
{
    write_curve(saturation, 8, 1, 1);
    json_t *run = fit("a: 1, b: 1, k: 1", "y = (a + b)*(1 - exp(-k*t))", "");
    assert_near(number_at(run, "variables.a"), 100, 1e-6, 0);
    assert_near(number_at(run, "variables.b"), 100, 1e-6, 0);
}

/* With k at its bound the fit is linear in a. */
TEST(a_bound_is_met_exactly)
{
    write_curve(saturation, 8, 1, 1);
    json_t *run = fit("a: 1, k: {start: 0.03, max: 0.3}", "y = a*(1 - exp(-k*t))", "");
    double uy = 0, uu = 0;
    for (int t = 1; t <= 8; t++) {
        uy += -expm1(-0.3 * t) * saturation(t);
        uu += expm1(-0.3 * t) * expm1(-0.3 * t);
    }
    ck_assert_double_eq(number_at(run, "variables.k"), 0.3);
    assert_near(number_at(run, "variables.a"), uy / uu, 1e-9, 0);
}

enum { ROWS = 14, COLUMNS = 9 };

/* A is stored by columns, and b after it. */
static tw_status linear(void *self, const tw_point *at, double *r, double *jacobian)
{
    const double *a = self;
    tw_scale(ROWS, -1, a + ROWS * COLUMNS, r);
    for (size_t j = 0; j < COLUMNS; j++)
        tw_axpy(ROWS, at->x[j], a + j * ROWS, r);
    if (jacobian)
        tw_copy(ROWS * COLUMNS, a, jacobian);
    return TW_OK;
}

TEST_EACH(random_boxes_end_at_their_kkt_points, 12)
{
    tw_random *random = test_random(_i);
    double a[ROWS * (COLUMNS + 1)], lower[COLUMNS], upper[COLUMNS], r[ROWS];
    for (size_t k = 0; k < TW_COUNT(a); k++) /* neighbouring columns are alike */
        a[k] = tw_normal(random) + (k >= ROWS && _i % 2 ? 2 * a[k - ROWS] / 2.1 : 0);
    for (size_t j = 0; j < COLUMNS; j++) {
        lower[j] = j % 3 ? 0 : -0.3 * tw_uniform(random);
        upper[j] = j % 2 ? INFINITY : 0.3 * tw_uniform(random);
    }
    const tw_problem problem = {.size = sizeof problem,
                                .self = a,
                                .n = COLUMNS,
                                .lower = lower,
                                .upper = upper,
                                .residual_count = ROWS,
                                .residuals = linear};
    const tw_result *result = solve(&problem, "optimizer: levenberg-marquardt");
    ck_assert_str_eq(result->status, "converged");
    linear(a, &(tw_point){.x = (double *)result->x}, r, NULL);
    for (size_t j = 0; j < COLUMNS; j++) {
        const double x = result->x[j], g = tw_dot(ROWS, a + j * ROWS, r);
        assert_near(fmin(fmax(x - g, lower[j]), upper[j]), x, 1e-9, 1);
    }
}

static tw_status valley(void *self, const tw_point *at, double *r, double *jacobian)
{
    (void)self;
    r[0] = 1 - at->x[0];
    r[1] = 1000 * (at->x[1] - at->x[0] * at->x[0]);
    if (jacobian)
        tw_copy(4, (double[]){-1, -2000 * at->x[0], 0, 1000}, jacobian);
    return TW_OK;
}

TEST(differences_stand_in_for_second_derivatives)
{
    const tw_problem problem = {.size = sizeof problem,
                                .n = 2,
                                .start = (double[]){-1.2, 1},
                                .residual_count = 2,
                                .residuals = valley};
    const size_t plain =
        solve(&problem, "optimizer: {use: levenberg-marquardt, acceleration: false}")->iterations;
    const tw_result *result = solve(&problem, "optimizer: levenberg-marquardt");
    assert_near(result->x[0], 1, 1e-9, 0);
    ck_assert_uint_lt(result->iterations, plain / 2);
}

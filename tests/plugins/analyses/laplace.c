#include "../hessians/models.h"
#include <talweg/kit/dense.h>

/* y = 1.1 + 1.1 t leaves RSS = 2.7; the mean of t is 1.5, and its sum of squares about that is 5.
 */
#define LINE "t,y\n0,1\n1,3\n2,2\n3,5\n"
#define LAPLACE "analyses: [laplace]\n"

TEST_EACH(a_straight_line_has_the_textbook_errors, 2)
{
    write_text("d.csv", LINE);
    const json_t *run =
        run_one(_i ? "problem: {use: fit, data: d.csv, variables: {m: 0, c: 0}, model: y = m*t + "
                     "c}\n" LAPLACE
                   : "problem: {use: network, data: d.csv, layers: [{use: dense, units: 1}], "
                     "loss: squared, l2: 0}\n" LAPLACE);
    const double s = sqrt(2.7 / 2), *errors = array_at(run, "analyses.0.errors", 2);
    assert_near(number_at(run, "analyses.0.noise"), s, 1e-9, 0);
    assert_near(errors[0], s / sqrt(5), 1e-9, 0);
    assert_near(errors[1], s * sqrt(1 / 4.0 + 1.5 * 1.5 / 5), 1e-9, 0);
    const double *bars = array_at(run, "analyses.0.train.errors", 4);
    for (size_t t = 0; t < 4; t++)
        assert_near(bars[t], s * sqrt(1 / 4.0 + pow(t - 1.5, 2) / 5), 1e-9, 0);
}

/* The model is linear and Gaussian, so the approximation is exact: compare it with the integral. */
TEST(the_evidence_is_the_integral_of_likelihood_times_prior)
{
    const double y[] = {1, 3, 2, 5}, precision = 4 * 0.5 / (0.8 * 0.8), step = 0.05;
    write_text("d.csv", LINE);
    const json_t *run = run_one("problem: {use: network, data: d.csv, loss: squared, l2: 0.5, "
                                "layers: [{use: dense, units: 1}]}\n"
                                "analyses: [{use: laplace, noise: 0.8}]");
    double integral = 0;
    for (int k = 0; k < 400 * 400; k++) {
        const double w = (k % 400 - 200) * step, b = (floor(k / 400.0) - 200) * step;
        double density = sqrt(precision / (2 * M_PI)) * exp(-precision * w * w / 2);
        for (int t = 0; t < 4; t++)
            density *= exp(-pow((y[t] - w * t - b) / 0.8, 2) / 2) / (0.8 * sqrt(2 * M_PI));
        integral += density * step * step;
    }
    assert_near(number_at(run, "analyses.0.log_evidence"), log(integral), 1e-9, 0);
    assert_near(number_at(run, "analyses.0.effective_parameters"), 1 + 1.25 / 1.75, 1e-9, 0);
}

/* Two groups, with 1 of 4 and 4 of 6 in the second class: a log odds has the variance 1/a + 1/b. */
TEST_EACH(a_classifier_has_woolfs_errors_on_its_log_odds, 2)
{
    write_text("d.csv", "t,y\n0,0\n0,0\n0,0\n0,1\n1,0\n1,0\n1,1\n1,1\n1,1\n1,1\n");
    const json_t *run = run_one("problem: {use: network, data: d.csv, loss: %s, l2: 0, "
                                "layers: [{use: dense, units: %d}]}\n" LAPLACE,
                                _i ? "softmax" : "sigmoid", _i + 1);
    /* Softmax's two centred logits each carry half of it. */
    const double *bars = array_at(run, "analyses.0.train.errors", 10 * (_i + 1));
    assert_near(bars[0] * (_i + 1), sqrt(1 / 3.0 + 1), 1e-6, 0);
    assert_near(bars[9 * (_i + 1)] * (_i + 1), sqrt(1 / 2.0 + 1 / 4.0), 1e-6, 0);
    ck_assert_double_eq(number_at(run, "analyses.0.flat_directions"), 2 * _i);
}

TEST(a_formula_is_a_negative_log_density_in_any_units)
{
    const json_t *run = run_one("problem: {use: formula, variables: {x: 0, y: 0}, "
                                "minimize: (x/1e-9)^2/2 + (y/1e8)^2/2 + 3}\n" LAPLACE);
    assert_near(number_at(run, "analyses.0.standard_errors.x"), 1e-9, 1e-12, 0);
    assert_near(number_at(run, "analyses.0.standard_errors.y"), 1e8, 1e-12, 0);
    assert_near(number_at(run, "analyses.0.log_evidence"), log(2 * M_PI * 0.1) - 3, 1e-12, 0);
}

TEST(what_moves_along_a_flat_direction_has_no_error_bar)
{
    const json_t *run = run_one("problem: {use: formula, variables: {a: 0, b: 0, c: 0}, "
                                "minimize: (3*a + 4*b)^2/2 + 2*c^2}\n" LAPLACE);
    ck_assert(isnan(number_at(run, "analyses.0.standard_errors.a")));
    ck_assert(isnan(number_at(run, "analyses.0.standard_errors.b")));
    assert_near(number_at(run, "analyses.0.standard_errors.c"), 0.5, 1e-12, 0);
    assert_near(number_at(run, "analyses.0.log_evidence"), log(2 * M_PI / sqrt(25 * 4)), 1e-12, 0);
    assert_contains(summary_of(run), "1 of 3 directions have no curvature");
}

TEST(a_saddle_has_no_error_bars)
{
    const json_t *run = run_one("problem: {use: formula, variables: {x: 0, y: 0}, "
                                "minimize: x^2 - y^2}\nstop: {iterations: 0}\n" LAPLACE);
    ck_assert(isnan(number_at(run, "analyses.0.log_evidence")));
    assert_contains(summary_of(run), "no minimum");
}

TEST(a_point_short_of_the_minimum_is_flagged)
{
    const json_t *run = run_one("problem: {use: formula, variables: {x: 6}, minimize: (x/2)^2/2}\n"
                                "stop: {iterations: 0}\n" LAPLACE);
    assert_contains(summary_of(run), "still 3 standard deviations away");
}

TEST(a_variable_on_a_bound_is_held_there)
{
    const json_t *run = run_one("problem: {use: formula, variables: {x: {start: 2, min: 1}, y: 0}, "
                                "minimize: x^2 + 2*(y - x)^2}\n" LAPLACE);
    ck_assert(isnan(number_at(run, "analyses.0.standard_errors.x")));
    assert_near(number_at(run, "analyses.0.standard_errors.y"), 0.5, 1e-12, 0);
    assert_contains(summary_of(run), "on a bound");
}

/* 2n^2 + 6n + 1 passes 2^31 - 1 at n = 32767. */
TEST(a_matrix_whose_workspace_lapack_cannot_count_is_refused)
{
    assert_contains(refusal("problem: {use: formula, variables: {z: {size: 32767}}, "
                            "minimize: 'sum(z[i]^2 for i in 1..32767)'}\n" LAPLACE),
                    "at most 32766 rows");
    ck_assert_int_eq(tw_eigen_decompose(test_scope(), 32767, NULL, true, NULL), TW_UNFIT);
}

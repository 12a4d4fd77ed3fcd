#include "support/cases.h"

#include <stdlib.h>

static double evaluations(const json_t *run)
{
    return number_at(run, "evaluations.value") + number_at(run, "evaluations.gradient") +
           number_at(run, "evaluations.hessian") + number_at(run, "evaluations.hessian_vector");
}

TEST(monitoring_is_not_counted)
{
    const json_t *run =
        run_one("problem: " BOWL "\noptimizer: {use: gd, step: 0.1}\nstop: {iterations: 7}");
    ck_assert_str_eq(text_at(run, "status"), "limit");
    ck_assert(json_is_true(json_at(run, "succeeded")));
    ck_assert(number_at(run, "iterations") == 7);
    ck_assert(number_at(run, "evaluations.gradient") == 8 && evaluations(run) == 16);
    assert_near(number_at(run, "objective"), pow(0.8, 14) + 8 * pow(0.6, 14), 1e-14, 0);
}

static const char *const methods[] = {
    "gd",           "lbfgs",
    "newton",       "newton-cg",
    "trust-region", "auto",
    "kkt",          "{use: stages, of: [{use: adam, stop: {iterations: 2}}, cg]}"};

TEST_EACH(no_method_overruns_its_evaluations, TW_COUNT(methods))
{
    for (int budget = 0; budget < 24; budget++) {
        const json_t *run = run_one("problem: " VALLEY "\noptimizer: %s\nstop: {evaluations: %d}",
                                    methods[_i], budget);
        const double x = number_at(run, "variables.x"), y = number_at(run, "variables.y");
        ck_assert_str_eq(text_at(run, "status"), "limit");
        ck_assert(evaluations(run) <= budget && evaluations(run) >= budget - 1);
        assert_near(number_at(run, "objective"), pow(1 - x, 2) + 100 * pow(y - x * x, 2), 1e-13, 0);
    }
}

TEST(no_iterations_report_the_start_even_at_the_minimum)
{
    const json_t *run = run_one(
        "problem: {use: formula, variables: {x: 1}, minimize: (x - 1)^2}\nstop: {iterations: 0}");
    ck_assert_str_eq(text_at(run, "status"), "limit");
    ck_assert(json_is_true(json_at(run, "succeeded")));
}

TEST(a_goal_converges_only_if_the_verdict_agrees)
{
    const json_t *run = run_one("problem: " VALLEY "\noptimizer: bfgs\nstop: {objective: 0.1}");
    ck_assert_str_eq(text_at(run, "status"), "limit");
    ck_assert(number_at(run, "objective") <= 0.1 && json_is_true(json_at(run, "succeeded")));
    run = run_one("problem: " VALLEY "\noptimizer: bfgs\nstop: {gradient: 1e-6}");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    ck_assert(number_at(run, "gradient_norm") <= 1e-6);
    run = run_one("problem: {use: formula, variables: {x: 0}, minimize: 1e-12*(x - 1)^2}\nstop: "
                  "{gradient: 1e-6}");
    ck_assert_str_eq(text_at(run, "status"), "limit");
}

TEST(a_default_limit_is_no_success)
{
    const json_t *run = run_one("problem: " VALLEY "\noptimizer: {use: gd, step: 1e-7}");
    assert_contains(text_at(run, "message"), "default limit");
    ck_assert(json_is_false(json_at(run, "succeeded")));
    size_t lines = 0;
    for (const char *c = read_text(result_path(text_at(run, "trace"))); *c; c++)
        lines += *c == '\n';
    ck_assert_uint_lt(lines, 400); /* 100 + log(1000) / log(1.03) = 334 */
}

TEST(divergence_keeps_the_last_good_point)
{
    const json_t *run = run_one("problem: " VALLEY "\noptimizer: {use: gd, step: 1}");
    ck_assert_str_eq(text_at(run, "status"), "failed");
    ck_assert(isfinite(number_at(run, "objective")));
}

TEST(a_claim_of_convergence_is_checked)
{
    const json_t *run = run_one("problem: " BOWL "\noptimizer: {use: '" FAULTY "', fault: lie}");
    ck_assert_str_eq(text_at(run, "status"), "stalled");
    assert_near(number_at(run, "objective"), pow(0.8, 8) + 8 * pow(0.6, 8), 1e-14, 0);
}

TEST(nothing_is_evaluated_outside_the_bounds)
{
    const json_t *run =
        run_one("problem: {use: formula, variables: {x: {start: 0, max: 5}}, minimize: (x - 1)^2}\n"
                "optimizer: {use: '" FAULTY "', fault: wander}");
    ck_assert_str_eq(text_at(run, "status"), "failed");
    assert_contains(text_at(run, "message"), "left the bounds: it asked for x = 1000");
}

TEST(an_unfit_optimizer_is_skipped_beside_others)
{
    const json_t *all =
        run_all("problem: {use: formula, variables: {x: 0}, minimize: x^2, subject_to: [x >= 1]}\n"
                "optimizers: [adam, kkt]");
    ck_assert_str_eq(text_at(all, "runs.0.status"), "skipped");
    ck_assert(json_is_true(json_at(all, "runs.0.succeeded")));
    assert_near(number_at(all, "runs.1.multipliers.0"), 2, 1e-9, 0);
}

/* On f = x the steps add up to the sum of the schedule. */
static const struct {
    const char *schedule;
    double sum;
} schedules[] = {
    {"linear", 1 + 0.75 + 0.5 + 0.25},           {"cosine", 2.5},
    {"{use: step, every: 2, factor: 0.1}", 2.2}, {"{use: exponential, every: 1}", 1.875},
    {"{warmup: 3}", 0.25 + 0.5 + 0.75 + 1},
};

TEST_EACH(a_schedule_scales_any_optimizers_step, TW_COUNT(schedules))
{
    const json_t *run =
        run_one("problem: {use: formula, variables: {x: 0}, minimize: x}\nstop: {iterations: 4}\n"
                "optimizer: {use: '" FAULTY "', step: 2, schedule: %s}",
                schedules[_i].schedule);
    assert_near(number_at(run, "variables.x"), -2 * schedules[_i].sum, 1e-14, 0);
}

enum { ROWS = 10, MOST_SEEN = 400 };

typedef struct visits {
    size_t rows[MOST_SEEN], count;
} visits;

/* The mean of (x - row)^2 / 2. */
static tw_status mean_of_rows(void *self, const tw_point *at, double *f, double *g)
{
    visits *seen = self;
    *f = *g = 0;
    for (size_t k = 0; k < at->batch.count; k++) {
        const size_t row = at->batch.rows ? at->batch.rows[k] : k;
        if (at->batch.rows && seen->count < MOST_SEEN)
            seen->rows[seen->count++] = row;
        *f += pow(at->x[0] - (double)row, 2) / 2 / (double)at->batch.count;
        *g += (at->x[0] - (double)row) / (double)at->batch.count;
    }
    return TW_OK;
}

static const tw_result *visit(visits *seen, const char *settings)
{
    const tw_problem p = {
        .size = sizeof p, .self = seen, .n = 1, .rows = ROWS, .gradient = mean_of_rows};
    return solve(&p, "%s", settings);
}

TEST(every_method_gets_the_same_batches)
{
    visits gd = {0}, adam = {0}, reseeded = {0};
    const tw_result *result =
        visit(&gd, "{optimizer: {use: gd, step: 0.1, batch: 4}, stop: {epochs: 3}}");
    visit(&adam, "{optimizer: {use: adam, batch: 4}, stop: {epochs: 3}}");
    visit(&reseeded, "{optimizer: {use: adam, batch: 4}, stop: {epochs: 3}, seed: 1}");
    ck_assert_uint_eq(result->iterations, 9);
    ck_assert_mem_eq(gd.rows, adam.rows, sizeof gd.rows);
    ck_assert_mem_ne(gd.rows, reseeded.rows, sizeof gd.rows);
    for (size_t epoch = 0; epoch < 3; epoch++) {
        unsigned taken = 0;
        for (size_t k = 0; k < ROWS; k++)
            taken |= 1U << gd.rows[epoch * ROWS + k];
        ck_assert_uint_eq(taken, (1U << ROWS) - 1);
    }
    assert_near(result->objective, (pow(result->x[0] - 4.5, 2) + 8.25) / 2, 1e-14, 0);
}

TEST(a_minibatch_run_ends_after_a_hundred_epochs)
{
    visits seen = {0};
    const tw_result *result = visit(&seen, "{optimizer: {use: adam, batch: 5}, analyses: hessian}");
    ck_assert_uint_eq(result->iterations, 200);
    ck_assert_str_eq(result->status, "limit");
    ck_assert(json_is_true(json_at(parsed(result->json), "succeeded")));
}

TEST(scatter_moves_the_start_alike_for_all_methods)
{
    const json_t *all =
        run_all("problem: " VALLEY
                "\noptimizers: [gd, cg]\nrepeats: 2\nscatter: 0.1\nstop: {iterations: 0}");
    const double first = number_at(all, "runs.0.variables.x");
    ck_assert(first == number_at(all, "runs.2.variables.x") &&
              first != number_at(all, "runs.1.variables.x"));
    assert_near(first, -1.2, 0.1, 0);
    ck_assert(json_is_false(json_at(all, "runs.0.deterministic")));
}

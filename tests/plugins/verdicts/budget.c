/* What the verdict and the monitoring may cost, and what a coarse function may claim. */
#include "support/harness.h"

#include <unistd.h>

enum { VARIABLES = 40 };

typedef struct counted {
    size_t calls;
    unsigned microseconds; /* that a call takes */
} counted;

/* The minimum is 0, where every variable is 1. */
static tw_status chain(void *self, const tw_point *at, double *f)
{
    counted *c = self;
    c->calls++;
    if (c->microseconds)
        usleep(c->microseconds);
    *f = pow(at->x[0] - 1, 2);
    for (size_t i = 1; i < VARIABLES; i++)
        *f += 10 * pow(at->x[i] - at->x[i - 1] * at->x[i - 1], 2);
    return TW_OK;
}

static const char *const optimizers[] = {"auto", "lbfgs", "newton", "gsl"};

TEST_EACH(a_callback_is_called_within_its_budget, TW_COUNT(optimizers))
{
    for (size_t budget = 100; budget <= 2500; budget *= 5) {
        counted c = {0};
        const tw_problem p = {.size = sizeof p, .n = VARIABLES, .self = &c, .value = chain};
        const tw_result *r =
            solve(&p, "{optimizer: %s, stop: {evaluations: %zu}}", optimizers[_i], budget);
        ck_assert_uint_le(c.calls, budget);
        ck_assert_uint_gt(c.calls, 0);
        ck_assert_int_eq(r->stop, TW_STOP_LIMIT);
    }
}

/* A call takes at least 2 ms, so 2 * 0.1 s + 1 s allows 600; one Hessian would take over 1,600. */
TEST(the_verdict_ends_with_the_time)
{
    counted c = {.microseconds = 2000};
    const tw_problem p = {.size = sizeof p, .n = VARIABLES, .self = &c, .value = chain};
    const tw_result *r = solve(&p, "{optimizer: lbfgs, stop: {seconds: 0.1}}");
    ck_assert_int_eq(r->stop, TW_STOP_LIMIT);
    ck_assert_uint_le(c.calls, 600);
}

TEST(the_verdicts_calls_are_counted_apart)
{
    const char *pipeline = "problem: {use: formula, variables: {x: 0}, minimize: (x - 3)^2}\n"
                           "optimizer: newton";
    const json_t *ended = run_one("%s", pipeline);
    assert_status(ended, "converged");
    ck_assert_double_le(number_at(ended, "evaluations.value"), 3); /* one step solves it */
    ck_assert_double_gt(number_at(ended, "evaluations.verdict"), 3);
}

/* Columns in units from 1e-2 to 1e2, and too many of them for the Hessian's entries. */
TEST(a_regressions_verdict_costs_no_more_than_twice_its_run)
{
    enum { ROWS = 1500, COLUMNS = 600, FILLED = 20 };
    tw_random *random = test_random(0);
    FILE *file = fopen("wide.libsvm", "w");
    ck_assert_ptr_nonnull(file);
    for (int i = 0; i < ROWS; i++) {
        fprintf(file, "%d", tw_uniform(random) < 0.5);
        for (int k = 0; k < FILLED; k++) {
            const int j = (int)((k + tw_uniform(random)) * COLUMNS / FILLED);
            fprintf(file, " %d:%g", j + 1, tw_normal(random) * pow(10, j % 5 - 2));
        }
        fputc('\n', file);
    }
    ck_assert_int_eq(fclose(file), 0);
    const json_t *ended = run_one("problem: {use: network, data: wide.libsvm, loss: sigmoid,\n"
                                  "  l2: 1e-3, layers: [{use: dense, units: 1}]}\n"
                                  "stop: {gradient: 1e-7}");
    assert_status(ended, "converged");
    ck_assert_double_le(
        number_at(ended, "evaluations.verdict"),
        2 * (number_at(ended, "evaluations.value") + number_at(ended, "evaluations.gradient")));
}

/* Rosenbrock's valley plus 1, rounded to four digits. */
static tw_status coarse_valley(void *self, const tw_point *at, double *f)
{
    (void)self;
    const double exact = 1 + pow(1 - at->x[0], 2) + 100 * pow(at->x[1] - at->x[0] * at->x[0], 2);
    const double unit = pow(10, floor(log10(exact)) - 4);
    *f = unit * round(exact / unit);
    return TW_OK;
}

TEST_EACH(coarse_values_claim_only_what_they_resolve, TW_COUNT(optimizers))
{
    tw_random *random = test_random((unsigned)_i);
    for (int trial = 0; trial < 8; trial++) {
        const double start[] = {4 * tw_uniform(random) - 2, 4 * tw_uniform(random) - 2};
        const tw_problem p = {
            .size = sizeof p, .n = 2, .start = start, .value = coarse_valley, .epsilon = 1e-4};
        const tw_result *r = solve(&p, "optimizer: %s", optimizers[_i]);
        /* Along the valley, 0.1 from the minimum is 100 roundings above it. */
        ck_assert_msg(r->stop != TW_STOP_CONVERGED || fabs(r->x[0] - 1) < 0.1, "%s at %g, %g",
                      r->message, r->x[0], r->x[1]);
    }
}

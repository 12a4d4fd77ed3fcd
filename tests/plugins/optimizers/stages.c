#include "support/harness.h"

#define BOWL "problem: {use: formula, variables: {x: 1}, minimize: x^2/2%s}\n"

TEST(each_stage_starts_where_the_last_ended)
{
    const json_t *run = run_one(BOWL "optimizer: {use: stages, of: [\n"
                                     "  {use: gd, step: 0.5, stop: {iterations: 2}},\n"
                                     "  {use: gd, step: 0.1, stop: {iterations: 3}}]}",
                                "");
    assert_near(number_at(run, "variables.x"), 0.5 * 0.5 * 0.9 * 0.9 * 0.9, 1e-15, 0);
    ck_assert_double_eq(number_at(run, "iterations"), 5);
    ck_assert_str_eq(text_at(run, "status"), "limit");
}

TEST(the_last_stage_gives_the_outcome)
{
    const json_t *run = run_one(
        BOWL "optimizer: {use: stages, of: [{use: adam, stop: {iterations: 3}}, lbfgs]}", " - 3*x");
    ck_assert_str_eq(text_at(run, "status"), "converged");
    assert_near(number_at(run, "variables.x"), 3, 1e-9, 0);
}

TEST(the_stages_share_one_budget)
{
    const json_t *run =
        run_one(BOWL "optimizer: {use: stages, of: [adam, lbfgs]}\nstop: {iterations: 4}", "");
    ck_assert_double_eq(number_at(run, "iterations"), 4);
    ck_assert_double_gt(number_at(run, "variables.x"), 0.99);
}

TEST(every_stage_must_fit)
{
    assert_contains(refusal(BOWL "optimizer: {use: stages, of: [lbfgs, adam]}",
                            ", constraints: [{use: box, min: 1}]"),
                    "adam");
}

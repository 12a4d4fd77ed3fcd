/* Scalars as YAML 1.2's core schema defines them. */
#include "support/cases.h"

static const char *const nulls[] = {"null", "Null", "NULL", "~", ""};

TEST_EACH(null_leaves_a_key_unset, TW_COUNT(nulls))
{
    const char *null = nulls[_i];
    const json_t *run =
        run_one("x-base: &base {use: gd, step: 0.1, label: base, stop: {iterations: 1}}\n"
                "problem: {use: formula, variables: {x: {start: 0, min: %s }}, "
                "minimize: (x + 1)^2}\n"
                "optimizer: {<<: *base, label: %s , stop: %s }\nanalyses: %s",
                null, null, null, null);
    ck_assert_str_eq(text_at(run, "optimizer"), "gd");
    assert_near(number_at(run, "variables.x"), -1, 1e-6, 0);
}

TEST(null_is_text_in_quotes_and_as_a_key)
{
    const json_t *run = run_one("problem: {use: formula, variables: {null: 0}, minimize: (null - "
                                "2)^2, label: !!str null}\noptimizer: {use: cg, label: 'null'}");
    ck_assert_str_eq(text_at(run, "problem"), "null");
    ck_assert_str_eq(text_at(run, "optimizer"), "null");
    assert_near(number_at(run, "variables.null"), 2, 1e-9, 0);
    assert_contains(refusal("problem: {use: fit, data: ~}"), "`data` is missing");
}

TEST(set_to_null_removes_a_key)
{
    write_text("p.yaml", "problem: " VALLEY "\nstop: {iterations: 1}");
    assert_contains(shell("talweg run p.yaml --set stop.iterations=null").out, ": converged");
}

static const char *const infinities[] = {".inf", ".Inf", ".INF"};

TEST_EACH(infinity_has_three_spellings, TW_COUNT(infinities))
{
    const json_t *run = run_one("problem: {use: formula, variables: {x: {start: 0, min: -%s, max: "
                                "+%s}}, minimize: (x - 3)^2}",
                                infinities[_i], infinities[_i]);
    assert_near(number_at(run, "variables.x"), 3, 1e-9, 0);
}

static const char *const tagged[] = {"! (x > 4)", "!x", "!python/tuple [1]", "!!set {a: 1}"};

TEST_EACH(a_tag_is_never_dropped, TW_COUNT(tagged))
{
    assert_contains(refusal("problem: " BOWL "\nname: %s", tagged[_i]),
                    "test.yaml:2:7: YAML takes");
}

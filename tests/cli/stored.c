/* tests/stored/ keeps a sample of each format of results and models. They must open for ever, so
 * add a sample for a new format and never change an old one. */
#include "support/cases.h"

#include <stdlib.h>

#define FORMAT_1 SOURCE_FOLDER "/tests/stored/format-1"

/* The number that ends line `line`, from 0. */
static double last_cell(const char *csv, int line)
{
    for (; line > 0; line--)
        csv = strchr(csv, '\n') + 1;
    const char *cell = csv + strcspn(csv, "\n");
    while (cell > csv && cell[-1] != ',')
        cell--;
    return strtod(cell, NULL);
}

TEST(results_of_format_1_open_whole)
{
    const shell_result r = shell("talweg compare '" FORMAT_1 "' --out out --json");
    ck_assert_msg(r.status == 0, "%s", r.err);
    const json_t *results = parsed(r.out), *stored = parsed(read_text(FORMAT_1 "/results.json")),
                 *value;
    const char *key;
    for (size_t i = 0; i < 2; i++)
        json_object_foreach (json_array_get(json_at(stored, "runs"), i), key, value)
            ck_assert_msg(
                strcmp(key, "trace") == 0 ||
                    json_equal(value,
                               json_object_get(json_array_get(json_at(results, "runs"), i), key)),
                "%s differs", key);
    ck_assert_uint_eq(json_array_size(json_at(results, "warnings")), 0);
    assert_contains(read_text("out/report.html"), "fruit");
}

/* Least squares through (0, 1), (1, 3), (2, 2) and (3, 5) gives y = 1.1 + 1.1 t. */
TEST(a_fit_of_format_1_predicts)
{
    write_text("new.csv", "note,t\nfar,10\n");
    assert_near(
        last_cell(shell("talweg predict '" FORMAT_1 "'/runs/line*/model.json new.csv").out, 1),
        12.1, 1e-13, 0);
}

/* A quarter of the green fruit were ripe, and three quarters of the red. */
TEST(a_network_of_format_1_predicts_after_a_move)
{
    write_text("new.csv", "size;colour\n1;green\n3;red\n");
    const shell_result r =
        shell("cp '" FORMAT_1 "'/runs/fruit*/model.* . && talweg predict model.json new.csv");
    assert_contains(r.out, "ripe,P(no),P(yes)\nno,");
    assert_near(last_cell(r.out, 1), 0.25, 1e-12, 0);
    assert_near(last_cell(r.out, 2), 0.75, 1e-12, 0);
}

TEST(predict_finds_the_model_behind_a_comparison)
{
    write_text("line.csv", "t,y\n1,2\n2,4\n");
    write_text("p.yaml", "problem: {use: fit, data: line.csv, variables: {a: 0}, model: y = a*t}");
    const shell_result r = shell("talweg run p.yaml --out a --quiet && talweg compare a --out b "
                                 "--quiet && talweg predict b line.csv");
    ck_assert_msg(r.status == 0, "%s", r.err);
    assert_near(last_cell(r.out, 2), 4, 1e-9, 0);
}

TEST(predict_says_what_is_not_one_model)
{
    write_text("new.csv", "t\n1\n");
    assert_contains(shell("talweg predict '" FORMAT_1 "' new.csv").err, "hold 2 models; name one");
    write_text("code.json", "{\"format\": 1, \"use\": \"./code.so\"}");
    const shell_result r = shell("talweg predict code.json new.csv");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "this is not a model");
    assert_contains(shell("talweg predict new.csv new.csv").err, "new.csv:1:1: bad JSON");
}

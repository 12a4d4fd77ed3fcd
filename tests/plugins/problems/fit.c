/* The problem `fit`. */
#include "support/harness.h"
#include <omp.h>
#include <stdlib.h>

#define FIT "problem:\n  use: fit\n  data: table.csv\n"
#define PEAK                                                                                       \
    FIT "  variables: {a: 2, m: 0.9, s: 0.02, c: 0.1}\n  model: y = a*exp(-((t - m)/s)^2) + c*t\n"

enum { N = 4 };

static void write_noise(size_t rows)
{
    tw_random *random = test_random(3);
    FILE *file = fopen("table.csv", "w");
    ck_assert_ptr_nonnull(file);
    fputs("t,remark,y\n", file);
    for (size_t i = 0; i < rows; i++)
        fprintf(file, "%.17g,ignored,%.17g\n", (double)(i + 1) / (double)rows, tw_normal(random));
    fclose(file);
}

/* The peak's columns underflow on the first rows, and the longest table takes threads. */
TEST_EACH(the_factor_is_that_of_the_jacobian, 4)
{
    const size_t rows = (size_t[]){3, 128, 700, 9001}[_i];
    omp_set_num_threads(3);
    write_noise(rows);
    tw_run *run = open_run(PEAK);
    const tw_point *at = point_at(run, NULL);
    double *r = tw_doubles(test_scope(), rows), *jacobian = tw_doubles(test_scope(), rows * N);
    double f, g[N], triangle[N * N], qtr[N];
    assert_ok(tw_residuals(run, at, r, jacobian));
    assert_ok(run->problem->factor(run->problem->self, at, &f, g, triangle, qtr));
    ck_assert_double_eq(f, at->f);
    assert_near(f, tw_dot(rows, r, r) / 2, 1e-13, 0);
    for (size_t j = 0; j < N; j++) {
        const double *column = jacobian + j * rows, length = tw_norm(rows, column);
        const double size = length * tw_norm(rows, r);
        assert_near(at->g[j], tw_dot(rows, column, r), 1e-13, size);
        assert_near(g[j], at->g[j], 1e-13, size);
        assert_near(tw_dot(N, triangle + j * N, qtr), at->g[j], 1e-13, size);
        for (size_t i = 0; i < N; i++) {
            assert_near(tw_dot(N, triangle + i * N, triangle + j * N),
                        tw_dot(rows, jacobian + i * rows, column), 1e-13,
                        length * tw_norm(rows, jacobian + i * rows));
            ck_assert(i <= j || triangle[i + j * N] == 0);
        }
    }
}
END_TEST

/* The columns (1, e, 0) and (1, 0, e) have R22 = e sqrt(2), which J'J rounds away. */
TEST_EACH(the_factor_keeps_what_the_normal_equations_lose, 3)
{
    const double unit = (double[]){1, 1e-170, 1e100}[_i];
    write_text("table.csv", "p,q,y\n1,1,1\n1e-9,0,1\n0,1e-9,1\n");
    tw_run *run = open_run(FIT "  variables: {a: 0, b: 0}\n  model: y = a*p*%g + b*q\n", unit);
    double triangle[4], qtr[2];
    assert_ok(tw_factor(run, point_at(run, NULL), triangle, qtr));
    assert_near(fabs(triangle[0]), unit, 1e-14, 0);
    assert_near(fabs(triangle[3]), sqrt(2) * 1e-9, 1e-6, 0);
}
END_TEST

static const char *const losses[] = {"", "  loss: huber\n  loss_scale: 0.7\n",
                                     "  loss: cauchy\n  sigma: 20*t\n"};

TEST_EACH(higher_derivatives_agree_with_differences, TW_COUNT(losses))
{
    enum { ROWS = 150 };
    write_noise(ROWS);
    tw_run *run = open_run(PEAK "%s", losses[_i]);
    const tw_point *at = point_at(run, NULL);
    const double v[N] = {1, 0.01, -0.01, 2}, step = 1e-4;
    double r[3][ROWS], jacobian[ROWS * N], h[N * N], hv[N], bend[N], x[N];
    const tw_point *near[2];
    for (int side = 0; side < 2; side++) {
        tw_along(N, at->x, side ? step : -step, v, x);
        near[side] = point_at(run, x);
        assert_ok(tw_residuals(run, near[side], r[side], NULL));
    }
    assert_ok(tw_residuals(run, at, r[2], jacobian));
    assert_ok(tw_hessian(run, at, h));
    assert_ok(tw_product(run, at, v, hv));
    assert_ok(run->problem->bend(run->problem->self, at, v, bend));
    assert_near(tw_dot(N, at->g, v), (near[1]->f - near[0]->f) / (2 * step), 1e-6, 0);
    for (size_t j = 0; j < N; j++) {
        double want = 0;
        for (size_t i = 0; i < ROWS; i++)
            want += jacobian[j * ROWS + i] * (r[0][i] - 2 * r[2][i] + r[1][i]) / (step * step);
        assert_near(bend[j], want, 1e-5, tw_largest(N, bend));
        assert_near(hv[j], (near[1]->g[j] - near[0]->g[j]) / (2 * step), 1e-6, tw_largest(N, hv));
        assert_near(tw_dot(N, h + j * N, v), hv[j], 1e-12, tw_largest(N, hv));
    }
}
END_TEST

TEST(robust_losses_have_their_values_and_slopes)
{
    write_text("table.csv", "y\n0\n0.01\n1\n-10\n");
    const char *format = FIT "  variables: {a: 0}\n  model: y = a\n  loss: %s\n  loss_scale: 2\n";
    const tw_point *at = point_at(open_run(format, "huber"), NULL);
    assert_near(at->f, 0.00005 + 0.5 + 18, 1e-15, 0);
    assert_near(at->g[0], -0.01 - 1 + 2, 1e-15, 0);
    at = point_at(open_run(format, "cauchy"), NULL);
    assert_near(at->f, 2 * (log1p(0.000025) + log(1.25) + log(26)), 1e-15, 0);
    assert_near(at->g[0], -0.01 / 1.000025 - 1 / 1.25 + 10.0 / 26, 1e-14, 0);
}
END_TEST

TEST(conditions_pick_rows)
{
    const struct {
        const char *where;
        double squares; /* of the t that it keeps */
    } cases[] = {{"t > 2", 25},
                 {"1 <= t < 3", 5},
                 {"t == 1 or t >= 3 and t != 4", 10},
                 {"not (t < 2 or t > 3) and (t + 1)*2 > 0", 13},
                 {"t > 0 and log(t) > 1", 25}};
    write_text("table.csv", "t\n-1\n1\n2\n3\n4\n");
    for (size_t k = 0; k < TW_COUNT(cases); k++) {
        tw_run *run = open_run(FIT "  variables: {a: 0}\n  model: sqrt(t)^2 = a\n  where: %s\n",
                               cases[k].where);
        assert_near(point_at(run, NULL)->f, cases[k].squares / 2, 1e-15, 0);
    }
}
END_TEST

TEST(vectors_groups_and_stored_models)
{
    write_text("table.csv", "t,group,y\n1,1,6\n2,1,17\n3,1,34\n1,2,0\n2,2,11\n");
    json_t *run = run_one(FIT "  variables: {c: {size: 2}, level: [0, 0]}\n"
                              "  define:\n    curve: sum(c[k]*t^k for k in 1..2)\n"
                              "  model: y = level[group] + curve\n");
    write_text("new.csv", "group,t\n2,10\n1,0\n");
    const tw_node *model, *name;
    tw_instance fit;
    assert_ok(tw_parse(test_scope(), read_text(result_path(text_at(run, "model"))), &model));
    assert_ok(tw_parse(test_scope(), "{use: fit, data: table.csv, variables: a, model: a}", &name));
    assert_ok(tw_create(test_scope(), TW_KIND_PROBLEM, name, &fit));
    FILE *out = fopen("out.csv", "w");
    ck_assert_ptr_nonnull(out);
    assert_ok(((const tw_problem_plugin *)fit.plugin)->predict(fit.scope, model, "new.csv", out));
    fclose(out);
    char *rest = read_text("out.csv");
    ck_assert_int_eq(strncmp(rest, "y\n", 2), 0);
    assert_near(strtod(rest + 2, &rest), -5 + 2 * 10 + 3 * 100, 1e-9, 0);
    assert_near(strtod(rest, NULL), 1, 1e-9, 0);
}
END_TEST

TEST(predictions_are_the_right_side_by_rows)
{
    write_text("table.csv", "t,y\n1,0\n2,0\n3,0\n");
    tw_run *run = open_run(FIT "  variables: {a: 5, b: 7}\n  model: y = a + b*t^2\n  sigma: 4\n");
    const tw_predictions *p = tw_extension(run->problem, TW_PREDICTIONS);
    double z[2], jacobian[4];
    ck_assert(p->train_rows == 3 && p->noise_known && run->problem->quadratic);
    assert_ok(p->predict(run->problem->self, run->problem->start, false, 1, 2, z, jacobian));
    ck_assert(z[0] == 33 && z[1] == 68);
    ck_assert(jacobian[0] == 1 && jacobian[1] == 4 && jacobian[2] == 1 && jacobian[3] == 9);
}
END_TEST

/* The line through these points is 0.5 + 2t. */
TEST(the_charts_show_the_curve_and_the_residuals)
{
    write_text("table.csv", "t,y\n0,0\n0,1\n2,4\n2,5\n");
    json_t *run = run_one(FIT "  variables: {a: 0, b: 0}\n  model: y = a + b*t\n");
    ck_assert_str_eq(text_at(run, "charts.0.x_label"), "t");
    assert_near(number_at(run, "charts.0.series.1.y.199"), 4.5, 1e-10, 0);
    assert_near(number_at(run, "charts.1.series.0.y.0"), -0.5, 1e-10, 0);
    assert_near(number_at(run, "standard_errors.a"), 0.5, 1e-10, 0);
}
END_TEST

TEST(each_mistake_is_named)
{
    const char *const cases[][2] = {
        {"a*time", "a model is an equation"},
        {"y = a*tme", "5:16: unknown name `tme`; did you mean `time`?"},
        {"y = a*Time", "unknown name `Time`"},
        {"y - a = time", "cannot hold variables"},
        {"y = time", "depends on no variable"},
        {"log(y) = a*time", "table.csv:4: the model's left side is undefined"},
        {"y = a\n  sigma: time - 1", "table.csv:2: `sigma` is not positive"},
        {"y = a\n  sigma: 0", "`sigma` must be positive"},
        {"y = a\n  sigma: a", "cannot depend on variables"},
        {"y = a\n  where: time > 9", "keeps none of the 2 rows"},
        {"y = a\n  where: time > a", "cannot depend on variables"},
        {"y = a\n  where: time = 1", "write `==`"},
        {"y = a\n  where: time", "expected a comparison"},
        {"y = a\n  where: sqrt(y) > 0", "table.csv:4: the condition is undefined"},
        {"y = a\n  loss: huber", "give `loss_scale`"},
        {"y = a\n  loss_scale: 2", "belongs with"},
    };
    write_text("table.csv", "time,y\n1,2\n\n2,-3\n");
    for (size_t k = 0; k < TW_COUNT(cases); k++)
        assert_contains(refusal(FIT "  variables: {a: 1}\n  model: %s\n", cases[k][0]),
                        cases[k][1]);
}
END_TEST

#define LINE_FIT "problem: {use: fit, data: {path: table.csv, %s}, variables: {a: 1, b: 0}, %s}"

/* The rows with a y lie on 1 + 2t, once the missing t is their mean, 2. The deviation of t is 1. */
TEST_EACH(observed_columns_are_neither_filled_nor_scaled, 3)
{
    const char *options[] = {"missing: mean", "missing: mean, scale: 4",
                             "missing: mean, standardize: true"};
    write_text(
        "table.csv",
        "t,y,s\n0,1,2\n2,5,2\n2,5,2\n2,5,2\n7,,2\n2,5,2\n8,NA,2\n,5,2\n4,9,2\n2,5,2\n9,9,\n");
    json_t *run = run_one(LINE_FIT, options[_i], "model: y = a*t + b, sigma: s");
    ck_assert_double_eq(number_at(run, "rows"), 8);
    assert_near(number_at(run, "variables.a"), _i == 1 ? 0.5 : 2, 1e-9, 0);
    assert_near(number_at(run, "variables.b"), _i == 2 ? 5 : 1, 1e-9, 0);
    assert_near(number_at(run, "standard_errors.a"), 2 / sqrt(8) / (_i == 1 ? 4 : 1), 1e-9, 0);
}
END_TEST

TEST(a_column_on_both_sides_is_not_scaled_in_predictions)
{
    write_text("table.csv", "t,y\n1,4\n2,7\n4,13\n");
    write_text("new.csv", "t\n10\n");
    write_text("p.yaml", LINE_FIT, "scale: 4", "model: y - t = a*t + b");
    const shell_result r = shell("talweg run p.yaml --out o >log && talweg predict o new.csv");
    ck_assert_msg(r.status == 0, "%s", r.err);
    assert_near(strtod(strchr(r.out, '\n'), NULL), 21, 1e-9, 0);
}
END_TEST

TEST(an_unknown_name_lists_the_columns)
{
    write_text("table.csv", "t (s),y (m)\n1,3\n2,5\n4,9\n");
    const char *message = refusal(LINE_FIT, "", "model: y = a*t + b");
    assert_contains(message, "`y`. The data's columns are `t (s)`, `y (m)`");
    assert_contains(message, "`names: {y: COLUMN}`");
    json_t *run = run_one(LINE_FIT, "names: {y: y (m), t: t (s)}", "model: y = a*t + b");
    assert_near(number_at(run, "variables.a"), 2, 1e-9, 0);
}
END_TEST

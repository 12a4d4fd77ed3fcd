#include "models.h"

enum { ROWS = 40 };

/* S_kl at the outputs z. */
static double loss_curvature(int loss, const double *z, size_t k, size_t l)
{
    if (loss == SQUARED)
        return 1;
    if (loss == SIGMOID)
        return 1 / (2 + 2 * cosh(z[0]));
    const double sum = exp(z[0]) + exp(z[1]) + exp(z[2]);
    return exp(z[k]) / sum * ((k == l) - exp(z[l]) / sum);
}

/* The mean of J'SJ, with J from differences of the outputs. */
static double *by_definition(tw_run *run, const double *x, int loss)
{
    const tw_predictions *model = tw_extension(run->problem, TW_PREDICTIONS);
    const size_t n = run->n, width = outputs_of(loss), count = ROWS * width;
    double *z = doubles(count), *j = doubles(n * count), *moved = doubles(n), *b = doubles(n * n);
    for (size_t i = 0; i < 2 * n; i++) {
        const double step = i % 2 ? -1e-5 : 1e-5;
        tw_copy(n, x, moved);
        moved[i / 2] += step;
        assert_ok(model->predict(run->problem->self, moved, false, 0, ROWS, z, NULL));
        tw_axpy(count, 0.5 / step, z, j + i / 2 * count);
    }
    assert_ok(model->predict(run->problem->self, x, false, 0, ROWS, z, NULL));
    for (size_t row = 0; row < count; row += width)
        for (size_t kl = 0; kl < width * width; kl++) {
            const size_t k = kl / width, l = kl % width;
            const double s = loss_curvature(loss, z + row, k, l) / ROWS;
            for (size_t e = 0; e < n * n; e++)
                b[e] += j[e / n * count + row + k] * s * j[e % n * count + row + l];
        }
    return b;
}

TEST_EACH(is_the_mean_of_j_s_j, LOSSES)
{
    tw_run *run = open_run("%s", network(_i, 2, ROWS, "l2: 0"));
    const tw_point *at = point_at(run, normals(run->n, 3));
    const double *b = matrix_of(run, at, "outer-product");
    assert_same(run->n * run->n, b, by_definition(run, at->x, _i), 1e-8);
    ck_assert_double_gt(mismatch(run->n * run->n, b, matrix_of(run, at, "exact")), 1e-3);
}

TEST_EACH(is_exact_for_a_linear_model_with_its_penalty, LOSSES)
{
    tw_run *run = open_run("%s", network(_i, 0, ROWS, "l2: 0.3"));
    const tw_point *at = point_at(run, normals(run->n, 3));
    const double *h = matrix_of(run, at, "exact");
    assert_same(run->n * run->n, matrix_of(run, at, "outer-product"), h, 1e-13);
    if (_i != SOFTMAX) /* whose matrix is singular */
        assert_forms_agree(run, at, "outer-product", h, 1e-12);
}

TEST(is_exact_for_the_squared_loss_at_zero_residual)
{
    const char *problem = network(SQUARED, 2, ROWS, "l2: 0");
    tw_run *run = open_run("%s", problem);
    const tw_predictions *model = tw_extension(run->problem, TW_PREDICTIONS);
    double *x = normals(run->n, 3), z[ROWS];
    assert_ok(model->predict(run->problem->self, x, false, 0, ROWS, z, NULL));
    write_npy("y.npy", z, ROWS, 0);
    run = open_run("%s", problem);
    const tw_point *at = point_at(run, x);
    assert_same(run->n * run->n, matrix_of(run, at, "outer-product"), matrix_of(run, at, "exact"),
                1e-13);
}

TEST_EACH(is_j_j_for_a_fit_with_few_rows_or_many, 2)
{
    const size_t rows = _i ? 4 : 2;
    write_text("d.csv", "t,y\n1,5\n2,1\n%s", _i ? "3,4\n4,1\n" : "");
    tw_run *run = open_run(
        "problem: {use: fit, data: d.csv, variables: {a: 2, k: 0.5}, model: y = a*exp(-k*t)}");
    double *want = doubles(4);
    for (size_t t = 1; t <= rows; t++) {
        const double j[] = {exp(-0.5 * t), -2.0 * t * exp(-0.5 * t)};
        for (size_t e = 0; e < 4; e++)
            want[e] += j[e / 2] * j[e % 2];
    }
    const tw_point *at = point_at(run, NULL);
    assert_same(4, matrix_of(run, at, "outer-product"), want, 1e-14);
    assert_forms_agree(run, at, "outer-product", want, 1e-13);
}

TEST(refuses_a_plain_formula_and_names_an_alternative)
{
    assert_contains(refusal("problem: {use: formula, variables: {x: 1}, minimize: cosh(x)}\n"
                            "optimizer: {use: newton, hessian: outer-product}"),
                    "`exact`");
}

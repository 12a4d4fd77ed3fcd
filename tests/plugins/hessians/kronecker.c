#include "models.h"

/* With the same curvature at every row, a linear model's Hessian is one Kronecker product. */
TEST_EACH(is_exact_for_a_linear_model_at_zero_weights, LOSSES)
{
    tw_run *run = open_run("%s", network(_i, 0, 30, "l2: 0.2"));
    const tw_point *at = point_at(run, doubles(run->n));
    assert_same(run->n * run->n, matrix_of(run, at, "kronecker"), matrix_of(run, at, "exact"),
                1e-13);
}

TEST_EACH(on_one_row_it_is_the_outer_product_without_the_blocks_between_layers, LOSSES)
{
    static const size_t row = 5, first_layer = 2 * (INPUTS + 1);
    tw_run *run = open_run("%s", network(_i, 2, 30, "l2: 0.2"));
    const size_t n = run->n;
    tw_point *at = point_at(run, normals(n, 3));
    at->batch = (tw_batch){.rows = &row, .count = 1};
    assert_ok(tw_evaluate(run, at));
    double *want = matrix_of(run, at, "outer-product");
    for (size_t e = 0; e < n * n; e++)
        want[e] *= (e / n < first_layer) == (e % n < first_layer);
    assert_same(n * n, matrix_of(run, at, "kronecker"), want, 1e-13);
}

TEST_EACH(its_forms_agree_with_and_without_a_penalty, 2 * LOSSES)
{
    tw_run *run = open_run("%s", network(_i / 2, 4, 30, _i % 2 ? "l2: 0.2" : "l2: 0"));
    const tw_point *at = point_at(run, normals(run->n, 3));
    assert_forms_agree(run, at, "kronecker", matrix_of(run, at, "kronecker"), 1e-8);
}

TEST(refuses_a_problem_without_layers)
{
    assert_contains(refusal("problem: {use: formula, variables: {x: 1}, minimize: cosh(x)}\n"
                            "optimizer: {use: newton, hessian: kronecker}"),
                    "`exact`");
}

TEST(a_layer_whose_workspace_lapack_cannot_count_is_refused)
{
    assert_contains(refusal("%soptimizer: {use: newton-cg, preconditioner: kronecker}",
                            network(SQUARED, 32767, 4, "")),
                    "at most 32766 rows");
}

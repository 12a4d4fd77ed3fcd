#include "models.h"

static double *diagonal_part(size_t n, double *a)
{
    for (size_t e = 0; e < n * n; e++)
        a[e] *= e / n == e % n;
    return a;
}

TEST_EACH(is_the_diagonal_of_the_exact_matrix_or_of_the_outer_product, 2 * LOSSES)
{
    const char *spec = _i % 2 ? "{use: diagonal, of: outer-product}" : "diagonal";
    tw_run *run = open_run("%s", network(_i / 2, 2, 30, "l2: 0.01"));
    const tw_point *at = point_at(run, normals(run->n, 3));
    const double *want =
        diagonal_part(run->n, matrix_of(run, at, _i % 2 ? "outer-product" : "exact"));
    assert_same(run->n * run->n, matrix_of(run, at, spec), want, 1e-13);
    assert_forms_agree(run, at, spec, want, 1e-13);
}

TEST(costs_one_sparse_hessian_for_a_large_formula)
{
    tw_run *run = open_run("problem: {use: formula, variables: {z: {size: 5000, start: 1}}, "
                           "minimize: 'sum(i*z[i]^2*z[i+1] for i in 1..4999)'}");
    double *d = doubles(run->n);
    assert_ok(tw_estimator_diagonal(
        estimator_at(run, point_at(run, NULL), "diagonal", TW_USE_DIAGONAL), d));
    assert_near(d[2999], 6000, 1e-15, 0);
    ck_assert_double_eq(run->counts[TW_HESSIANS] + run->counts[TW_PRODUCTS], 1);
}

static tw_status quartic(void *self, const tw_point *at, double *f, double *g)
{
    const double x = at->x[0], y = at->x[1];
    (void)self;
    *f = x * x * y * y;
    g[0] = 2 * x * y * y;
    g[1] = 2 * x * x * y;
    return TW_OK;
}

TEST(needs_no_more_than_a_gradient)
{
    const double start[] = {2, 3}, want[] = {18, 0, 0, 8};
    const tw_problem problem = {
        .size = sizeof problem, .n = 2, .start = start, .gradient = quartic};
    tw_run *run = open_run_on(&problem);
    assert_same(4, matrix_of(run, point_at(run, NULL), "diagonal"), want, 1e-6);
}

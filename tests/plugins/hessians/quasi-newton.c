#include "models.h"
#include <lapacke.h>

TEST(is_the_inverse_after_n_exact_line_searches_on_a_quadratic)
{
    tw_run *run = open_run("%s", network(SQUARED, 0, 8, "l2: 0.01"));
    const size_t n = run->n;
    const tw_point *at = point_at(run, normals(n, 3));
    const double *h = matrix_of(run, at, "exact");
    double *d = doubles(n), *x = doubles(n), *p = doubles(n * n), *b = doubles(n * n);
    tw_estimator *e =
        estimator_at(run, at, "quasi-newton", TW_USE_SOLVE | TW_USE_INVERSE | TW_USE_MATRIX);
    for (size_t k = 0; k < n; k++) {
        assert_ok(tw_estimator_inverse(e, p));
        ck_assert_double_gt(mismatch(n * n, times(n, p, h, n), identity(n)), 1e-3);
        assert_ok(tw_estimator_solve(e, at->g, d));
        tw_along(n, at->x, -tw_dot(n, at->g, d) / tw_dot(n, d, times(n, h, d, 1)), d, x);
        at = point_at(run, x);
        assert_ok(tw_estimator_update(e, at));
    }
    assert_ok(tw_estimator_inverse(e, p));
    assert_ok(tw_estimator_matrix(e, b));
    assert_same(n * n, times(n, p, h, n), identity(n), 1e-9);
    assert_same(n * n, b, h, 1e-9);
    ck_assert_double_eq(run->counts[TW_PRODUCTS], 0);
}

TEST_EACH(an_analysis_builds_it_around_the_point_and_says_so, LOSSES)
{
    const json_t *run = run_one("%sstop: {iterations: 0}\n"
                                "analyses: [{use: hessian, estimator: [quasi-newton, exact]}]",
                                network(_i, 0, 30, "l2: 0.1"));
    const size_t n = (size_t)number_at(run, "analyses.0.size");
    const double *b = array_at(run, "analyses.0.estimators.0.matrix", n * n);
    const double *h = array_at(run, "analyses.0.estimators.1.matrix", n * n);
    /* Softmax has a flat direction, which BFGS cannot learn; H B^-1 H = H holds even so. */
    double *solved = doubles(n * n), *factor = doubles(n * n);
    tw_copy(n * n, h, solved);
    tw_copy(n * n, b, factor);
    ck_assert_int_eq(LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', n, n, factor, n, solved, n), 0);
    assert_same(n * n, times(n, h, solved, n), h, 1e-9);
    assert_contains(json_shown(run), "exact line searches");
}

TEST(repeated_eigenvalues_do_not_end_the_building_early)
{
    const json_t *run =
        run_one("problem: {use: formula, variables: {z: {size: 4, start: 0}}, "
                "minimize: 'z[1]^2 + z[2]^2 + 50*z[3]^2 + 50*z[4]^2'}\n"
                "analyses: [{use: hessian, estimator: quasi-newton, inverse: true}]");
    const double want[16] = {[0] = 0.5, [5] = 0.5, [10] = 0.01, [15] = 0.01};
    assert_same(16, array_at(run, "analyses.0.matrix", 16), want, 1e-12);
}

#include "support/harness.h"

#include <talweg/kit/dense.h>
#include <talweg/kit/krylov.h>

enum { N = 4 };

static tw_status multiply(void *diagonal, const double *v, double *out)
{
    for (size_t i = 0; i < N; i++)
        out[i] = ((const double *)diagonal)[i] * v[i];
    return TW_OK;
}

static tw_status divide(void *diagonal, const double *v, double *out)
{
    for (size_t i = 0; i < N; i++)
        out[i] = v[i] / ((const double *)diagonal)[i];
    return TW_OK;
}

static const double ones[N] = {1, 1, 1, 1};

static tw_cg solver_for(double *diagonal)
{
    tw_cg cg;
    assert_ok(tw_cg_init(&cg, test_scope(), N));
    cg.self = diagonal;
    cg.product = multiply;
    cg.tolerance = 1e-12;
    return cg;
}

TEST_EACH(conjugate_gradients_take_a_step_for_each_distinct_eigenvalue, 2)
{
    double a[N] = {1, 2, 2, 4}, x[N];
    tw_cg cg = solver_for(a);
    cg.precondition = _i ? divide : NULL;
    assert_ok(tw_cg_solve(&cg, ones, NULL, x));
    ck_assert_int_eq(cg.end, TW_CG_CONVERGED);
    ck_assert_uint_eq(cg.steps, _i ? 1 : 3);
    for (size_t i = 0; i < N; i++)
        assert_near(x[i], 1 / a[i], 1e-13, 0);
    assert_near(cg.decrease, 2.25 / 2, 1e-13, 0);
}

TEST_EACH(conjugate_gradients_report_negative_curvature_or_follow_it_to_the_radius, 2)
{
    double a[N] = {1, 2, 3, -0.5}, x[N], ap[N];
    tw_cg cg = solver_for(a);
    cg.radius = _i ? 100 : INFINITY;
    assert_ok(tw_cg_solve(&cg, ones, NULL, x));
    ck_assert_int_eq(cg.end, _i ? TW_CG_BOUNDARY : TW_CG_CURVATURE);
    multiply(a, cg.p, ap);
    ck_assert_double_lt(tw_dot(N, cg.p, ap), 0);
    assert_near(tw_norm(N, x), _i ? 100 : sqrt(cg.xmx), 1e-12, 0);

    cg.precondition = divide;
    ck_assert_int_eq(tw_cg_solve(&cg, ones, NULL, x), TW_UNDEFINED); /* as b'M^-1 b = -1/6 */
}

/* The eigenvalues are 3 and -1, so of 0.002, 0.02, ... the first shift that serves is 2. */
TEST(a_shifted_factor_takes_the_least_shift_that_serves)
{
    double a[] = {1, 2, 2, 1}, diagonal[2], x[] = {5, 5};
    assert_ok(tw_cholesky_shifted(2, a, 2e-3, diagonal));
    tw_cholesky_solve(2, a, x);
    assert_near(x[0], 1, 1e-14, 0);
    assert_near(x[1], 1, 1e-14, 0);
    ck_assert_int_eq(tw_cholesky_shifted(1, (double[]){NAN}, 1e-3, diagonal), TW_UNDEFINED);
}

TEST_EACH(eigenvalues_of_a_matrix_and_of_a_pencil, 2)
{
    double a[] = {1, 2, NAN, 1}, b[] = {4, 0, NAN, 4}, values[2];
    double *work = tw_doubles(test_scope(), tw_eigen_work(2, true));
    assert_ok(tw_eigen(2, a, _i ? b : NULL, true, values, work));
    assert_near(values[0], _i ? -0.25 : -1, 1e-14, 0);
    assert_near(values[1], _i ? 0.75 : 3, 1e-14, 0);
    assert_near(a[0], -a[1], 1e-14, 0);
}

/* R = I and the rows (1, 2) and (1, 0) give R'R = (3, 2; 2, 5). */
TEST(added_rows_add_to_the_normal_matrix)
{
    double r[] = {1, 0, 0, 1}, rows[] = {1, 1, 2, 0}, work[2 * TW_QR_WORK];
    tw_qr_add_rows(2, r, 2, rows, work);
    assert_near(r[0] * r[0], 3, 1e-14, 0);
    assert_near(r[0] * r[2], 2, 1e-14, 0);
    assert_near(r[2] * r[2] + r[3] * r[3], 5, 1e-14, 0);
}

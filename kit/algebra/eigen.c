#include <float.h>
#include <lapacke.h>
#include <talweg/kit/eigen.h>
#include <talweg/vector.h>

/* dsyevd and dsygvd count their workspace of 2n^2 + 6n + 1 entries in an int. */
enum { MOST_EIGENVECTORS = 32766 };

tw_status eigen_fits(tw_scope *scope, size_t n, const char *advice)
{
    if (n <= MOST_EIGENVECTORS)
        return TW_OK;
    return tw_unfit(scope,
                    "LAPACK finds eigenvectors for at most %d rows, and the matrix has %zu; %s",
                    MOST_EIGENVECTORS, n, advice);
}

tw_status eigen_decompose(tw_scope *scope, size_t n, double *a, bool vectors, double *values)
{
    if (vectors)
        TW_TRY(eigen_fits(scope, n, "ask for fewer"));
    const lapack_int info =
        n ? LAPACKE_dsyevd(LAPACK_COL_MAJOR, vectors ? 'V' : 'N', 'L', n, a, n, values) : 0;
    if (info == LAPACK_WORK_MEMORY_ERROR)
        return TW_NO_MEMORY;
    if (info != 0 || !tw_finite(n, values))
        return tw_fail(scope, "the eigenvalues of a %zu x %zu matrix could not be found", n, n);
    return TW_OK;
}

tw_status eigen_scaled(tw_scope *scope, size_t n, double *a, bool vectors, double epsilon,
                       double *scale, double *values, eigen_signs *signs)
{
    for (size_t i = 0; i < n; i++) {
        const double size = fabs(a[i + i * n]);
        scale[i] = size >= DBL_MIN ? sqrt(size) : 1;
    }
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++)
            a[i + j * n] = a[i + j * n] / scale[i] / scale[j];
    TW_TRY(eigen_decompose(scope, n, a, vectors, values));
    const double rounding = 8 * fmax(epsilon, n * DBL_EPSILON) * tw_largest(n, values);
    *signs = (eigen_signs){0};
    for (size_t i = 0; i < n; i++) {
        signs->negative += values[i] < -rounding;
        signs->zero += fabs(values[i]) <= rounding;
    }
    return TW_OK;
}

#include <float.h>
#include <lapacke.h>
#include <talweg/kit/dense.h>
#include <talweg/vector.h>

/* dsyevd and dsygvd count their workspace of 2n^2 + 6n + 1 entries in an int. */
enum { MOST_EIGENVECTORS = 32766 };

tw_status tw_eigen_fits(tw_scope *scope, size_t n, const char *advice)
{
    if (n <= MOST_EIGENVECTORS)
        return TW_OK;
    return tw_unfit(scope,
                    "LAPACK finds eigenvectors for at most %d rows, and the matrix has %zu; %s",
                    MOST_EIGENVECTORS, n, advice);
}

/* Enough for LAPACK's blocked reduction to tridiagonal form. */
static size_t real_work(size_t n, bool vectors)
{
    return vectors ? 2 * n * n + 6 * n + 1 : 66 * n + 1;
}

/* The integers follow the doubles. */
size_t tw_eigen_work(size_t n, bool vectors)
{
    return real_work(n, vectors) + 5 * n + 3;
}

tw_status tw_eigen(size_t n, double *a, double *b, bool vectors, double *values, double *work)
{
    if (n == 0)
        return TW_OK;
    for (size_t j = 0; j < n; j++)
        if (!tw_finite(n - j, a + j + j * n))
            return TW_UNDEFINED;
    const char job = vectors ? 'V' : 'N';
    const size_t size = real_work(n, vectors);
    lapack_int *integers = (lapack_int *)(work + size);
    const lapack_int info = b ? LAPACKE_dsygvd_work(LAPACK_COL_MAJOR, 1, job, 'L', n, a, n, b, n,
                                                    values, work, size, integers, 5 * n + 3)
                              : LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, job, 'L', n, a, n, values,
                                                    work, size, integers, 5 * n + 3);
    return info == 0 && tw_finite(n, values) ? TW_OK : TW_UNDEFINED;
}

tw_status tw_eigen_decompose(tw_scope *scope, size_t n, double *a, bool vectors, double *values)
{
    if (vectors)
        TW_TRY(tw_eigen_fits(scope, n, "ask for fewer"));
    double *work = tw_resize(scope, NULL, tw_eigen_work(n, vectors), sizeof *work);
    TW_TRY(tw_allocated(scope));
    const tw_status status = tw_eigen(n, a, NULL, vectors, values, work);
    tw_release(scope, work);
    if (status != TW_OK)
        return tw_fail(scope, "the eigenvalues of a %zu x %zu matrix could not be found", n, n);
    return TW_OK;
}

tw_status tw_eigen_scaled(tw_scope *scope, size_t n, double *a, bool vectors, double epsilon,
                          double *scale, double *values, tw_eigen_signs *signs)
{
    for (size_t i = 0; i < n; i++) {
        const double size = fabs(a[i + i * n]);
        scale[i] = size >= DBL_MIN ? sqrt(size) : 1;
    }
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++)
            a[i + j * n] = a[i + j * n] / scale[i] / scale[j];
    TW_TRY(tw_eigen_decompose(scope, n, a, vectors, values));
    const double rounding = 8 * fmax(epsilon, n * DBL_EPSILON) * tw_largest(n, values);
    *signs = (tw_eigen_signs){0};
    for (size_t i = 0; i < n; i++) {
        signs->negative += values[i] < -rounding;
        signs->zero += fabs(values[i]) <= rounding;
    }
    return TW_OK;
}

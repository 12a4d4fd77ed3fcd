#include <float.h>
#include <lapacke.h>
#include <talweg/kit/dense.h>
#include <talweg/vector.h>

/* With this shift, the matrix is in effect its diagonal. */
#define LARGEST_SHIFT 1e6

void tw_mirror_lower(size_t n, double *a)
{
    const size_t block = 32; /* two of which stay in cache */
#pragma omp parallel for schedule(dynamic) if (n > 512)
    for (size_t top = 0; top < n; top += block)
        for (size_t left = 0; left <= top; left += block)
            for (size_t i = top; i < top + block && i < n; i++)
                for (size_t j = left; j < left + block && j < i; j++)
                    a[j + i * n] = a[i + j * n];
}

void tw_symmetrize(size_t n, double *a)
{
    for (size_t j = 0; j < n; j++)
        for (size_t i = j + 1; i < n; i++)
            a[i + j * n] = a[j + i * n] = (a[i + j * n] + a[j + i * n]) / 2;
}

tw_status tw_symmetric_invert(size_t n, double *a, int *pivots)
{
    if (!tw_finite(n * n, a) || LAPACKE_dgetrf(LAPACK_COL_MAJOR, n, n, a, n, pivots) ||
        LAPACKE_dgetri(LAPACK_COL_MAJOR, n, a, n, pivots) || !tw_finite(n * n, a))
        return TW_UNDEFINED;
    tw_symmetrize(n, a);
    return TW_OK;
}

bool tw_cholesky(char triangle, size_t n, double *a)
{
    return n == 0 || LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, triangle, n, a, n) == 0;
}

bool tw_make_positive(size_t n, double *d)
{
    double mean = 0;
    bool negative = false;
    for (size_t i = 0; i < n; i++) {
        negative |= d[i] < 0;
        d[i] = fabs(d[i]);
        mean += d[i] / n;
    }
    for (size_t i = 0; i < n; i++)
        d[i] = d[i] >= DBL_MIN ? d[i] : mean >= DBL_MIN ? mean : 1;
    return negative;
}

tw_status tw_cholesky_shifted(size_t n, double *a, double shift, double *diagonal)
{
    for (size_t i = 0; i < n; i++)
        diagonal[i] = a[i + i * n];
    if (!tw_finite(n, diagonal))
        return TW_UNDEFINED;
    tw_make_positive(n, diagonal);
    while (shift > 0 && shift <= LARGEST_SHIFT) {
        for (size_t j = 0; j < n; j++) {
            a[j + j * n] = diagonal[j] * (1 + shift);
            for (size_t i = j + 1; i < n; i++)
                a[i + j * n] = a[j + i * n];
        }
        if (tw_cholesky('L', n, a))
            return TW_OK;
        shift *= 10;
    }
    return TW_UNDEFINED;
}

void tw_cholesky_solve(size_t n, const double *l, double *x)
{
    tw_trsv('L', 'N', n, l, n, x);
    tw_trsv('L', 'T', n, l, n, x);
}

#include <talweg/kit/matrices.h>

#include <lapacke.h>
#include <talweg/vector.h>

void tw_symmetric_add_product(const tw_pattern *pattern, const double *entries, const double *v,
                              double *out)
{
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t i = pattern->rows[k], j = pattern->columns[k];
        out[i] += entries[k] * v[j];
        if (i != j)
            out[j] += entries[k] * v[i];
    }
}

void tw_symmetric_add_dense(const tw_pattern *pattern, const double *entries, size_t n,
                            double *dense)
{
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t i = pattern->rows[k], j = pattern->columns[k];
        dense[i + j * n] += entries[k];
        if (i != j)
            dense[j + i * n] += entries[k];
    }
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

tw_status tw_qr_reduce(size_t m, size_t n, double *a, double *b, double *work, double *triangle,
                       double *qtb)
{
    const size_t rank = tw_smaller(m, n);
    if (LAPACKE_dgeqrf(LAPACK_COL_MAJOR, m, n, a, m, work) ||
        LAPACKE_dormqr(LAPACK_COL_MAJOR, 'L', 'T', m, 1, rank, a, m, work, b, m))
        return TW_NO_MEMORY;
    for (size_t j = 0; j < n; j++) {
        qtb[j] = j < rank ? b[j] : 0;
        for (size_t i = 0; i < n; i++)
            triangle[i + j * n] = i <= j && i < rank ? a[i + j * m] : 0;
    }
    return TW_OK;
}

#include <talweg/kit/dense.h>

#include <lapacke.h>
#include <talweg/vector.h>

tw_status tw_pivoted_qr_init(tw_pivoted_qr *qr, tw_scope *scope, size_t most_columns)
{
    qr->work_size = 66 * (most_columns + 1); /* enough for LAPACK's blocks */
    qr->order = TW_NEW(scope, int, most_columns);
    qr->tau = tw_doubles(scope, most_columns);
    qr->work = tw_doubles(scope, qr->work_size);
    return qr->order && qr->tau && qr->work ? TW_OK : TW_NO_MEMORY;
}

void tw_pivoted_qr_factor(tw_pivoted_qr *qr, size_t rows, size_t columns, double *a, double *b)
{
    const size_t most = rows < columns ? rows : columns;
    qr->rank = 0;
    for (size_t j = 0; j < columns; j++)
        qr->order[j] = most ? 0 : (int)j; /* to LAPACK, 0 leaves a column free to move */
    if (!most)
        return;
    LAPACKE_dgeqp3_work(LAPACK_COL_MAJOR, rows, columns, a, rows, qr->order, qr->tau, qr->work,
                        qr->work_size);
    for (size_t j = 0; j < columns; j++)
        qr->order[j]--;
    while (qr->rank < most && fabs(a[qr->rank * (rows + 1)]) > TW_RANK_TOLERANCE)
        qr->rank++;
    if (b) /* one word of work keeps LAPACK from forming blocks, which one vector cannot repay */
        LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', rows, 1, most, a, rows, qr->tau, b, rows,
                            qr->work, 1);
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

void tw_qr_add_rows(size_t n, double *r, size_t count, double *rows, double *work)
{
    const size_t panel = tw_smaller(n, TW_QR_WORK / 2);
    if (n && count)
        LAPACKE_dtpqrt_work(LAPACK_COL_MAJOR, count, n, 0, panel, r, n, rows, count, work, panel,
                            work + panel * n);
}

TW_VECTORIZED static void rotate(size_t count, double c, double s, double *restrict top,
                                 double *restrict bottom)
{
    for (size_t k = 0; k < count; k++) {
        const double above = top[k], below = bottom[k];
        top[k] = c * above + s * below;
        bottom[k] = c * below - s * above;
    }
}

void tw_qr_add_row(size_t n, size_t width, double *triangle, size_t first, double *row)
{
    for (size_t j = first; j < n; j++) {
        if (row[j] == 0)
            continue;
        double *pivot = triangle + j * width + j;
        const double length = hypot(*pivot, row[j]);
        rotate(width - j, *pivot / length, row[j] / length, pivot, row + j);
    }
}

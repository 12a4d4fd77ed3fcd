#include <talweg/kit/qr.h>

#include <lapacke.h>
#include <talweg/vector.h>

tw_status pivoted_qr_init(pivoted_qr *qr, tw_scope *scope, size_t most_columns)
{
    qr->work_size = 66 * (most_columns + 1); /* enough for LAPACK's blocks */
    qr->order = TW_NEW(scope, int, most_columns);
    qr->tau = tw_doubles(scope, most_columns);
    qr->work = tw_doubles(scope, qr->work_size);
    return qr->order && qr->tau && qr->work ? TW_OK : TW_NO_MEMORY;
}

void pivoted_qr_factor(pivoted_qr *qr, size_t rows, size_t columns, double *a, double *b)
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
    while (qr->rank < most && fabs(a[qr->rank * (rows + 1)]) > TRIANGLE_DEPENDENT)
        qr->rank++;
    if (b) /* one word of work keeps LAPACK from forming blocks, which one vector cannot repay */
        LAPACKE_dormqr_work(LAPACK_COL_MAJOR, 'L', 'T', rows, 1, most, a, rows, qr->tau, b, rows,
                            qr->work, 1);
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

void triangle_absorb(size_t n, size_t width, double *triangle, size_t first, double *row)
{
    for (size_t j = first; j < n; j++) {
        if (row[j] == 0)
            continue;
        double *pivot = triangle + j * width + j;
        const double length = hypot(*pivot, row[j]);
        rotate(width - j, *pivot / length, row[j] / length, pivot, row + j);
    }
}

/* A pass over long vectors, shared among the threads in contiguous slices. The slices are the same
 * for any number of threads, and so is the order in which their sums are added. */
#ifndef TALWEG_KIT_PARALLEL_H
#define TALWEG_KIT_PARALLEL_H

#include <talweg/vector.h>

enum { SLICES = 64 };

/* Works on the entries from `first` up to `end`, and adds to `sums`. */
typedef void slice_pass(const void *job, size_t first, size_t end, double *sums);

/* Leaves the `width` totals at the start of `sums`, which has room for SLICES * width. */
static inline void over_slices(size_t n, slice_pass *pass, const void *job, size_t width,
                               double *sums)
{
    if (n <
        TW_PARALLEL_MIN) { /* even a parallel region of one thread costs more than a short pass */
        tw_fill(width, 0, sums);
        pass(job, 0, n, sums);
        return;
    }
    const size_t length = (n / SLICES / 16 + 1) * 16; /* whole cache lines */
#pragma omp parallel for schedule(static)
    for (size_t k = 0; k < SLICES; k++) {
        double *own = width ? sums + k * width : sums;
        tw_fill(width, 0, own);
        if (k * length < n)
            pass(job, k * length, (k + 1) * length < n ? (k + 1) * length : n, own);
    }
    for (size_t k = 1; width && k < SLICES; k++)
        tw_axpy(width, 1, sums + k * width, sums);
}

#endif

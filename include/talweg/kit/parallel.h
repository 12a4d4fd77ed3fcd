/* A pass over long vectors, shared among the threads in contiguous slices. The slices are the same
 * for any number of threads, and so is the order in which their sums are added. */
#ifndef TALWEG_KIT_PARALLEL_H
#define TALWEG_KIT_PARALLEL_H

#include <talweg/vector.h>

enum { TW_SLICES = 64 };

/* Works on the entries from `first` up to `end`, and adds to `sums`. It may run on any thread. */
typedef void tw_slice_pass(const void *job, size_t first, size_t end, double *sums);

/* Leaves the `width` totals at the start of `sums`, which holds TW_SLICES * width. */
static inline void tw_over_slices(size_t n, tw_slice_pass *pass, const void *job, size_t width,
                                  double *sums)
{
    /* Even a parallel region of one thread costs more than a short pass. */
    if (n < TW_PARALLEL_MIN) {
        tw_fill(width, 0, sums);
        pass(job, 0, n, sums);
        return;
    }
    const size_t length = (n / TW_SLICES / 16 + 1) * 16; /* whole cache lines */
#ifdef _OPENMP
#pragma omp parallel for schedule(static)
#endif
    for (size_t k = 0; k < TW_SLICES; k++) {
        double *own = width ? sums + k * width : sums;
        tw_fill(width, 0, own);
        if (k * length < n)
            pass(job, k * length, (k + 1) * length < n ? (k + 1) * length : n, own);
    }
    for (size_t k = 1; width && k < TW_SLICES; k++)
        tw_axpy(width, 1, sums + k * width, sums);
}

#endif

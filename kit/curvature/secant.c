#include <talweg/kit/secant.h>

#include <talweg/kit/dense.h>
#include <talweg/vector.h>

enum { THREADED = 256 }; /* the n from which threads are faster; empirical */

void tw_bfgs_reset(size_t n, double *p, double scale)
{
    tw_fill(n * n, 0, p);
    for (size_t i = 0; i < n; i++)
        p[i + i * n] = scale;
}

/* Column j of P += s w' + w s'. */
TW_VECTORIZED static void update_column(size_t n, double *p, const double *s, const double *w,
                                        size_t j)
{
    const double sj = s[j], wj = w[j];
    for (size_t i = 0; i < n; i++)
        p[i + j * n] += s[i] * wj + w[i] * sj;
}

/* P <- (I - s y' / s'y) P (I - y s' / s'y) + s s' / s'y, as one update of rank two. */
bool tw_bfgs_update(size_t n, double *p, const double *s, const double *y, double *work)
{
    const double sy = tw_dot(n, s, y);
    if (!(sy > 0))
        return false;
    double *w = work;
    tw_gemv('T', n, n, 1, p, n, y, 0, w);
    const double half = (1 + tw_dot(n, y, w) / sy) / 2;
    for (size_t i = 0; i < n; i++)
        w[i] = (half * s[i] - w[i]) / sy;
    if (!tw_finite(n, w))
        return false;

    if (n < THREADED) {
        for (size_t j = 0; j < n; j++)
            update_column(n, p, s, w, j);
        return true;
    }
#pragma omp parallel for schedule(static)
    for (size_t j = 0; j < n; j++)
        update_column(n, p, s, w, j);
    return true;
}

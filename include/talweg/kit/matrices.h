/* Conversions and factorizations that the core's fallbacks need too. */
#ifndef TALWEG_KIT_MATRICES_H
#define TALWEG_KIT_MATRICES_H

#include <talweg/problem.h>

/* For a symmetric matrix A that lists one triangle: out += A v, and dense (n x n) += A. */
void tw_symmetric_add_product(const tw_pattern *pattern, const double *entries, const double *v,
                              double *out);
void tw_symmetric_add_dense(const tw_pattern *pattern, const double *entries, size_t n,
                            double *dense);

/* A = (A + A') / 2 */
void tw_symmetrize(size_t n, double *a);

/* Inverts a symmetric matrix in place; TW_UNDEFINED where it is singular. `pivots` holds n. */
tw_status tw_symmetric_invert(size_t n, double *a, int *pivots);

/* For A = QR, m x n: the n x n upper triangle R and the first n entries of Q'b. A and b are lost.
 * `work` holds n. */
tw_status tw_qr_reduce(size_t m, size_t n, double *a, double *b, double *work, double *triangle,
                       double *qtb);

#endif

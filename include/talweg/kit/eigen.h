/* Eigenvalues of a dense symmetric matrix, for analyses: each call allocates its workspace. */
#ifndef TALWEG_KIT_EIGEN_H
#define TALWEG_KIT_EIGEN_H

#include <talweg/scope.h>

/* TW_UNFIT where LAPACK cannot count the workspace for n eigenvectors. For `fits`. */
tw_status eigen_fits(tw_scope *scope, size_t n, const char *advice);

/* The values ascend. Reads the lower triangle of `a`, and overwrites it: with `vectors`, by a
 * column for each value. */
tw_status eigen_decompose(tw_scope *scope, size_t n, double *a, bool vectors, double *values);

/* How many eigenvalues are below zero, and how many are zero to rounding. */
typedef struct eigen_signs {
    size_t negative, zero;
} eigen_signs;

/* Decomposes D^-1 A D^-1, where D = diag(scale) makes the diagonal's entries 1 in size. The signs
 * are A's, and the variables' units do not affect them. A's entries are good to `epsilon`. */
tw_status eigen_scaled(tw_scope *scope, size_t n, double *a, bool vectors, double epsilon,
                       double *scale, double *values, eigen_signs *signs);

#endif

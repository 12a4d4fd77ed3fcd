/* Dense linear algebra on matrices stored by columns. The caller owns every array, and a function
 * allocates only if it takes a scope or says so. */
#ifndef TALWEG_KIT_DENSE_H
#define TALWEG_KIT_DENSE_H

#include <talweg/scope.h>

TW_BEGIN_DECLS

/* C (m x n) = alpha op(A) op(B) + beta C, with inner size k; op is 'N' or 'T'. */
void tw_gemm(char op_a, char op_b, size_t m, size_t n, size_t k, double alpha, const double *a,
             size_t lda, const double *b, size_t ldb, double beta, double *c, size_t ldc);

/* The lower triangle of C (n x n) = alpha op(A) op(A)' + beta C, with op(A) n x k. */
void tw_syrk(char op, size_t n, size_t k, double alpha, const double *a, size_t lda, double beta,
             double *c, size_t ldc);

/* y = alpha op(A) x + beta y, with A m x n. */
void tw_gemv(char op, size_t m, size_t n, double alpha, const double *a, size_t lda,
             const double *x, double beta, double *y);

/* x = op(T)^-1 x, for the 'U'pper or 'L'ower triangle T. */
void tw_trsv(char triangle, char op, size_t n, const double *t, size_t ldt, double *x);

/* Copies the lower triangle over the upper. */
void tw_mirror_lower(size_t n, double *a);

/* A = (A + A') / 2 */
void tw_symmetrize(size_t n, double *a);

/* Inverts a symmetric matrix in place; TW_UNDEFINED where it is singular. `pivots` holds n.
 * Allocates. */
tw_status tw_symmetric_invert(size_t n, double *a, int *pivots);

/* Overwrites the 'L'ower or 'U'pper triangle by its Cholesky factor; false unless A is positive
 * definite. */
bool tw_cholesky(char triangle, size_t n, double *a);

/* Replaces each d[i] by its absolute value, and a zero by the mean of those, or else by 1. Returns
 * whether any was negative. */
bool tw_make_positive(size_t n, double *d);

/* Factors A with (1 + shift) D on its diagonal, where D is that diagonal after tw_make_positive.
 * The shift, positive, grows tenfold until the factor exists. Reads the upper triangle, and writes
 * L to the lower one and D to `diagonal` [n]. TW_UNDEFINED if no shift up to 1e6 serves. */
tw_status tw_cholesky_shifted(size_t n, double *a, double shift, double *diagonal);

/* x = (L L')^-1 x */
void tw_cholesky_solve(size_t n, const double *l, double *x);

/* For `fits`: TW_UNFIT, with the advice, where n eigenvectors are too many for LAPACK. */
tw_status tw_eigen_fits(tw_scope *scope, size_t n, const char *advice);

/* The doubles of workspace that tw_eigen needs for an order up to n. */
size_t tw_eigen_work(size_t n, bool vectors);

/* Solves A v = lambda v, or A v = lambda B v for a positive definite B unless `b` is NULL. Reads
 * the lower triangles and overwrites both matrices: with `vectors`, A by a column for each value.
 * The values ascend. TW_UNDEFINED, with no message, on failure. */
tw_status tw_eigen(size_t n, double *a, double *b, bool vectors, double *values, double *work);

/* tw_eigen for a single use: checks the size, allocates, and fails with a message. */
tw_status tw_eigen_decompose(tw_scope *scope, size_t n, double *a, bool vectors, double *values);

/* How many eigenvalues are below zero, and how many are zero to rounding. */
typedef struct tw_eigen_signs {
    size_t negative, zero;
} tw_eigen_signs;

/* Decomposes D^-1 A D^-1, where D = diag(scale) makes the diagonal's entries 1 in size. The signs
 * are A's, and the variables' units do not affect them. A's entries are good to `epsilon`. */
tw_status tw_eigen_scaled(tw_scope *scope, size_t n, double *a, bool vectors, double epsilon,
                          double *scale, double *values, tw_eigen_signs *signs);

/* A column of length 1 counts as dependent when it lies this near the span of the others: some
 * hundred roundings, and far below the 1e-10 of a polynomial of degree ten. */
#define TW_RANK_TOLERANCE 5e-14

/* QR with column pivoting, A P = Q R. The arrays belong to the scope. */
typedef struct tw_pivoted_qr {
    size_t rank;
    int *order;         /* column j of R is column order[j] of A */
    double *tau, *work; /* as for LAPACK's dgeqp3 */
    size_t work_size;
} tw_pivoted_qr;

tw_status tw_pivoted_qr_init(tw_pivoted_qr *qr, tw_scope *scope, size_t most_columns);

/* Writes R over A (rows x columns, none much longer than 1), and Q'b over b unless it is NULL.
 * Only R's first `rank` rows mean anything, and only from the diagonal on. */
void tw_pivoted_qr_factor(tw_pivoted_qr *qr, size_t rows, size_t columns, double *a, double *b);

/* Updates the n x n upper triangle R so that R'R gains B'B, for `count` more rows B (count x n),
 * which are overwritten. `work` holds TW_QR_WORK * n. */
enum { TW_QR_WORK = 64 };
void tw_qr_add_rows(size_t n, double *r, size_t count, double *rows, double *work);

TW_END_DECLS

#endif

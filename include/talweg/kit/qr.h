/* Triangular factors of matrices that may have dependent columns. */
#ifndef TALWEG_KIT_QR_H
#define TALWEG_KIT_QR_H

#include <talweg/scope.h>

/* A column of length 1 counts as dependent when it lies this near the span of the others: some
 * hundred roundings, and far below the 1e-10 of a polynomial of degree ten. */
#define TRIANGLE_DEPENDENT 5e-14

/* Room for QR with column pivoting: A P = Q R. */
typedef struct pivoted_qr {
    size_t rank;
    int *order; /* column j of R is column order[j] of A */
    double *tau, *work;
    size_t work_size;
} pivoted_qr;

tw_status pivoted_qr_init(pivoted_qr *qr, tw_scope *scope, size_t most_columns);

/* Writes R over A (rows x columns, by columns, none much longer than 1), and Q'b over b unless it
 * is NULL. Only R's first `rank` rows mean anything, and only from the diagonal on. */
void pivoted_qr_factor(pivoted_qr *qr, size_t rows, size_t columns, double *a, double *b);

/* Rotates one more row into an upper triangle that is stored by rows of `width` >= n entries; the
 * entries past n are right-hand sides. `row` is zero before `first`, and is used up. */
void triangle_absorb(size_t n, size_t width, double *triangle, size_t first, double *row);

#endif

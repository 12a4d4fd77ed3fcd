/* Passes over the rows of A x = b. Their sums do not depend on the number of threads. */
#pragma once

#include <talweg/plugin.h>

typedef struct linear_system {
    size_t rows, n;
    const double *a, *b; /* rows x n by rows, and [rows] */
    double *lengths;     /* [n] of A's columns */
    double b_length;
    size_t parts; /* of the rows, which the threads share */
    double *sums; /* each part's */
} linear_system;

/* Fills the members after `b`. */
tw_status system_init(linear_system *s, tw_scope *scope);

/* Gives f = |r|^2 / 2 for r = A x - b, and unless they are NULL g = A'r and r. With `extended` or
 * r, the sums carry twice a double's digits. */
double system_evaluate(const linear_system *s, const double *x, bool extended, double *g,
                       double *r);

/* out = A'A v */
void system_product(const linear_system *s, const double *v, double *out);

/* R of A = QR. The row of a column that depends on earlier ones is zero. */
tw_status system_triangle(const linear_system *s, tw_scope *scope, double *triangle);

/* A strictly convex quadratic program, by the dual active-set method of Goldfarb and Idnani,
 * Math. Program. 27 (1983):
 *
 *     minimize d'Bd / 2 + g'd    subject to    lower <= (d, A d) <= upper. */
#pragma once

#include <talweg/run.h>

typedef struct qp {
    /* The caller fills these; n may change between solves, up to the size that was opened. */
    size_t n, m;
    double *factor;        /* n x n: B's upper Cholesky factor */
    double *g;             /* [n] */
    double *a;             /* m x n, by rows */
    double *lower, *upper; /* [n + m] */

    double *d;           /* [n] */
    double *multipliers; /* [n + m], positive at an upper bound */
    int8_t *side;        /* [n + m]: 1 or -1 where the lower or upper bound is active, else 0 */

    /* With the active normals N: J' B J = I and J' N = (R, 0). */
    double *j, *r;
    size_t *active, count;
    double *u;                      /* the active rows' multipliers */
    double *normal, *primal, *dual; /* J' times the entering normal, and the two directions */
    bool *implied;                  /* [n + m] rows that the active ones meet up to rounding */
} qp;

tw_status qp_open(qp *q, tw_scope *scope, size_t n, size_t m);

/* TW_UNDEFINED where no d meets the constraints. */
tw_status qp_solve(qp *q, tw_run *run);

/* The linearized problem: minimize |R d + Q'r| with |D d| <= radius and x + d within the bounds. */
#pragma once

#include <talweg/kit/dense.h>
#include <talweg/kit/region.h>

typedef struct linear {
    size_t n;
    double *triangle, *qtr; /* R (n x n) and Q'r, from tw_factor */
    double *lengths;        /* [n] of R's columns */
    double *scale;          /* [n] D */

    /* Of the last solve. */
    double damping; /* the root of Marquardt's lambda */
    bool blocked;   /* a bound cut the step short */

    bool *active; /* [n] */
    size_t *free; /* [count] the other variables */
    size_t count;
    tw_pivoted_qr qr;
    double *a, *b;  /* the free columns at length 1, and the residual, after `qr` */
    double *damped; /* S, with S'S = A'A + lambda D^2, and the right-hand side as a last column */
    double *u, *row, *target, *trial;
} linear;

tw_status linear_init(linear *l, tw_run *run);

/* How much of the residual the variables that may move could remove. */
double linear_reducible(linear *l, const tw_run *run, const tw_point *at);

tw_region_step linear_solve(linear *l, const tw_run *run, const tw_point *at, double radius,
                            double *d);

/* v = -(J'J + lambda D^2)^-1 v, over the free variables of the last solve. */
void linear_resolve(linear *l, double *v);

/* |D v| */
double linear_length(const linear *l, const double *v);

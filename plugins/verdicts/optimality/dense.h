/* What the parts of the full test on a small problem share. dense.c states the method. */
#ifndef CORE_DENSE_H
#define CORE_DENSE_H

#include "judge.h"

typedef struct model {
    judge *judge;
    tw_scope *scope;
    size_t n, free;
    double *w, *magnitude; /* [n x n] W, and the sizes of its terms */
    double *terms;         /* [n] the sizes of the terms of the slope and of W x */
    double *own_terms;     /* [n] those of the slope alone */
    double *approach;      /* [n] p */
    double *step;          /* [n] d */
    double *basis;         /* [n x free] Z, then Z times the eigenvectors */
    double *values;        /* [free] rising; infinite with `cholesky` */
    double *cholesky; /* Z'WZ's factor and a spare column where no eigenvalue is small, or NULL */
    double worth;     /* what f changes by when x does by its size */
    double floor;     /* an eigenvalue this small is rounding */
    double *noise;    /* [n x NOISE_SAMPLES], or NULL until it is needed */
    bool curved;      /* a nonlinear constraint is active */
} model;

enum { MOST_PROBED = 16 }; /* directions or variables */

/* dense.c */
/* |z|' |W| |z| */
double stiffness(const model *m, const double *z);
/* Whether variable i takes part in a direction whose curvature is lost in rounding. */
bool is_soft(const model *m, size_t i);
/* Adds -Z (Z'WZ)^-1 Z' slope to d, with each eigenvalue by its size. */
void add_newton_step(const model *m, const double *slope, bool with_flat, double *d);

/* curve.c: whether f falls ever faster along curved constraints, as at an inflection, until some
 * variable has moved by its whole size. */
bool curve_falls(const model *m);

/* fading.c */
/* Overwrites the step. */
bool has_faded_away(const model *m);
/* Whether f falls along a valley that starts in a flat direction and curves away from it. */
bool valley_falls(const model *m, const double *direction);

/* geometry.c */
/* Fills `approach`, `basis`, `free` and `curved`, from the constraints that have multipliers. */
tw_status find_basis(model *m);
/* Whether a move breaks no bound or constraint that the point lies on without pressing. */
bool stays_feasible(const model *m, const double *direction, double sign);
/* The sum of |multiplier * gap|: what it may cost in f to reach the active constraints. */
double cost_of_gaps(const judge *j);

#endif

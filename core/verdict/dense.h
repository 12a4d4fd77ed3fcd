/* What the two parts of the full test on a small problem share. dense.c states the method. */
#ifndef CORE_DENSE_H
#define CORE_DENSE_H

#include "verdict/judge.h"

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
    double *values;        /* [free] rising */
    double worth;          /* what f changes by when x does by its size */
    double floor;          /* an eigenvalue this small is rounding */
    double *noise;         /* [n x NOISE_SAMPLES], or NULL until it is needed */
    bool curved;           /* a nonlinear constraint is active */
} model;

/* geometry.c */
/* Fills `approach`, `basis`, `free` and `curved`, from the constraints that have multipliers. */
tw_status find_basis(model *m);
/* Whether a move breaks no bound or constraint that the point lies on without pressing. */
bool stays_feasible(const model *m, const double *direction, double sign);
/* The sum of |multiplier * gap|: what it may cost in f to reach the active constraints. */
double cost_of_gaps(const judge *j);

#endif

/* The augmented Lagrangian of a run's problem, as a problem with bounds alone (Rockafellar, SIAM J.
 * Control 12, 1974). For lower <= c <= upper, multipliers y and weights rho,
 *
 *     A(x) = f + sum of y r + rho r^2 / 2,    r = the point of [c - upper, c - lower] nearest -y / rho.
 *
 * Its gradient is the Lagrangian's at the multipliers y + rho r. */
#ifndef LAGRANGIAN_AUGMENTED_H
#define LAGRANGIAN_AUGMENTED_H

#include <talweg/plugin.h>

typedef struct augmented {
    tw_problem problem;
    tw_run *run;
    const tw_constraints *set;
    double *y, *rho; /* [m] */

    /* At the latest point that was evaluated. */
    tw_point *point;   /* its y holds y + rho r */
    double *r;         /* [m] */
    double *jacobian;  /* its entries */
    double *curvature; /* the entries of the constraints' Hessian, if `curved` */
    bool curved;
    double *jv; /* [m] */
} augmented;

/* What an optimizer can tell of A without evaluating it. */
tw_problem augmented_outline(const tw_problem *original);

tw_status augmented_init(augmented *a, tw_run *run);

/* Takes an evaluated point as the latest. */
tw_status augmented_adopt(augmented *a, const tw_point *point);

/* A at the latest point, after any change of y or rho; with `gradient` NULL or [n]. */
double augmented_update(augmented *a, double *gradient);

/* out += J'w at the latest point. */
void augmented_add_rows(const augmented *a, const double *w, double *out);

#endif

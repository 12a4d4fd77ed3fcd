/* The quadratic program that stands for the problem near a point, in the program's units. */
#pragma once

#include "common/program.h"
#include "qp.h"

typedef struct model {
    program *p;
    qp q;
    double *hessian; /* n x n, of the Lagrangian */
    int8_t *active;  /* [n + m] the sides that were active in the latest ordinary solve */
    bool elastic;    /* the objective is half the squared violation */
    double weight;   /* of the active rows in the convexified Hessian */
    double damping;  /* added to its diagonal */
    bool modified;   /* its eigenvalues had to be changed */
    double *work;    /* for tw_eigen */

    double *step;        /* [n] the solution, in the user's units */
    double *multipliers; /* [n + m] z, then y */
} model;

tw_status model_open(model *q, program *p);

/* From the program's derivatives. Where the Hessian's eigenvalues have to be changed, they become
 * at least `least`. */
tw_status model_build(model *q, bool elastic, double damping, double least);

/* With c in place of at->c, which a second-order correction changes. TW_UNDEFINED where the
 * linearized constraints cannot be met. */
tw_status model_solve(model *q, const tw_point *at, const double *c);

/* Drops the rows that are inactive in the solution; true if there were any. */
bool model_drop_inactive(model *q);

/* Takes the rows that have multipliers as active, from the next model on. */
void model_set_active(model *q, const double *multipliers);

/* Puts the unit direction of least curvature along the active rows in `step`, and returns that
 * curvature. The model must be built again afterwards. */
double model_least_curvature(model *q, const tw_point *at);

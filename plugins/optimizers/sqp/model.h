/* The quadratic program that stands for the problem near a point, in the program's units. */
#ifndef SQP_MODEL_H
#define SQP_MODEL_H

#include "qp.h"
#include "support/program.h"

typedef struct model {
    program *p;
    qp q;
    double *hessian; /* n x n, of the Lagrangian */
    int8_t *held;    /* [n + m] the sides that were active in the latest ordinary solve */
    bool elastic;    /* the objective is half the squared violation */
    double weight;   /* of the held rows in the convexified Hessian */
    double shift;    /* added to its diagonal */

    double *step;        /* [n] the solution, in the user's units */
    double *multipliers; /* [n + m] z, then y */
} model;

tw_status model_open(model *q, program *p);

/* From the program's derivatives. The shift is at least `damping`; if that leaves the Hessian
 * indefinite, its search starts from `guess`. */
tw_status model_build(model *q, bool elastic, double damping, double guess);

/* With c in place of at->c, which a second-order correction changes. TW_UNDEFINED where the
 * linearized constraints cannot be met. */
tw_status model_solve(model *q, const tw_point *at, const double *c);

/* Keeps the solution's active set for the next model. */
void model_hold_active(model *q);

/* Puts the unit direction of least curvature along the held rows in `step`, and returns that
 * curvature. The model must be built again afterwards. */
double model_find_bend(model *q, const tw_point *at);

#endif

/* The outer-product form of a Hessian, H ~ sum of b b' + a diagonal penalty (Bishop 5.4.2), whether
 * the vectors b come from a model's curvature factors or from the Jacobian of residuals. */
#ifndef TALWEG_KIT_OUTER_H
#define TALWEG_KIT_OUTER_H

#include <talweg/plugin.h>

typedef struct tw_outer {
    const tw_curvature *curvature; /* or NULL for residuals */
    const double *penalty;         /* [n] */
    size_t capacity;               /* the most vectors that a pass hands over at once */
    double *block;                 /* [capacity x n], a vector after another */

    /* For residuals: the Jacobian, or the n x n triangle of its QR factors, which has the same
     * outer product. */
    double *jacobian, *residuals;
    size_t rows;
    tw_point *point; /* where the triangle is taken; NULL if the Jacobian is kept whole */
} tw_outer;

enum {
    TW_OUTER_PASSES = 1,  /* tw_outer_pass will be called */
    TW_OUTER_EACH_ROW = 2 /* its vectors must be the data's own, never the triangle's */
};

typedef void tw_outer_sink(void *self, const double *b, size_t count);

bool tw_outer_offered(const tw_problem *problem);
tw_status tw_outer_fits(tw_scope *scope, const tw_problem *problem, unsigned needs);
tw_status tw_outer_open(tw_outer *o, tw_scope *scope, tw_run *run, unsigned needs);

/* Call at each new point, before the functions below. */
tw_status tw_outer_update(tw_outer *o, tw_run *run, const tw_point *at);

/* Pays for a visit to all of a model's curvature factors. The functions below pay for their own. */
tw_status tw_outer_charge(const tw_outer *o, tw_run *run, const tw_point *at);

/* Hands every b to `sink`, in blocks. */
tw_status tw_outer_pass(tw_outer *o, tw_run *run, const tw_point *at, tw_outer_sink *sink,
                        void *self);

/* These include the penalty. */
tw_status tw_outer_product(tw_outer *o, tw_run *run, const tw_point *at, const double *v,
                           double *bv);
tw_status tw_outer_matrix(tw_outer *o, tw_run *run, const tw_point *at, double *b);
tw_status tw_outer_diagonal(tw_outer *o, tw_run *run, const tw_point *at, double *d);

#endif

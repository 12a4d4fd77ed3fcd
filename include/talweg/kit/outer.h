/* The outer-product form of a Hessian, H ~ sum of b b' + a diagonal penalty (Bishop 5.4.2), whether
 * the vectors b come from a model's curvature factors or from the Jacobian of residuals. */
#ifndef TALWEG_KIT_OUTER_H
#define TALWEG_KIT_OUTER_H

#include <talweg/plugin.h>

typedef struct outer {
    const tw_curvature *curvature; /* or NULL for residuals */
    const double *penalty;         /* [n] */
    size_t capacity;               /* the most vectors that a pass hands over at once */
    double *block;                 /* [capacity x n], a vector after another */

    /* For residuals: the Jacobian, or the n x n triangle of its QR factors, which has the same
     * outer product. */
    double *jacobian, *residuals;
    size_t rows;
    tw_point *point; /* where the triangle is taken; NULL if the Jacobian is kept whole */
} outer;

enum {
    OUTER_PASSES = 1,  /* outer_pass will be called */
    OUTER_EACH_ROW = 2 /* its vectors must be the data's own, never the triangle's */
};

typedef void outer_sink(void *self, const double *b, size_t count);

bool outer_offered(const tw_problem *problem);
tw_status outer_fits(tw_scope *scope, const tw_problem *problem, unsigned needs);
tw_status outer_open(outer *o, tw_scope *scope, tw_run *run, unsigned needs);

/* Call at each new point, before the functions below. */
tw_status outer_update(outer *o, tw_run *run, const tw_point *at);

/* Pays for a visit to all of a model's curvature factors. The functions below pay for their own. */
tw_status outer_charge(const outer *o, tw_run *run, const tw_point *at);

/* Hands every b to `sink`, in blocks. */
tw_status outer_pass(outer *o, tw_run *run, const tw_point *at, outer_sink *sink, void *self);

/* These include the penalty. */
tw_status outer_product(outer *o, tw_run *run, const tw_point *at, const double *v, double *bv);
tw_status outer_matrix(outer *o, tw_run *run, const tw_point *at, double *b);
tw_status outer_diagonal(outer *o, tw_run *run, const tw_point *at, double *d);

#endif

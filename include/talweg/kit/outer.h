/* The outer-product (Gauss-Newton) matrix: the sum of b b', plus a diagonal penalty (Bishop 5.4.2).
 * The vectors b are a model's curvature factors, or the rows of the residuals' Jacobian.
 *
 * Each function charges the run for its evaluations, and returns their errors: TW_UNDEFINED where
 * a derivative is not finite. The caller owns the arrays. */
#ifndef TALWEG_KIT_OUTER_H
#define TALWEG_KIT_OUTER_H

#include <talweg/plugin.h>

TW_BEGIN_DECLS

typedef struct tw_outer tw_outer;

/* The bits of `needs`. */
enum {
    TW_OUTER_PASSES = 1,  /* tw_outer_pass or tw_outer_factor will be called */
    TW_OUTER_EACH_ROW = 2 /* b are the Jacobian's own rows, never those of its QR factor */
};

bool tw_outer_offered(const tw_problem *problem);

/* For `fits`: TW_UNFIT, with advice, unless it is offered and fits in memory. */
tw_status tw_outer_fits(tw_scope *scope, const tw_problem *problem, unsigned needs);

/* It lives as long as the scope. NULL without memory. */
tw_outer *tw_outer_open(tw_scope *scope, tw_run *run, unsigned needs);

/* The penalty's diagonal [n]. */
const double *tw_outer_penalty(const tw_outer *o);

/* Call at each new point, and leave `at` unchanged while the functions below are used there. */
tw_status tw_outer_update(tw_outer *o, const tw_point *at);

/* These include the penalty. */
tw_status tw_outer_product(tw_outer *o, const double *v, double *bv);
tw_status tw_outer_matrix(tw_outer *o, double *b);
tw_status tw_outer_diagonal(tw_outer *o, double *d);

/* Charges for a pass over a model's curvature factors that the caller makes itself. */
tw_status tw_outer_charge(const tw_outer *o);

/* Hands every b to `sink`, `count` vectors of n entries at a time. */
typedef void tw_outer_sink(void *self, const double *b, size_t count);
tw_status tw_outer_pass(tw_outer *o, tw_outer_sink *sink, void *self);

/* The upper triangle R (size x size) with R'R = the matrix + alpha I, in the `size` variables of
 * `chosen`, which ascend; NULL stands for all. It is accurate for a tiny alpha too. `r` holds
 * n x n. */
tw_status tw_outer_factor(tw_outer *o, double alpha, const size_t *chosen, size_t size, double *r);

/* P = (R'R)^-1, the sequential inverse (Bishop 5.4.3), or TW_UNDEFINED. `p` may be `r`. */
tw_status tw_outer_invert(size_t size, const double *r, double *p);

TW_END_DECLS

#endif

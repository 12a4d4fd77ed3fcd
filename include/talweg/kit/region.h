/* Steps from the model g's + s'Bs / 2, with B from a Hessian estimator, and the trust region that
 * bounds them. A model lives as long as its run; leave `at` unchanged between its updates. */
#ifndef TALWEG_KIT_REGION_H
#define TALWEG_KIT_REGION_H

#include <talweg/kit/line.h>

TW_BEGIN_DECLS

/* It starts as zeros. tw_quadratic_within chooses the first radius; otherwise the caller does. */
typedef struct tw_region {
    tw_progress progress;
    double radius;
    double ratio;                      /* of the last trial's decrease to the model's */
    unsigned successes;                /* steps in a row to the boundary, as good as predicted */
    unsigned failures, noisy_failures; /* trials in a row, and those within the noise of f */
} tw_region;

typedef struct tw_region_step {
    double length;    /* in the region's norm */
    double predicted; /* the decrease, positive */
} tw_region_step;

/* Tests the trial `next`, whose evaluation with its gradient gave `evaluated`, and resizes the
 * region. Returns TW_OK to accept it, TW_UNDEFINED to try again, or else what `step` should. */
tw_status tw_region_update(tw_region *r, tw_run *run, const tw_point *at, const tw_point *next,
                           tw_status evaluated, tw_region_step step);

/* Rejects a step, and shrinks the region to a share of its length. Returns as tw_region_update. */
tw_status tw_region_shrink(tw_region *r, double length, double share);

/* next->x = at->x + s, within the bounds and on at's batch. TW_STALLED if that is at->x, and
 * TW_UNDEFINED if it is not finite. */
tw_status tw_place_step(const tw_run *run, const tw_point *at, const double *s, tw_point *next);

/* The step lengths from a saddle, for any merit function. They grow while it falls, and shrink
 * until it has. The caller sets the first three members and zeroes the rest. */
typedef struct tw_saddle_search {
    double t;         /* the length to try next */
    double noise;     /* in the merit function */
    double curvature; /* for t = 1; if negative, a step must achieve a share of what it predicts */
    unsigned trials;
    bool found, shortened;
} tw_saddle_search;

bool tw_saddle_continues(const tw_saddle_search *s);

/* Whether to move to the trial at t, which it then changes. The merit function's `change` is
 * infinite where it is undefined, and its `slope` is 0 where unknown. */
bool tw_saddle_accepts(tw_saddle_search *s, double change, double slope);

/* That search on f along v, a direction of negative curvature, which it may reverse; TW_STALLED if
 * f does not fall. It ignores bounds. `spare` is a point to work in. */
tw_status tw_leave_saddle(tw_run *run, const tw_point *at, double *v, tw_point *spare,
                          tw_point *next);

/* The model with a dense B. It is solved in the variables D s, where the diagonal D gives B entries
 * near 1, so that the steps do not depend on units. TW_STALLED where B cannot be decomposed. */
typedef struct tw_quadratic tw_quadratic;

/* For `fits`, and for `init`; `hessian` is a TW_PLUGIN option. In an update, D falls to no less
 * than `memory` times itself: 0.5 suits a trust region, and 0 a line search. */
tw_status tw_quadratic_fits(tw_scope *scope, const tw_problem *problem, const tw_node *hessian);
tw_status tw_quadratic_open(tw_run *run, const tw_node *hessian, double memory,
                            tw_quadratic **opened);

/* Moves to a point. Gives |D^-1 g|, and D [n] unless `scale` is NULL. */
tw_status tw_quadratic_update(tw_quadratic *q, const tw_point *at, double *gradient,
                              const double **scale);

/* The Newton step of B with absolute eigenvalues. Along a direction of no curvature it is long if
 * f falls there, and zero otherwise. `saddle` gets the direction of the most negative curvature,
 * which lasts until the next update, or NULL. */
tw_status tw_quadratic_descent(tw_quadratic *q, double *step, double **saddle);

/* The model's minimizer with |D step| <= radius. A radius of 0 is replaced by one to begin with. */
tw_status tw_quadratic_within(tw_quadratic *q, double *radius, double *step,
                              tw_region_step *result);

/* The model with products alone, solved inexactly by conjugate gradients. `preconditioner` and
 * `own` choose M as for tw_metric_init. */
typedef struct tw_steihaug tw_steihaug;

tw_status tw_steihaug_fits(tw_scope *scope, const tw_problem *problem, const tw_node *hessian,
                           const tw_node *preconditioner);
tw_status tw_steihaug_open(tw_run *run, const tw_node *hessian, const tw_node *preconditioner,
                           bool own, tw_steihaug **opened);

/* Moves to a point, and gives sqrt(g'M^-1 g). */
tw_status tw_steihaug_update(tw_steihaug *k, const tw_point *at, double *gradient);

/* A direction of descent with sqrt(d'M d) <= radius, which may be infinite. */
tw_status tw_steihaug_solve(tw_steihaug *k, double radius, double *d, tw_region_step *result);

/* Seeks negative curvature from a random vector, and calls tw_leave_saddle; else TW_STALLED. */
tw_status tw_steihaug_leave_saddle(tw_steihaug *k, tw_point *next);

/* Whether the Hessian's entries, and so its diagonal, cost about as much as a few products. */
bool tw_has_sparse_hessian(const tw_problem *problem);

TW_END_DECLS

#endif

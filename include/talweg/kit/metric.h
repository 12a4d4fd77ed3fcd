/* A positive definite M to solve with: from an estimator, or the problem's own, or the identity. */
#ifndef TALWEG_KIT_METRIC_H
#define TALWEG_KIT_METRIC_H

#include <talweg/plugin.h>

typedef struct metric {
    tw_run *run;
    tw_estimator *estimator;
    const tw_preconditioner *own;
    double *diagonal; /* [n] positive, where the estimator has one at hand */
    double *factor;   /* n x n, for an estimator that does not solve by itself */
    enum { METRIC_IDENTITY, METRIC_SOLVE, METRIC_DIAGONAL } form;
} metric;

/* Whether an estimator's own form is a solve or an inverse. */
tw_status solves_itself(tw_scope *scope, const tw_node *spec, bool *solves);

tw_status metric_fits(tw_scope *scope, const tw_problem *problem, const tw_node *spec);

/* Without a `spec`, takes the problem's own preconditioner if `own` allows. */
tw_status metric_init(metric *m, tw_run *run, const tw_node *spec, bool own);

/* A matrix is shifted until it is positive definite. A solve whose diagonal is not positive gives
 * way to the sizes of that diagonal. */
tw_status metric_update(metric *m, const tw_point *at);

/* out = M^-1 v, and *square = v'out. If that shows M not to be positive definite, it is replaced
 * until the next update, and the result is TW_UNDEFINED. */
tw_status metric_solve(metric *m, const double *v, double *out, double *square);

#endif

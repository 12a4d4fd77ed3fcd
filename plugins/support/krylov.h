/* Newton's equation B d = -g by preconditioned conjugate gradients, from products alone. */
#ifndef SUPPORT_KRYLOV_H
#define SUPPORT_KRYLOV_H

#include "support/progress.h"

/* A positive definite M: an estimator's matrix, or the problem's own, or the identity. */
typedef struct metric {
    tw_run *run;
    tw_estimator *estimator;
    const tw_preconditioner *own;
    double *diagonal; /* [n], where the estimator has one at hand */
    enum { METRIC_IDENTITY, METRIC_SOLVE, METRIC_DIAGONAL } form;
} metric;

/* Without a `spec`, takes the problem's own preconditioner if `own` allows. */
tw_status metric_init(metric *m, tw_run *run, const tw_node *spec, bool own);

/* An estimator whose diagonal is not positive gives way to the sizes of that diagonal. */
tw_status metric_update(metric *m, const tw_point *at);

/* out = M^-1 v, and *square = v'out. If that shows M not to be positive definite, it is replaced
 * until the next update, and the result is TW_UNDEFINED. */
tw_status metric_solve(metric *m, const double *v, double *out, double *square);

/* Whether the Hessian's entries, and so its diagonal, cost about as much as a few products. */
static inline bool has_sparse_hessian(const tw_problem *problem)
{
    tw_pattern pattern;
    return problem->hessian_pattern && problem->hessian_pattern(problem->self, &pattern) == TW_OK &&
           pattern.count <= 100 * problem->n;
}

typedef struct krylov {
    tw_run *run;
    const tw_point *at;
    tw_estimator *hessian;
    metric metric;
    double *r, *z, *p, *bp; /* [n] the residual, M^-1 r, the direction, and B p */
    double *scaled;         /* [n] M^-1 g */
    double gradient;        /* its length, sqrt(g' M^-1 g) */
    double first, last;     /* |g| at the first point and at the last */
    double tolerance;       /* the residual to reach, relative to the gradient */
} krylov;

tw_status krylov_fits(tw_scope *scope, const tw_problem *problem, const tw_node *hessian,
                      const tw_node *preconditioner);
tw_status krylov_init(krylov *k, tw_run *run, const tw_node *hessian, const tw_node *preconditioner,
                      bool own);
tw_status krylov_update(krylov *k, const tw_point *at);

/* A direction of descent with sqrt(d'M d) <= radius, which may be infinite. */
tw_status krylov_solve(krylov *k, double radius, double *d, region_step *result);

/* Seeks negative curvature that the gradient does not show, and steps along it; else TW_STALLED.
 * `spare` is a point to work in. */
tw_status krylov_leave_saddle(krylov *k, tw_point *spare, tw_point *next);

#endif

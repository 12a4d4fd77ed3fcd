/* Newton's equation B d = -g by preconditioned conjugate gradients, from products alone. */
#ifndef TALWEG_KIT_STEIHAUG_H
#define TALWEG_KIT_STEIHAUG_H

#include <talweg/kit/metric.h>
#include <talweg/kit/region.h>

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

/* The model g's + s'Bs / 2 with a dense B. It is solved in the variables D s, where the diagonal D
 * gives B entries near 1, so that the steps do not depend on units. */
#ifndef TALWEG_KIT_QUADRATIC_H
#define TALWEG_KIT_QUADRATIC_H

#include <talweg/kit/region.h>

typedef struct quadratic {
    tw_run *run;
    const tw_point *at;
    size_t n;
    double memory;  /* the share of its last value below which D does not fall */
    double *scale;  /* [n] D */
    double *b;      /* n x n: D^-1 B D^-1, or once decomposed its eigenvectors V */
    double *g;      /* [n] D^-1 g */
    double *values; /* [n] the eigenvalues, rising */
    double *slopes; /* [n] V' D^-1 g */
    double *s;      /* [n] */
    double *newton; /* [n] D times the Newton step, if `definite` */
    double flat;    /* an eigenvalue below this in size may be rounding */
    unsigned lost;  /* points in a row with a singular B, and all slopes within rounding */
    bool definite, decomposed;
    double *work;
    int *integers;
    size_t work_size;
} quadratic;

/* For `fits`: whether the estimator's matrix and the work on it fit in memory. */
tw_status quadratic_fits(tw_scope *scope, const tw_problem *problem, const tw_node *hessian);

tw_status quadratic_init(quadratic *q, tw_run *run, double memory);

/* Takes B at a new point from the estimator, and tries Cholesky's factorization. */
tw_status quadratic_update(quadratic *q, tw_estimator *estimator, const tw_point *at);

/* The Newton step of B with each eigenvalue replaced by its size. A flat direction gets a long
 * stride if f falls along it, and none otherwise. */
tw_status quadratic_descent(quadratic *q, double *step);

/* The direction of the most negative curvature, if quadratic_descent met any. */
bool quadratic_saddle(const quadratic *q, double *direction);

/* The model's least point with |D step| <= radius. */
tw_status quadratic_within(quadratic *q, double radius, double *step, region_step *result);

/* A radius to begin with. */
double quadratic_first_radius(const quadratic *q);

#endif

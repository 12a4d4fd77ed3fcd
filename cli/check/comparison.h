/* Compares a derivative with differences of its function, over many step lengths. */
#pragma once

#include "cli/check/trial.h"
#include "run/task.h"

typedef struct comparison {
    const char *derivative, *function; /* the plugin's names for the two */
    void *self;
    size_t n, count;             /* of variables, and of the function's values */
    const double *x;             /* [n] */
    const double *lower, *upper; /* [n], or both NULL */
    const double *typical_size;  /* [n] each variable's typical size; NULL for ones */
    double epsilon;              /* of the arithmetic */
    /* May return TW_UNDEFINED. */
    tw_status (*values)(void *self, const double *x, double *f);
    /* The claimed derivative at x along v; `df` comes full of NaN. */
    tw_status (*along)(void *self, const double *v, double *df);
    /* [n] in place of `along`, where value j % count is the only one that depends on variable j. */
    const double *partials;
    /* Names the derivative of a value in a variable. */
    const char *(*entry)(void *self, size_t value, size_t variable);
} comparison;

/* Fails only where the differences converge to another number, so a kink or noise is no fault. */
tw_status comparison_check(tw_scope *parent, const comparison *c);

/* derivatives.c: all of a problem's, at the start for this seed and at a point near it. Without
 * `objective`, those of the constraints alone. Remarks on what it has compared. */
tw_status derivatives_check(tw_scope *scope, const task *t, size_t seed, bool objective);

/* The first entry that differs by more than `tolerance` times the largest, or `count`. NaN
 * differs from everything. */
size_t first_difference(size_t count, const double *a, const double *b, double tolerance);

/* `count` normal numbers times `spread`; NULL without memory. */
double *draw_normals(tw_scope *scope, tw_random *random, size_t count, double spread);

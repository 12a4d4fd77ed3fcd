/* For an optimizer that wraps another library: the library's evaluations go through the run, and
 * the run's iterates are the best points that it has found. */
#pragma once

#include "common/program.h"

typedef struct external {
    tw_run *run;
    tw_point *latest, *best;
    double largest;      /* of |f| and |c| so far */
    tw_status evaluated; /* of `latest`: TW_OK or TW_UNDEFINED */
    tw_status status;    /* once this is not TW_OK, the library must stop, and `step` return it */
} external;

/* A point that violates no constraint by more than this counts as feasible in choosing the best. */
#define EXTERNAL_FEASIBLE 1e-9

tw_status external_init(external *e, tw_run *run);

/* Makes the run's start both the latest and the best point. */
void external_begin(external *e, const tw_point *at);

/* Whether a call into the run succeeded; keeps a status from which there is no recovery. */
bool external_check(external *e, tw_status status);

/* Evaluates `latest` at x, moved into the bounds, unless it is there already. */
bool external_evaluate(external *e, const double *x, bool gradient);

/* What to tell the library of f or c where they are undefined: worse than all so far, yet finite,
 * since interpolation turns infinity into NaN, on which COBYLA never returns. */
static inline double external_undefined(const external *e)
{
    return fmin(10 * e->largest + 1, 1e100);
}

/* Makes `latest` the best point if it is nearer to feasible, or feasible and lower. */
bool external_keep(external *e);

/* What `step` returns once a library that owns its loop has ended. `answer` is its x if it claims
 * success, or else NULL for the best point. */
tw_status external_conclude(external *e, const double *answer, const tw_outcome *outcome,
                            tw_point *next);

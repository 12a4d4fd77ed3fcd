/* For methods whose steps are costly: telling progress from rounding, and sizing a trust region. */
#ifndef TALWEG_KIT_REGION_H
#define TALWEG_KIT_REGION_H

#include <talweg/kit/line.h>

/* It starts as zeros. */
typedef struct progress {
    line_history history;
    double move; /* the last step's length, relative to x's */
} progress;

/* Call before each step, with any measure of the gradient's size. TW_STALLED once the steps have
 * ceased to set records in f or in that measure. */
tw_status progress_check(progress *p, const tw_run *run, const tw_point *at, double gradient);

/* Call after each step. */
void progress_note(progress *p, const tw_run *run, const tw_point *at, const tw_point *next);

/* The size that x[i] is known to take, or 0. */
static inline double variable_size(const tw_run *run, const double *x, size_t i)
{
    return fmax(fabs(x[i]), fabs(run->start[i]));
}

typedef struct region {
    progress progress;
    double radius;
    double ratio;                       /* of the last trial's decrease to the model's */
    unsigned successes;                 /* steps in a row to the edge, as good as predicted */
    unsigned failures, hidden_failures; /* trials in a row */
} region;

typedef struct region_step {
    double length;    /* in the region's norm */
    double predicted; /* the decrease, positive */
} region_step;

/* Judges the trial `next`, whose evaluation with its gradient gave `evaluated`, and resizes the
 * region. Returns TW_OK to accept it, TW_UNDEFINED to try again, or else what `step` should. */
tw_status region_judge(region *r, tw_run *run, const tw_point *at, const tw_point *next,
                       tw_status evaluated, region_step step);

/* After a failed trial, shrinks the region to a share of its length. Returns as region_judge. */
tw_status region_shrink(region *r, double length, double share);

/* next->x = at->x + s, within the bounds and on at's batch. TW_STALLED if that is at->x, and
 * TW_UNDEFINED if it is not finite. */
tw_status place_step(const tw_run *run, const tw_point *at, const double *s, tw_point *next);

/* A step from a saddle along v, a direction of negative curvature, which may be reversed. It goes
 * by slopes where values cannot tell. `spare` is a point to work in. */
tw_status leave_saddle(tw_run *run, const tw_point *at, double *v, tw_point *spare, tw_point *next);

#endif

/* The problems on which plugins are tried. They are small and well scaled, so that a slow method
 * or a fixed step is no fault. */
#ifndef CHECK_SPECIMEN_H
#define CHECK_SPECIMEN_H

#include "cli/check/trial.h"
#include "run/run.h"

enum { SPECIMEN_SIZE = 4, SPECIMEN_MEMORY = 256 };

/* f = |r|^2 / 2, where r[i] = d[i] + shear d[i-1] + bend d[i-1]^2 and d = x - specimen_center. The
 * Jacobian is triangular with ones on its diagonal, so the center is the only stationary point.
 * The rows are all alike. */
typedef struct specimen {
    double shear, bend;
    double wall;                 /* unless 0, f is undefined where x[0] is above it */
    bool refuses;                /* there it returns TW_UNDEFINED, in place of giving NaN */
    const double *lower, *upper; /* or NULL */
    const tw_node *constraint;   /* a plugin, or NULL */

    run *run;
    double calls[TW_COUNTER_COUNT];
    size_t visits;
    double visited[SPECIMEN_MEMORY][SPECIMEN_SIZE]; /* the first points evaluated */
} specimen;

extern const double specimen_center[SPECIMEN_SIZE], specimen_start[SPECIMEN_SIZE];

double specimen_value(const specimen *p, const double *x);

/* Makes p->run. A call that this run has not counted fails the trial. */
tw_status specimen_open(tw_scope *scope, specimen *p);

/* Writes a pipeline that trains a small network by two optimizers, and its data. */
tw_status specimen_pipeline(const subject *s, const char **path);

/* A run on a specimen, or where the subject does not fit that, on the network; and a point near
 * the minimum. */
tw_status specimen_for(subject *s, unsigned uses, tw_run **opened, tw_point **at);

#endif

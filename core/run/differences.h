/* Derivatives by differences of second order, which never leave the bounds. */
#ifndef CORE_DIFFERENCES_H
#define CORE_DIFFERENCES_H

#include "run/task.h"

typedef struct function {
    tw_status (*call)(void *self, const double *x, double *values);
    void *self;
    size_t count; /* of values */
} function;

/* The doubles of `work` that these need. */
size_t differences_work(size_t n, size_t count);

/* The count x n Jacobian, by columns. The step is `stretch` times the one that suits exact values.
 */
tw_status differences(const task *t, const function *f, const double *x, double stretch,
                      double *work, double *jacobian);

/* The Jacobian times v. */
tw_status differences_along(const task *t, const function *f, const double *x, const double *v,
                            double stretch, double *work, double *out);

#endif

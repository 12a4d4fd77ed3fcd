/* Drives a Hessian estimator, and derives the forms that it lacks from those that it has. */
#ifndef CORE_ESTIMATOR_H
#define CORE_ESTIMATOR_H

#include "run/run.h"

/* Whether the matrices that `uses` would take fit in memory. */
tw_status estimator_room(const instance *i, const tw_problem *problem, unsigned uses);

tw_status estimator_open(tw_run *r, const tw_node *spec, unsigned uses, tw_estimator **opened);
tw_status estimator_update(tw_estimator *public, const tw_point *at);
tw_status estimator_use(tw_estimator *public, unsigned use, const double *v, double *out);

#endif

/* Derives the forms that a Hessian estimator lacks from those that it has. The core serves these to
 * plugins, as talweg/hessian.h describes. */
#pragma once

#include <talweg/hessian.h>

/* Whether the matrices that `uses` lead to fit in memory. */
tw_status tw_forms_fit(const tw_instance *i, const tw_problem *problem, unsigned uses);

tw_status tw_forms_open(tw_run *r, const tw_instance *i, unsigned uses, tw_estimator **opened);
tw_status tw_forms_update(tw_estimator *public, const tw_point *at);
tw_status tw_forms_apply(tw_estimator *public, unsigned use, const double *v, double *out);

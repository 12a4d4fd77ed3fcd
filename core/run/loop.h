/* The one loop that drives every optimizer, nested ones too. */
#pragma once

#include "run/run.h"

/* Runs an optimizer from `start` to its end, and leaves the outcome in r->outcome and the last good
 * point, on all rows, in r->at. The optimizer's own limits replace those of `stop`. */
tw_status loop_run(run *r, const tw_node *optimizer, const limits *stop, const double *start);

tw_status loop_minimize(tw_run *public, const tw_nested *given, const tw_point *from, tw_point *to,
                        tw_outcome *outcome);
tw_status loop_advance(tw_run *public, const tw_point *point);
tw_status loop_conclude(tw_run *public, const tw_outcome *outcome);

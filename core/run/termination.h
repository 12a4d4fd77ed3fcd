/* From why a run's loop ended to its status and its sentence. */
#pragma once

#include "run/run.h"

/* `last` is what ended the loop. Evaluates r->at on all rows, and fills r->outcome. */
tw_status termination_finish(run *r, tw_status last);

/* Whether a run that this one is nested in has ended. */
bool termination_of_parent(const run *r);

const char *stop_name(tw_stop stop);

/* Looks at each iterate: fills the trace, tests the goals and the limits, and calls for a verdict
 * at a candidate stop. None of it is charged to the method. */
#ifndef CORE_WATCH_H
#define CORE_WATCH_H

#include "run/run.h"
#include "verdict/verdict.h"

typedef struct watch watch;

/* NULL without memory. */
watch *watch_new(run *r);

/* At r->at; `before` is the iterate before it, or NULL. TW_STOPPED when the run ends there. */
tw_status watch_iterate(run *r, const tw_point *before);

/* Writes the trace's row for this iteration. */
void watch_record(run *r, const tw_point *point, const residuals *measured, bool metrics);

/* Whether the first-order error has fallen so far that a full verdict is worth its cost. */
bool watch_is_hopeful(const run *r, const residuals *measured);

#endif

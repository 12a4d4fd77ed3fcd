/* Every derivative that a problem and its constraints give, against differences. */
#pragma once

#include "run/task.h"

/* At the start for this seed, and at a point near it. Without `objective`, those of the
 * constraints alone. Remarks on what it has compared. */
tw_status derivatives_check(tw_scope *scope, const task *t, size_t seed, bool objective);

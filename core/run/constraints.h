/* Joins a problem's own constraints and bounds with those of the pipeline's sets. */
#pragma once

#include "run/task.h"

/* `formulas` is one constraint plugin and `listed` a list of them; either may be NULL. Leaves the
 * task's problem with both bounds or neither, and with one tw_constraints or none. */
tw_status constraints_combine(task *t, const tw_node *formulas, const tw_node *listed);

/* The lower triangle of an n x n matrix, by columns. */
tw_status pattern_triangle(tw_scope *scope, size_t n, tw_pattern *pattern);

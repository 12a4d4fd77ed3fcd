/* `--set`: changes to a pipeline from the command line. */
#pragma once

#include "pipeline/plan.h"

/* Applies "a.b.0=VALUE". Paths in VALUE start from the pipeline's folder. */
tw_status tree_assign(tw_scope *scope, const char *assignment, const tw_node **root);

/* plan_parse and plan_expand, with the assignments in between. */
tw_status plan_read_with(tw_scope *scope, const char *path, const char *text,
                         const char *const *assignments, size_t count, plan *p);

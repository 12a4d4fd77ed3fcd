/* Which of a folder's stored runs are still current. */
#pragma once

#include "pipeline/plan.h"

/* Whether the run finished, with the same options, data and plugins. `problem_inputs` are the
 * files that its problem has just read. */
bool resume_is_current(tw_scope *scope, const char *folder, const job *j, const json_t *stored,
                       const json_t *problem_inputs);

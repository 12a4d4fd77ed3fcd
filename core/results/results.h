/* results.json as a whole, and the reports that are made from it. */
#ifndef CORE_RESULTS_H
#define CORE_RESULTS_H

#include "results/folder.h"
#include "results/job.h"

/* With empty lists of problems and runs. The scope keeps it; NULL without memory. */
json_t *results_new(tw_scope *scope, const plan *p);

/* An entry of "problems". */
json_t *results_problem(const variant *v, const task *t);
/* Every run of a pipeline, in this process, without the reports. `folder` may be NULL. */
tw_status pipeline_run(tw_scope *scope, const char *path, const char *folder, json_t **results);

/* Makes the reports, and writes results.json last. */
tw_status results_finish(tw_scope *parent, json_t *results, const char *folder);

/* Reads a results folder, of this format or an earlier one. The scope keeps it. */
tw_status results_read(tw_scope *scope, const char *folder, json_t **results);
/* Refuses stored results or a stored model of a format that this version does not know. */
tw_status results_check_format(tw_scope *scope, const char *path, const json_t *stored);

#endif

/* Results and models that an earlier command stored. */
#pragma once

#include "results/results.h"

/* Reads a results folder, of this format or an earlier one. The scope keeps it. */
tw_status results_read(tw_scope *scope, const char *folder, json_t **results);
/* FOLDER/PREFIXNAME, which the scope keeps; NULL if it cannot be read. */
json_t *stored_load(tw_scope *scope, const char *folder, const char *prefix, const char *name);
/* Refuses stored results or a stored model of a format that this version does not know. */
tw_status results_check_format(tw_scope *scope, const char *path, const json_t *stored);

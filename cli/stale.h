/* Removes from a results folder what new runs make stale. */
#pragma once

#include "results/folder.h"

/* results.json goes too, so that the folder is unfinished until the new one is written. */
tw_status folder_remove_reports(tw_scope *scope, const char *folder);

/* Removes a stored run, given its folder "runs/NAME/": its record, the files that the record lists,
 * and the drafts that a killed writer left. */
tw_status folder_remove_run(tw_scope *scope, const char *folder, const char *prefix);

/* A pipeline's only run has its analyses' files at the top. This takes those of any other run away,
 * and marks that run as unfinished. */
tw_status folder_clear_top(tw_scope *scope, const char *folder, const char *only_prefix);

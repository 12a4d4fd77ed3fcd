/* The results folder: who may write to it, and what is removed from it. */
#ifndef CORE_FOLDER_H
#define CORE_FOLDER_H

#include "context.h"

/* What a folder may hold beforehand. */
typedef enum folder_use { FOLDER_EMPTY, FOLDER_RESUME, FOLDER_FORCE } folder_use;

/* The files that every finished folder has at its top, then NULL. */
extern const char *const folder_own_files[];

/* Makes the folder, locks it until the scope closes, and removes its old reports. */
tw_status folder_claim(tw_scope *scope, const char *folder, folder_use use);

/* Removes a stored run, given its folder "runs/NAME/": its record, the files that the record lists,
 * and the drafts that a killed writer left. */
tw_status folder_remove_run(tw_scope *scope, const char *folder, const char *prefix);

/* A pipeline's only run has its analyses' files at the top. This takes those of any other run away,
 * and marks that run as unfinished. */
tw_status folder_clear_top(tw_scope *scope, const char *folder, const char *only_prefix);

#endif

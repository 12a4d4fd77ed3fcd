/* A trial tests one requirement on a plugin, in a process of its own, so that a crash or a hang is
 * a result like any other. */
#pragma once

#include "plugin/instance.h"

#include <stdnoreturn.h>

typedef struct subject {
    tw_scope *scope;
    const tw_node *spec; /* the plugin with its options */
    instance instance;
    const char *folder; /* for files, which the command removes */
    const void *data;   /* the current trial's */
} subject;

/* TW_OK passes, and TW_UNFIT skips. The rest fail; each but the first leaves its reason as the
 * scope's message. A suite ends with an empty trial. */
typedef struct trial {
    const char *name;
    tw_status (*perform)(subject *s);
    const void *data; /* for trials that share a function */
} trial;

extern const trial problem_suite[], layer_suite[], loss_suite[], optimizer_suite[], search_suite[],
    constraint_suite[], hessian_suite[], analysis_suite[], reader_suite[], report_suite[],
    verdict_suite[];

typedef struct finding {
    tw_status status;
    bool hung;
    char text[4096]; /* the reason, or else the remarks */
    size_t cause;    /* where the reason starts, after its place in a file */
} finding;

/* Calls `perform` in a child, which hangs once `patience` seconds pass without a trial_calling.
 * The caller must not have run OpenMP code, which does not survive a fork. */
finding trial_isolate(tw_scope *scope, double patience, tw_status (*perform)(void *),
                      void *argument);

/* The rest are for the child. */

/* Names the plugin's function that runs next. */
void trial_calling(const char *function);
/* Adds to what a trial that passes says. */
TW_PRINTF(1, 2) void trial_remark(const char *format, ...);
/* Fails at once, from code that the plugin has called. */
TW_PRINTF(1, 2) noreturn void trial_abandon(const char *format, ...);

/* Turns a function's status other than TW_OK and TW_UNFIT into a failure that names it. */
tw_status trial_blame(tw_scope *scope, const char *function, tw_status status);

/* Calls one of the plugin's functions, or the core's way to it. */
#define TRY_CALLING(scope, function, call)                                                         \
    TW_TRY(trial_blame(scope, function, (trial_calling(function), call)))

/* The commands of the program. Each returns its exit status. */
#pragma once

#include "pipeline/plan.h"
#include "results/folder.h"

enum { EXIT_RUN_FAILED = 1, EXIT_BAD_INPUT = 2 };

/* Loops over a JSON list and a JSON object, either of which may be NULL, that declare their
 * variables. An item's place is ITEM_index. */
#define each_item(item, list)                                                                      \
    for (size_t item##_index = 0; item##_index != SIZE_MAX; item##_index = SIZE_MAX)               \
        for (json_t * item; (item = json_array_get(list, item##_index)); item##_index++)
#define each_member(key, value, object)                                                            \
    for (const char *key = ""; key; key = NULL)                                                    \
        for (json_t *value = json_null(); value; value = NULL)                                     \
            json_object_foreach ((json_t *)(object), key, value)

/* Every option of every command; see main.c for which a command takes. */
typedef struct arguments {
    char **argv; /* main's, for the workers */
    const char **operands;
    size_t operand_count;
    const char **assignments;
    size_t assignment_count;
    const char *out, *from;
    bool json, quiet, resume, force, schema, markdown;
    size_t threads, jobs, shard, shards, patience; /* 0 where not given */
} arguments;

int command_run(tw_scope *scope, const arguments *a);
int command_compare(tw_scope *scope, const arguments *a);
int command_check(tw_scope *scope, const arguments *a);
int command_new(tw_scope *scope, const arguments *a);
int command_plugins(tw_scope *scope, const arguments *a);
int command_predict(tw_scope *scope, const arguments *a);
int command_worker(tw_scope *scope, const arguments *a);

/* Prints why, unless the status is TW_OK, and gives the exit status that goes with it. */
int command_exit(tw_scope *scope, tw_status status);

/* `wanted`, or with NULL a new folder results/NAME/TIME. */
tw_status command_folder(tw_scope *scope, const char *wanted, const char *name, folder_use use,
                         const char **folder);

#include "cli/stored_results.h"

#include "base/files.h"
#include "results/record.h"

#include <unistd.h>

json_t *stored_load(tw_scope *scope, const char *folder, const char *prefix, const char *name)
{
    json_t *json;
    const char *path = prefix ? tw_format(scope, "%s/%s%s", folder, prefix, name) : NULL;
    return file_read_json(scope, path, &json) == TW_OK ? json : NULL;
}

tw_status results_check_format(tw_scope *scope, const char *path, const json_t *stored)
{
    const json_int_t format = json_integer_value(json_object_get(stored, "format"));
    const tw_node place = {.file = path};
    if (format < 1)
        return tw_refuse(scope, &place, "talweg did not write this: it has no `format`");
    if (format > RESULTS_FORMAT)
        return tw_refuse(
            scope, &place,
            "this has format %lld, from a later talweg; this one reads up to format %d",
            (long long)format, RESULTS_FORMAT);
    return TW_OK;
}

tw_status results_read(tw_scope *scope, const char *folder, json_t **results)
{
    const char *path = tw_format(scope, "%s/results.json", folder);
    const char *runs_folder = tw_format(scope, "%s/runs", folder);
    TW_TRY(tw_allocated(scope));
    if (access(path, F_OK) != 0 && access(runs_folder, F_OK) == 0)
        return tw_refuse(
            scope, &(tw_node){.file = folder},
            "these results are not finished; `talweg run` with --resume finishes them");
    TW_TRY(file_read_json(scope, path, results));
    TW_TRY(results_check_format(scope, path, *results));
    const json_t *runs = json_object_get(*results, "runs");
    bool sound = json_is_array(runs);
    tw_each_item (stored, runs)
        sound &= json_unpack_ex(stored, NULL, JSON_VALIDATE_ONLY, "{s:s, s:s, s:s, s:I}", "problem",
                                "optimizer", "status", "seed") == 0;
    return sound ? TW_OK
                 : tw_refuse(scope, &(tw_node){.file = path},
                             "expected `runs`, each with its problem, optimizer, seed and status");
}

/* Removes from a results folder what new runs make stale. */
#include "cli/stored_results.h"

#include "base/files.h"

static tw_status remove_files(tw_scope *scope, const char *folder, const char *prefix,
                              const json_t *names)
{
    tw_each_item (name, names)
        if (!file_leaves_folder(tw_text_in(name)))
            TW_TRY(
                file_remove(scope, tw_format(scope, "%s/%s%s", folder, prefix, tw_text_in(name))));
    return TW_OK;
}

tw_status folder_remove_reports(tw_scope *scope, const char *folder)
{
    json_t *results = stored_load(scope, folder, "", "results.json");
    if (!json_object_get(results, "format") || !json_object_get(results, "runs"))
        return TW_OK;
    tw_each_member (name, part, json_object_get(results, "reports"))
        TW_TRY(remove_files(scope, folder, "", json_object_get(part, "files")));
    tw_each_item (part, json_object_get(results, "problems"))
        TW_TRY(remove_files(scope, folder, "", json_object_get(part, "files")));
    return file_remove(scope, tw_format(scope, "%s/results.json", folder));
}

tw_status folder_remove_run(tw_scope *scope, const char *folder, const char *prefix)
{
    const json_t *files = json_object_get(stored_load(scope, folder, prefix, "run.json"), "files");
    TW_TRY(remove_files(scope, folder, "", files));
    TW_TRY(
        remove_files(scope, folder, prefix, folder_names(scope, folder, prefix, "*.[0-9]*.part")));
    return file_remove(scope, tw_format(scope, "%s/%srun.json", folder, prefix));
}

tw_status folder_clear_top(tw_scope *scope, const char *folder, const char *only_prefix)
{
    const json_t *runs = folder_names(scope, folder, "runs", RUN_NAME);
    tw_each_item (name, runs) {
        const char *prefix = tw_format(scope, "runs/%s/", tw_text_in(name));
        json_t *own = tw_json_keep(scope, json_array()), *top = tw_json_keep(scope, json_array());
        TW_TRY(tw_allocated(scope));
        json_t *stored =
            strcmp(prefix, only_prefix) ? stored_load(scope, folder, prefix, "run.json") : NULL;
        tw_each_item (file, json_object_get(stored, "files"))
            json_add(scope, strncmp(tw_text_in(file), prefix, strlen(prefix)) ? top : own,
                     json_incref(file));
        if (!json_array_size(top))
            continue;
        json_put(scope, stored, "files", json_incref(own));
        json_put(scope, stored, "unfinished", json_true());
        TW_TRY(file_write_json(scope, tw_format(scope, "%s/%srun.json", folder, prefix), stored));
        TW_TRY(remove_files(scope, folder, "", top));
    }
    return TW_OK;
}

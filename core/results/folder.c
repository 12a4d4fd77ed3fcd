#include "results/folder.h"

#include "results/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <unistd.h>

/* A file, because NFS cannot lock a folder. It stays, as removing it would race with a new writer.
 */
#define LOCK_FILE ".talweg-lock"
#define HEX4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define RUN_NAME "*-*-[0-9]*-" HEX4 HEX4

const char *const folder_own_files[] = {"results.json", "summary.csv", "report.html", NULL};

/* The names in FOLDER/INSIDE that match a pattern, and are not the lock's; none if it is absent. */
static json_t *names_in(tw_scope *scope, const char *folder, const char *inside,
                        const char *pattern)
{
    json_t *names = json_keep(scope, json_array());
    const char *path = tw_format(scope, "%s/%s", folder, inside);
    DIR *files = path ? opendir(path) : NULL;
    for (const struct dirent *file; files && (file = readdir(files));)
        if (strcmp(file->d_name, ".") != 0 && strcmp(file->d_name, "..") != 0 &&
            strcmp(file->d_name, LOCK_FILE) != 0 && fnmatch(pattern, file->d_name, 0) == 0)
            json_add(scope, names, json_string_nocheck(file->d_name));
    if (files)
        closedir(files);
    return names;
}

static json_t *load(tw_scope *scope, const char *folder, const char *prefix, const char *name)
{
    const char *path = tw_format(scope, "%s/%s%s", folder, prefix, name);
    json_t *json = path ? json_load_file(path, 0, NULL) : NULL;
    return json ? json_keep(scope, json) : NULL;
}

static tw_status remove_files(tw_scope *scope, const char *folder, const char *prefix,
                              const json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (name && !file_leaves_folder(name))
            TW_TRY(file_remove(scope, tw_format(scope, "%s/%s%s", folder, prefix, name)));
    }
    return TW_OK;
}

static tw_status check_contents(tw_scope *scope, const char *folder, folder_use use)
{
    const tw_node place = {.file = folder};
    if (access(folder, R_OK | W_OK | X_OK) != 0)
        return tw_refuse(scope, &place, "cannot write the results there: %s", strerror(errno));
    for (const char *const *name = folder_own_files; *name; name++)
        TW_TRY(file_check_not_input(scope, tw_format(scope, "%s/%s", folder, *name)));
    const bool empty = !json_array_size(names_in(scope, folder, "", "*"));
    const bool resumable = json_array_size(names_in(scope, folder, "runs", RUN_NAME));
    TW_TRY(json_intact(scope));
    if (empty || use == FOLDER_FORCE || (use == FOLDER_RESUME && resumable))
        return tw_allocated(scope);
    if (resumable)
        return tw_refuse(scope, &place,
                         "this folder holds results; name another, or add --force to write over "
                         "them (or to `talweg run`, --resume to keep the finished runs)");
    return tw_refuse(scope, &place,
                     "this folder is not empty, and holds no runs%s; name another, or use --force "
                     "to write over its files that have the results' names",
                     use == FOLDER_RESUME ? " to resume" : "");
}

static void unlock(void *descriptor)
{
    close(*(int *)descriptor);
}

static tw_status lock(tw_scope *scope, const char *folder, const char *path)
{
    const tw_node place = {.file = folder};
    int *descriptor = TW_NEW(scope, int, 1);
    if (!descriptor)
        return TW_NO_MEMORY;
    *descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (*descriptor < 0)
        return tw_refuse(scope, &place, "cannot write the results there: %s", strerror(errno));
    TW_TRY(tw_defer(scope, unlock, descriptor));
    if (flock(*descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return tw_refuse(scope, &place, "another talweg is writing there; name another folder");
    return TW_OK;
}

/* results.json goes too, so that a folder is unfinished until the new one is written. */
static tw_status remove_reports(tw_scope *scope, const char *folder)
{
    json_t *results = load(scope, folder, "", "results.json"), *part;
    const char *name;
    size_t i;
    if (!json_object_get(results, "format") || !json_object_get(results, "runs"))
        return TW_OK;
    json_object_foreach (json_object_get(results, "reports"), name, part)
        TW_TRY(remove_files(scope, folder, "", json_object_get(part, "files")));
    json_array_foreach (json_object_get(results, "problems"), i, part)
        TW_TRY(remove_files(scope, folder, "", json_object_get(part, "files")));
    return file_remove(scope, tw_format(scope, "%s/results.json", folder));
}

tw_status folder_claim(tw_scope *scope, const char *folder, folder_use use)
{
    const char *path = tw_format(scope, "%s/" LOCK_FILE, folder);
    TW_TRY(tw_allocated(scope));
    if (folder_make(scope, folder) != TW_OK)
        return TW_BAD_INPUT;
    if (access(path, F_OK) != 0) /* leave no lock in a folder that is refused */
        TW_TRY(check_contents(scope, folder, use));
    TW_TRY(lock(scope, folder, path));
    TW_TRY(check_contents(scope, folder, use));
    return remove_reports(scope, folder);
}

tw_status folder_remove_run(tw_scope *scope, const char *folder, const char *prefix)
{
    const json_t *files = json_object_get(load(scope, folder, prefix, "run.json"), "files");
    TW_TRY(remove_files(scope, folder, "", files));
    TW_TRY(remove_files(scope, folder, prefix, names_in(scope, folder, prefix, "*.[0-9]*.part")));
    return file_remove(scope, tw_format(scope, "%s/%srun.json", folder, prefix));
}

tw_status folder_clear_top(tw_scope *scope, const char *folder, const char *only_prefix)
{
    const json_t *runs = names_in(scope, folder, "runs", RUN_NAME), *name;
    size_t i, k;
    json_array_foreach (runs, i, name) {
        const char *prefix = tw_format(scope, "runs/%s/", json_string_value(name));
        json_t *own = json_keep(scope, json_array()), *top = json_keep(scope, json_array()), *file;
        TW_TRY(tw_allocated(scope));
        json_t *stored =
            strcmp(prefix, only_prefix) ? load(scope, folder, prefix, "run.json") : NULL;
        json_array_foreach (json_object_get(stored, "files"), k, file) {
            const char *path = json_is_string(file) ? json_string_value(file) : "";
            json_add(scope, strncmp(path, prefix, strlen(prefix)) ? top : own, json_incref(file));
        }
        if (!json_array_size(top))
            continue;
        json_put(scope, stored, "files", json_incref(own));
        json_put(scope, stored, "unfinished", json_true());
        TW_TRY(file_write_json(scope, tw_format(scope, "%s/%srun.json", folder, prefix), stored));
        TW_TRY(remove_files(scope, folder, "", top));
    }
    return TW_OK;
}

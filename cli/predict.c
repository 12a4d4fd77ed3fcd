/* `talweg predict`: passes a stored model to the problem plugin that made it. */
#include "base/files.h"
#include "base/node.h"
#include "base/resources.h"
#include "cli/command.h"
#include "cli/stored_results.h"
#include "cli/table.h"

#include <omp.h>
#include <sys/stat.h>

enum { MOST_LISTED = 6 };

typedef struct models {
    const char *paths[MOST_LISTED];
    size_t count;
} models;

static void add_model(tw_scope *scope, const char *folder, const json_t *owner, models *found)
{
    const char *path = json_string_value(json_object_get(owner, "model"));
    if (path && found->count++ < MOST_LISTED)
        found->paths[found->count - 1] = tw_format(scope, "%s/%s", folder, path);
}

static tw_status only_model(tw_scope *scope, const char *folder, const char **path)
{
    json_t *results, *stored, *analysis;
    size_t i, k;
    models found = {0};
    TW_TRY(results_read(scope, folder, &results));
    json_array_foreach (json_object_get(results, "runs"), i, stored) {
        const char *source =
            bytes_unescape(scope, json_string_value(json_object_get(stored, "source")));
        add_model(scope, source ? source : folder, stored, &found);
        json_array_foreach (json_object_get(stored, "analyses"), k, analysis)
            add_model(scope, source ? source : folder, analysis, &found);
    }
    TW_TRY(tw_allocated(scope));
    const tw_node place = {.file = folder};
    if (!found.count)
        return tw_refuse(scope, &place, "these results hold no model; networks and fits store one");
    if (found.count > 1)
        return tw_refuse(scope, &place, "these results hold %zu models; name one, such as %s",
                         found.count,
                         tw_join(scope, found.paths, tw_smaller(found.count, MOST_LISTED), "or"));
    *path = found.paths[0];
    return TW_OK;
}

static tw_status model_predict(tw_scope *scope, const char *path, const char *data, FILE *out)
{
    json_t *stored;
    const library *l;
    TW_TRY(file_read_json(scope, path, &stored));
    TW_TRY(results_check_format(scope, path, stored));
    const tw_node *model = node_from_json(scope, stored, &(tw_node){.file = path});
    const tw_node *use = tw_node_get(model, "use");
    TW_TRY(tw_allocated(scope));
    /* A name only: a model must not be able to run code that came with it. */
    if (!use || !use->text || !*use->text || strpbrk(use->text, "/."))
        return tw_refuse(scope, model,
                         "this is not a model: it needs `use`, with a problem's name");
    TW_TRY(library_find(scope, TW_KIND_PROBLEM, use, &l));
    if (!l->plugin.problem.predict)
        return tw_refuse(scope, model, "`%s` cannot predict", l->name);
    TW_TRY(blas_reserve(scope));
    context_of(scope)->reported = false;
    return l->plugin.problem.predict(scope, model, data, out);
}

int command_predict(tw_scope *scope, const arguments *a)
{
    const char *path = a->operands[0];
    struct stat about;
    tw_status status = TW_OK;
    json_t *provenance = provenance_new(scope), *note;
    size_t i;
    provenance_begin(scope, provenance);
    if (a->threads)
        omp_set_num_threads((int)a->threads);
    if (stat(path, &about) == 0 && S_ISDIR(about.st_mode))
        status = only_model(scope, path, &path);
    if (status == TW_OK)
        status = model_predict(scope, path, a->operands[1], stdout);
    json_array_foreach (json_object_get(provenance, "notes"), i, note)
        print_line(stderr, "", json_string_value(note));
    return command_exit(scope, status);
}

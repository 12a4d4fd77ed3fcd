#include "results/results.h"

#include "pipeline/tree.h"
#include "results/files.h"
#include "results/machine.h"
#include "results/record.h"

#include <time.h>
#include <unistd.h>

json_t *results_new(tw_scope *scope, const plan *p)
{
    char created[32];
    struct tm utc;
    strftime(created, sizeof created, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    return json_keep(scope,
                     json_pack("{s:i, s:o, s:s, s:s, s:o, s:O, s:o, s:[], s:[], s:[]}", "format",
                               (int)RESULTS_FORMAT, "name", json_text(p->name), "version",
                               tw_version(), "created", created, "rank_by", json_text(p->rank_by),
                               "machine", machine_describe(scope), "pipeline",
                               json_text(p->text ? p->text : ""), "warnings", "problems", "runs"));
}

json_t *results_problem(const variant *v, const task *t)
{
    const tw_problem *p = &t->problem;
    json_t *entry = json_pack("{s:o, s:I, s:b}", "name", json_text(v->label), "variables",
                              (json_int_t)p->n, "maximize", p->maximize);
    if (!isnan(t->optimum))
        json_put(t->scope, entry, "optimum", json_number(t->optimum));
    if (p->n == 2)
        json_put(t->scope, entry, "axes",
                 json_pack("[o, o]", json_text(task_variable_name(t->scope, p, 0)),
                           json_text(task_variable_name(t->scope, p, 1))));
    return entry;
}

/* A copy for the reports to parse, without what they have no use for and may be huge. */
static json_t *without_bulk(tw_scope *scope, const json_t *json)
{
    enum { LONGEST_LIST = 2000 };
    const char *key;
    json_t *value, *copy = json_object();
    json_object_foreach ((json_t *)json, key, value) {
        if (json_array_size(value) > LONGEST_LIST || !strcmp(key, "options") ||
            !strcmp(key, "inputs") || !strcmp(key, "files") || !strcmp(key, "machine"))
            continue;
        if (strcmp(key, "constraints") == 0) {
            json_t *list = json_array();
            for (size_t i = 0; i < json_array_size(value); i++)
                json_add(scope, list, without_bulk(scope, json_array_get(value, i)));
            json_put(scope, copy, key, list);
        } else {
            json_put(scope, copy, key,
                     json_is_object(value) ? without_bulk(scope, value) : json_incref(value));
        }
    }
    return copy;
}

static tw_status write_report(tw_scope *scope, const char *name, const char *folder,
                              json_t *results)
{
    tw_instance i;
    const char *text;
    TW_TRY(json_write(scope, results, JSON_COMPACT, &text));
    TW_TRY(tw_create(scope, TW_KIND_REPORT, node_scalar(scope, name, NULL), &i));
    shelf s = {.scope = scope, .results = folder, .prefix = "", .reports = true};
    record into = record_on(&s, json_keep(scope, json_object()));
    TW_TRY(tw_allocated(scope));
    const tw_report_plugin *plugin = i.plugin;
    context_of(scope)->reported = false;
    TW_TRY(
        explain(scope, plugin->write(i.state, i.scope, &(tw_results){folder, text}, &into.public)));
    json_put(scope, json_object_get(results, "reports"), name, json_incref(into.json));
    return TW_OK;
}

static tw_status write_reports(tw_scope *scope, json_t *results, const char *folder)
{
    static const char *const names[] = {"ranking", "summary", "page"};
    const json_t *runs = json_object_get(results, "runs");
    json_t *light_runs = json_array();
    json_put(scope, results, "reports", json_object());
    json_t *light = json_keep(scope, json_copy(results));
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_add(scope, light_runs, without_bulk(scope, json_array_get(runs, i)));
    json_put(scope, light, "runs", light_runs);
    for (size_t i = 0; i < TW_COUNT(names) && json_array_size(runs); i++)
        TW_TRY(write_report(scope, names[i], folder, light));
    return TW_OK;
}

tw_status results_finish(tw_scope *parent, json_t *results, const char *folder)
{
    tw_scope *scope = tw_scope_open(parent);
    if (!scope)
        return TW_NO_MEMORY;
    /* The runs are stored even if a report fails. */
    const tw_status reported = write_reports(scope, results, folder);
    const tw_status stored =
        file_write_json(scope, tw_format(scope, "%s/results.json", folder), results);
    tw_scope_close(scope);
    return stored != TW_OK ? stored : reported;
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
    for (size_t i = 0; sound && i < json_array_size(runs); i++) {
        const char *problem, *optimizer, *status;
        json_int_t seed;
        sound = json_unpack(json_array_get(runs, i), "{s:s, s:s, s:s, s:I}", "problem", &problem,
                            "optimizer", &optimizer, "status", &status, "seed", &seed) == 0;
    }
    return sound ? TW_OK
                 : tw_refuse(scope, &(tw_node){.file = path},
                             "expected `runs`, each with its problem, optimizer, seed and status");
}

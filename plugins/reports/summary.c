/* summary.csv: a row for each run, with a column for each swept option and each metric. */
#include "common/study.h"

/* Members of a run, or else of its "evaluations". */
static const char *const fixed[] = {
    "problem",        "optimizer", "method",     "seed",    "status",   "objective",
    "gradient_norm",  "violation", "iterations", "value",   "gradient", "hessian",
    "hessian_vector", "passes",    "seconds",    "threads", "shared",   "deterministic"};

/* Groups whose members differ among runs, and what their columns' names start with. */
static const struct {
    const char *group, *prefix;
} varying[] = {{"metrics", ""}, {"setting", "setting."}};

static void write_cell(FILE *out, const json_t *run, const char *group, const char *key)
{
    const json_t *value = json_object_get(group ? json_object_get(run, group) : run, key);
    if (json_is_string(value))
        tw_csv_write_text(out, tw_text_in(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", out);
    else
        tw_csv_write_number(out, tw_number_in(value));
    putc(',', out);
}

static tw_status write_header(tw_scope *scope, FILE *out, const study *s, json_t **keys)
{
    for (size_t c = 0; c < TW_COUNT(fixed); c++)
        fprintf(out, "%s,", fixed[c]);
    for (size_t g = 0; g < TW_COUNT(varying); g++) {
        keys[g] = tw_json_keep(scope, json_object());
        tw_each_item (item, s->runs) {
            json_t *group = json_object_get(item, varying[g].group);
            if (json_is_object(group) && json_object_update(keys[g], group))
                return TW_NO_MEMORY;
        }
        tw_each_member (key, item, keys[g]) {
            const char *name = tw_format(scope, "%s%s", varying[g].prefix, key);
            TW_TRY(tw_allocated(scope));
            tw_csv_write_text(out, name);
            putc(',', out);
        }
    }
    fputs("trace,message\n", out);
    return TW_OK;
}

static void write_row(FILE *out, const json_t *run, json_t **keys)
{
    for (size_t c = 0; c < TW_COUNT(fixed); c++)
        write_cell(out, run, json_object_get(run, fixed[c]) ? NULL : "evaluations", fixed[c]);
    for (size_t g = 0; g < TW_COUNT(varying); g++)
        tw_each_member (key, item, keys[g])
            write_cell(out, run, varying[g].group, key);
    write_cell(out, run, NULL, "trace");
    tw_csv_write_text(out, tw_text_of(run, "message"));
    putc('\n', out);
}

static tw_status write_summary(void *state, tw_scope *scope, const tw_results *results,
                               tw_record *record)
{
    (void)state;
    study s;
    TW_TRY(study_open(scope, results, &s));
    tw_document *table = tw_document_open(scope);
    if (!table)
        return TW_NO_MEMORY;
    json_t *keys[TW_COUNT(varying)];
    TW_TRY(write_header(scope, table->out, &s, keys));
    tw_each_item (run, s.runs)
        write_row(table->out, run, keys);
    return tw_document_save(table, record, "file", "summary.csv");
}

TW_REPORTER(tw_stateless, .name = "summary", .doc = "Writes summary.csv, a row for each run.",
            .write = write_summary);

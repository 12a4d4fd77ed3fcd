#include "results/record.h"

#include "pipeline/tree.h"
#include "results/files.h"
#include "run/run.h"

#include <stdlib.h>

record record_on(shelf *on, json_t *json)
{
    return (record){{&host}, on, json};
}

void record_set(record *r, const char *key, json_t *value)
{
    r->shelf->starved |= json_object_set_new(r->json, key, value) != 0;
}

static void record_append(record *r, const char *key, json_t *value)
{
    if (!json_is_array(json_object_get(r->json, key)))
        record_set(r, key, json_array());
    r->shelf->starved |= json_array_append_new(json_object_get(r->json, key), value) != 0;
}

json_t *json_number(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

void record_number(tw_record *r, const char *key, double value)
{
    record_set((record *)r, key, json_number(value));
}

void record_numbers(tw_record *r, const char *key, const double *values, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        ((record *)r)->shelf->starved |= json_array_append_new(list, json_number(values[i])) != 0;
    record_set((record *)r, key, list);
}

void record_flag(tw_record *r, const char *key, bool value)
{
    record_set((record *)r, key, json_boolean(value));
}

void record_text(tw_record *r, const char *key, bool append, const char *format, va_list arguments)
{
    tw_scope *scope = ((record *)r)->shelf->scope;
    char *text = message_format(scope, format, arguments);
    (append ? record_append : record_set)((record *)r, key, json_text(text));
    tw_release(scope, text);
}

void record_node(tw_record *r, const char *key, const tw_node *node)
{
    record_set((record *)r, key, node_to_json(node));
}

tw_record *record_group(tw_record *r, const char *key, bool append)
{
    record *parent = (record *)r, *group = TW_NEW(parent->shelf->scope, record, 1);
    json_t *json = json_object_get(parent->json, key);
    if (append || !json_is_object(json)) {
        json = scope_keep(parent->shelf->scope, json_object());
        (append ? record_append : record_set)(parent, key, json_incref(json));
    }
    if (!group || !json) {
        parent->shelf->starved = true; /* so the record is dropped, whatever is written next */
        return r;
    }
    *group = record_on(parent->shelf, json);
    return &group->public;
}

/* Two analyses may want one name. The second gets STEM-2.ENDING, and none gets one of ours. */
static const char *free_name(shelf *s, const char *name)
{
    if (!s->taken)
        s->taken = scope_keep(s->scope, s->reports ? json_object()
                                                   : json_pack("{s:n, s:n, s:n}", "results.json",
                                                               "summary.csv", "report.html"));
    const char *dot = strrchr(name, '.'), *candidate = name;
    dot = dot && !strchr(dot, '/') ? dot : name + strlen(name);
    for (int number = 2; candidate; number++) {
        const char *path = tw_format(s->scope, "%s%s", s->prefix, candidate);
        if (!json_object_get(s->taken, path) && strcmp(candidate, "run.json") != 0)
            return json_object_set_new_nocheck(s->taken, path, json_null()) ? NULL : candidate;
        candidate = tw_format(s->scope, "%.*s-%d%s", (int)(dot - name), name, number, dot);
    }
    return NULL;
}

static tw_status store(record *r, const char *key, const char *name, const void *head,
                       size_t head_size, const void *body, size_t body_size)
{
    shelf *s = r->shelf;
    if (!name)
        return TW_NO_MEMORY;
    if (file_leaves_folder(name))
        return tw_refuse(s->scope, NULL, "`%s` must name a file inside the results folder", name);
    if (!s->results)
        return TW_OK;
    name = free_name(s, name);
    if (!name)
        return TW_NO_MEMORY;
    const double began = clock_seconds();
    const tw_status status =
        file_write(s->scope, tw_format(s->scope, "%s/%s%s", s->results, s->prefix, name), head,
                   head_size, body, body_size);
    s->seconds += clock_seconds() - began;
    s->write_failed |= status != TW_OK;
    if (status == TW_OK && key)
        tw_record_text(&r->public, key, "%s%s", s->prefix, name);
    return status;
}

tw_status record_file(tw_record *r, const char *key, const char *name, const void *bytes,
                      size_t size)
{
    return store((record *)r, key, name, NULL, 0, bytes, size);
}

/* NumPy's format 1.0: a magic string, the header's length, and a dictionary padded with spaces. */
tw_status record_array(tw_record *r, const char *key, const char *name, const double *values,
                       size_t rows, size_t columns)
{
    enum { HEADER = 128, PREAMBLE = 10 };
    char shape[48], dictionary[HEADER - PREAMBLE], header[HEADER + 1] = "\x93NUMPY\x01\x00\x76\x00";
    if (columns)
        snprintf(shape, sizeof shape, "%zu, %zu", rows, columns);
    else
        snprintf(shape, sizeof shape, "%zu,", rows);
    snprintf(dictionary, sizeof dictionary,
             "{'descr': '%cf8', 'fortran_order': False, 'shape': (%s), }",
             __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>', shape);
    snprintf(header + PREAMBLE, sizeof header - PREAMBLE, "%-*s\n", HEADER - PREAMBLE - 1,
             dictionary);
    return store((record *)r, key, name, header, HEADER, values,
                 rows * (columns ? columns : 1) * sizeof *values);
}

tw_status record_model(tw_record *r, tw_run *public, const char *name, const double *x)
{
    const task *t = ((run *)public)->task;
    shelf *outer = ((record *)r)->shelf;
    if (!t->problem.save || !t->use || !outer->results)
        return TW_OK;
    const double began = clock_seconds();
    /* A model names its files from its own folder, so that it can be moved. */
    tw_scope *scope = outer->scope;
    const char *file = tw_format(scope, "%s.json", name);
    file = file ? free_name(outer, file) : NULL;
    name = file ? tw_format(scope, "%.*s", (int)(strlen(file) - strlen(".json")), file) : NULL;
    shelf own = {.scope = scope,
                 .results = tw_format(scope, "%s/%s", outer->results, outer->prefix),
                 .prefix = ""};
    record model =
        record_on(&own, scope_keep(scope, json_pack("{s:i}", "format", (int)RESULTS_FORMAT)));
    TW_TRY(tw_allocated(scope));
    record_set(&model, "use", json_text(t->use));
    const tw_status status = t->problem.save(t->problem.self, x, name, &model.public);
    outer->write_failed |= own.write_failed;
    TW_TRY(status);
    if (own.starved)
        return TW_NO_MEMORY;
    const tw_status written =
        file_write_json(scope, tw_format(scope, "%s%s", own.results, file), model.json);
    outer->write_failed |= written != TW_OK;
    outer->seconds += clock_seconds() - began;
    tw_record_text(r, "model", "%s%s", outer->prefix, file);
    return written;
}

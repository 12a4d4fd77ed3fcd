/* A swept method's sensitivity to each of its options, with the others at their best setting. */
#include "page.h"

#include <math.h>
#include <stdlib.h>

typedef struct stop {
    double x;
    const study_entry *entry;
} stop;

typedef struct slice {
    const section *section;
    const char *method;
    stop *stops;
    size_t count;
    chart chart; /* with its x axis set */
} slice;

static bool differs_only_in(const json_t *setting, const json_t *best, const char *option)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)best, key, value)
        if (strcmp(key, option) != 0 && !json_equal(value, json_object_get(setting, key)))
            return false;
    return json_object_get(setting, option) != NULL;
}

/* Numbers go in order along the axis; with any word among them, all are categories. */
static tw_status cut_slice(slice *cut, const study_entry *best, const char *option)
{
    const section *s = cut->section;
    cut->stops = TW_NEW(s->scope, stop, s->problem->entry_count);
    const char **names = TW_NEW(s->scope, const char *, s->problem->entry_count);
    TW_TRY(tw_allocated(s->scope));
    bool numeric = true;
    for (size_t e = 0; e < s->problem->entry_count; e++) {
        const study_entry *entry = &s->problem->entries[e];
        if (entry->method != best->method ||
            !differs_only_in(entry->setting, best->setting, option))
            continue;
        const double x = number_of(entry->setting, option);
        numeric &= isfinite(x);
        names[cut->count] =
            isfinite(x) ? tw_format(s->scope, "%g", x) : text_of(entry->setting, option);
        cut->stops[cut->count++] = (stop){x, entry};
    }
    cut->chart = (chart){.x_label = option};
    if (numeric && cut->count) {
        qsort(cut->stops, cut->count, sizeof(stop), ascending_doubles);
        cut->chart.x_log =
            cut->stops[0].x > 0 && cut->stops[cut->count - 1].x >= 16 * cut->stops[0].x;
    } else {
        cut->chart.categories = names;
        cut->chart.category_count = cut->count;
        for (size_t i = 0; i < cut->count; i++)
            cut->stops[i].x = i;
    }
    return tw_allocated(s->scope);
}

static tw_status open_curve(const slice *cut, const char *label, size_t look, series *curve)
{
    const size_t n = cut->count;
    double *block = tw_doubles(cut->section->scope, 4 * n);
    if (!block || !label)
        return TW_NO_MEMORY;
    const style shape = cut->chart.categories ? STYLE_POINTS : STYLE_JOINED;
    *curve = (series){label, shape, look, n, block, block + n, block + 2 * n, block + 3 * n};
    for (size_t i = 0; i < n; i++)
        curve->x[i] = cut->stops[i].x;
    return TW_OK;
}

static tw_status add_slice_figure(const slice *cut, chart *c, const char *what)
{
    const section *s = cut->section;
    c->title = tw_format(s->scope, "%s: %s against %s", cut->method, what, c->x_label);
    return c->title ? add_figure(s->sheet, s->scope, s->prefix, c) : TW_NO_MEMORY;
}

/* What the ranking goes by: the cost of each target, or a final value. */
static tw_status add_amounts(const slice *cut)
{
    const section *s = cut->section;
    const measure *m = &s->sheet->measure;
    series curves[TARGET_COUNT];
    chart c = cut->chart;
    c.y_label = m->column == HISTORY_SECONDS ? "time (s)" : m->noun;
    c.y_log = m->is_cost;
    c.note = m->is_cost ? "To reach each target; no point where half of the runs did not." : NULL;
    c.series = curves;
    for (size_t t = 0; t < m->cases; t++) {
        const char *label =
            m->is_cost ? tw_format(s->scope, "t = %s", target_names[t]) : cut->method;
        series *curve = &curves[c.count++];
        TW_TRY(open_curve(cut, label, m->is_cost ? t : cut->stops->entry->method, curve));
        for (size_t i = 0; i < cut->count; i++) {
            const json_t *standing = section_standing(s, cut->stops[i].entry);
            curve->low[i] = number_in(json_array_get(json_object_get(standing, "lower"), t));
            curve->y[i] = number_in(json_array_get(json_object_get(standing, "median"), t));
            curve->high[i] = number_in(json_array_get(json_object_get(standing, "upper"), t));
            c.y_log &= curve->y[i] != 0;
        }
    }
    return add_slice_figure(cut, &c, m->noun);
}

/* This also tells apart the settings that reach no target. */
static tw_status add_objectives(const slice *cut)
{
    const section *s = cut->section;
    series curve;
    chart c = cut->chart;
    section_objective_axis(s, &c);
    c.series = &curve;
    c.count = 1;
    TW_TRY(open_curve(cut, cut->method, cut->stops->entry->method, &curve));
    for (size_t i = 0; i < cut->count; i++) {
        const study_entry *entry = cut->stops[i].entry;
        double *values = tw_doubles(s->scope, json_array_size(entry->runs)), quartiles[3];
        if (!values)
            return TW_NO_MEMORY;
        size_t count = 0, r;
        const json_t *run;
        json_array_foreach (entry->runs, r, run)
            if (section_reports(s, entry, run))
                values[count++] = fmin(section_height(s, number_of(run, "objective")), INFINITY);
        quartiles_of(values, count, quartiles);
        curve.low[i] = quartiles[0];
        curve.y[i] = quartiles[1];
        curve.high[i] = quartiles[2];
        c.y_log &= isfinite(s->optimum) || !(quartiles[0] <= 0);
    }
    return add_slice_figure(cut, &c, "final objective");
}

tw_status add_sweeps(section *s)
{
    for (size_t e = 0; e < s->problem->entry_count; e++) {
        const study_entry *best = &s->problem->entries[e];
        if (!flag_of(section_standing(s, best), "chosen"))
            continue;
        const char *option;
        json_t *value;
        json_object_foreach ((json_t *)best->setting, option, value) {
            slice cut = {.section = s, .method = s->sheet->study.methods[best->method]};
            TW_TRY(cut_slice(&cut, best, option));
            if (cut.count > 1 && strcmp(s->sheet->measure.name, "objective") != 0)
                TW_TRY(add_amounts(&cut));
            if (cut.count > 1)
                TW_TRY(add_objectives(&cut));
        }
    }
    return TW_OK;
}

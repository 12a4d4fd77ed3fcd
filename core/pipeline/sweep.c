#include "pipeline/sweep.h"

#include "base/node.h"

enum { MOST_SWEEPS = 16 };

typedef struct range {
    double from, to;
    size_t count;
    bool log;
} range;

const tw_option sweep_range_options[] = {
    TW_OPTION(range, from, TW_DOUBLE, TW_REQUIRED, NULL, "The first value."),
    TW_OPTION(range, to, TW_DOUBLE, TW_REQUIRED, NULL, "The last value."),
    TW_OPTION(range, count, TW_SIZE, TW_REQUIRED, "[2, 100000]", "The number of values."),
    TW_OPTION(range, log, TW_BOOL, false, NULL, "Space the values evenly in their logarithm."),
    {0},
};

typedef struct sweep {
    const tw_node *node, *values;
    const char *name;
    double least, greatest; /* NaN unless all values are numbers */
} sweep;

/* The sweeps in one plugin. One that aliases repeat is a single sweep, and moves together. */
typedef struct grid {
    sweep sweeps[MOST_SWEEPS];
    size_t count, settings;
} grid;

static tw_status range_values(tw_scope *scope, const tw_node *node, const tw_node **values)
{
    range r = {0};
    TW_TRY(tw_read_options(scope, node, sweep_range_options, &r));
    if (r.log && !(r.to / r.from > 0 && r.from != 0))
        return tw_refuse(scope, node, "a logarithmic sweep needs `from` and `to` of one sign");
    const tw_node **keys, **items;
    *values = node_collection(scope, TW_LIST, r.count, node, &keys, &items);
    for (size_t i = 0; *values && i < r.count; i++) {
        const double t = (double)i / (double)(r.count - 1);
        const double value = r.log ? r.from * pow(r.to / r.from, t) : (1 - t) * r.from + t * r.to;
        char text[32]; /* 12 digits, so that 0.001 and 64 come out as such */
        snprintf(text, sizeof text, "%.12g", value);
        items[i] = node_scalar(scope, text, node);
    }
    return *values ? tw_allocated(scope) : TW_NO_MEMORY;
}

static tw_status add_sweep(tw_scope *scope, grid *g, const tw_node *node, const tw_node *values,
                           const char *name)
{
    for (size_t k = 0; k < g->count; k++)
        if (g->sweeps[k].node == node)
            return TW_OK;
    sweep s = {node, values, name, INFINITY, -INFINITY};
    if (node->count > 1)
        return tw_refuse(scope, node, "`sweep` stands alone, as in {sweep: [1, 2, 3]}");
    if (s.values->form == TW_MAPPING)
        TW_TRY(range_values(scope, s.values, &s.values));
    if (!s.values->count)
        return tw_refuse(scope, s.values, "`sweep` takes a list of values, or {from, to, count}");
    if (g->count == MOST_SWEEPS || g->settings * s.values->count > MOST_RUNS)
        return tw_refuse(scope, node, "a plugin may have %d sweeps and %d settings at most",
                         MOST_SWEEPS, MOST_RUNS);
    for (size_t i = 0; i < s.values->count && !isnan(s.least); i++) {
        const double value = node_value(scope, s.values->items[i]);
        s.least = isnan(value) ? NAN : fmin(s.least, value);
        s.greatest = isnan(value) ? NAN : fmax(s.greatest, value);
    }
    for (size_t k = 0; k < g->count; k++)
        if (strcmp(g->sweeps[k].name, name) == 0)
            s.name = tw_format(scope, "%s%zu", name, g->count + 1);
    g->settings *= s.values->count;
    g->sweeps[g->count++] = s;
    return tw_allocated(scope);
}

static tw_status find_sweeps(tw_scope *scope, grid *g, const tw_node *node, const char *name)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a false alarm, as no item is NULL */
    const size_t count = node->count;
    const tw_node *values = tw_node_get(node, "sweep");
    if (values)
        return add_sweep(scope, g, node, values, name);
    for (size_t i = 0; i < count; i++)
        TW_TRY(find_sweeps(scope, g, node->items[i], node->keys ? node->keys[i]->text : name));
    return TW_OK;
}

static const tw_node *replace(tw_scope *scope, const tw_node *node, const tw_node *old,
                              const tw_node *value)
{
    if (node == old)
        return value;
    for (size_t i = 0; node && i < node->count; i++) {
        const tw_node *item = replace(scope, node->items[i], old, value);
        if (item != node->items[i])
            node = node_with_item(scope, node, i, NULL, item);
    }
    return node;
}

/* Whether six digits tell a number from its neighbours in the sweep. */
static bool is_distinct(tw_scope *scope, const tw_node *values, size_t index, double number)
{
    for (size_t i = index ? index - 1 : 1; i <= index + 1 && i < values->count; i += 2)
        if (fabs(node_value(scope, values->items[i]) - number) < 2e-5 * fabs(number))
            return false;
    return true;
}

static tw_status choose(tw_scope *scope, const sweep *s, size_t index, variant *v)
{
    const tw_node *value = s->values->items[index];
    const double number = node_value(scope, value);
    const char *text = tw_node_is_null(value) ? "null"
                       : value->text          ? value->text
                                              : tw_format(scope, "#%zu", index + 1);
    if (!isnan(number) && strlen(text) > 11 && is_distinct(scope, s->values, index, number))
        text = tw_format(scope, "%.6g", number);
    v->spec = replace(scope, v->spec, s->node, value);
    v->label = text ? tw_format(scope, "%s %s=%s", v->label, s->name, text) : NULL;
    TW_TRY(tw_allocated(scope));
    if (number == s->least || number == s->greatest)
        json_add(scope, v->edges, json_text(s->name));
    json_put(scope, v->setting, s->name, isfinite(number) ? json_real(number) : json_text(text));
    return json_intact(scope);
}

tw_status sweep_expand(tw_scope *scope, const tw_node *spec, const char *method, variant *settings,
                       size_t *made)
{
    grid g = {.settings = 1};
    TW_TRY(find_sweeps(scope, &g, spec, "use"));
    *made = g.settings;
    for (size_t i = 0; settings && i < g.settings; i++) {
        variant *v = &settings[i];
        *v = (variant){.spec = spec, .method = method, .label = method};
        if (g.count) {
            v->setting = tw_json_keep(scope, json_object());
            v->edges = tw_json_keep(scope, json_array());
            TW_TRY(tw_allocated(scope));
        }
        for (size_t k = 0, stride = g.settings; k < g.count; k++) {
            const size_t count = g.sweeps[k].values->count;
            stride /= count;
            TW_TRY(choose(scope, &g.sweeps[k], i / stride % count, v));
        }
    }
    return TW_OK;
}

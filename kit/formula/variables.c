#include <talweg/kit/formula/variables.h>
#include <talweg/vector.h>

/* One variable, as written. */
typedef struct declaration {
    const tw_node *size, *start, *min, *max;
} declaration;

static const tw_option keys[] = {
    TW_OPTION(declaration, start, TW_NODE, TW_UNSET, NULL, "Where the optimizer starts."),
    TW_OPTION(declaration, min, TW_NODE, TW_UNSET, NULL, "The lower bound."),
    TW_OPTION(declaration, max, TW_NODE, TW_UNSET, NULL, "The upper bound."),
    TW_OPTION(declaration, size, TW_NODE, TW_UNSET, NULL, "The length of a vector."),
    {0},
};

/* A start and bounds for all n variables; the bounds are made when first needed. */
typedef struct box {
    size_t n;
    double *start, *lower, *upper;
} box;

static tw_status read_declaration(tw_scope *scope, const tw_node *node, declaration *d)
{
    *d = (declaration){.start = node->form == TW_MAPPING ? NULL : node};
    return node->form == TW_MAPPING ? tw_read_options(scope, node, keys, d) : TW_OK;
}

/* 0 for a scalar. Without `size`, a list makes a vector. */
static tw_status read_size(language *l, const declaration *d, size_t *size)
{
    const tw_node *values[] = {d->max, d->min, d->start};
    *size = 0;
    for (size_t k = 0; k < TW_COUNT(values); k++)
        if (values[k] && values[k]->form == TW_LIST)
            *size = values[k]->count;
    if (!d->size)
        return TW_OK;
    double value;
    TW_TRY(language_constants(l, d->size, "a size", 0, &value));
    if (!(value >= 1 && value <= GRAPH_MAX_POINTS && fabs(value - rint(value)) <= 1e-15 * value))
        return tw_refuse(l->scope, d->size, "a size is a whole number from 1 to %d, not %.10g",
                         GRAPH_MAX_POINTS, value);
    *size = (size_t)rint(value);
    return TW_OK;
}

static tw_status read_values(language *l, const tw_node *node, const char *what,
                             const tw_variable *v, double *values)
{
    if (!node)
        return TW_OK;
    if (node->form != TW_LIST || !v->size)
        return language_constants(l, node, what, v->size, values);
    if (node->count != v->size)
        return tw_refuse(l->scope, node, "this list has %zu entries, but `%s` has %zu", node->count,
                         v->name, v->size);
    for (size_t k = 0; k < v->size; k++)
        TW_TRY(language_constants(l, node->items[k], what, 0, &values[k]));
    return TW_OK;
}

static const char *entry_name(tw_scope *scope, const tw_variable *v, size_t k)
{
    const char *name = v->size ? tw_format(scope, "%s[%zu]", v->name, k + 1) : NULL;
    return name ? name : v->name;
}

static tw_status read_bounds(language *l, const declaration *d, const tw_variable *v, size_t offset,
                             box *b)
{
    if (!b->lower) {
        b->lower = tw_doubles(l->scope, b->n);
        b->upper = tw_doubles(l->scope, b->n);
        if (!b->lower || !b->upper)
            return TW_NO_MEMORY;
        tw_fill(b->n, -INFINITY, b->lower);
        tw_fill(b->n, INFINITY, b->upper);
    }
    double *lower = b->lower + offset, *upper = b->upper + offset;
    TW_TRY(read_values(l, d->min, "a bound", v, lower));
    TW_TRY(read_values(l, d->max, "a bound", v, upper));
    for (size_t k = 0; k < (v->size ? v->size : 1); k++)
        if (lower[k] > upper[k] || lower[k] == INFINITY || upper[k] == -INFINITY)
            return tw_refuse(l->scope, d->min ? d->min : d->max,
                             "`%s` has no room between its min %g and its max %g",
                             entry_name(l->scope, v, k), lower[k], upper[k]);
    return TW_OK;
}

static tw_status read_variable(language *l, const tw_node *node, const tw_variable *v,
                               size_t offset, box *b)
{
    declaration d;
    TW_TRY(read_declaration(l->scope, node, &d));
    if (d.start && d.start->text && !d.start->text[0])
        return tw_refuse(l->scope, d.start, "`%s` needs a start, as in `%s: 1`", v->name, v->name);
    TW_TRY(read_values(l, d.start, "a start", v, b->start + offset));
    for (size_t k = 0; k < (v->size ? v->size : 1); k++)
        if (isinf(b->start[offset + k]))
            return tw_refuse(l->scope, d.start, "the start of `%s` must be finite",
                             entry_name(l->scope, v, k));
    return d.min || d.max ? read_bounds(l, &d, v, offset, b) : TW_OK;
}

static tw_status check_form(tw_scope *scope, const tw_node *variables)
{
    if (variables->form == TW_MAPPING && variables->count)
        return TW_OK;
    return tw_refuse(scope, variables, "`variables` maps names to starts, as in {x: 1, y: 0}");
}

static tw_status read_names(tw_scope *scope, const tw_node *variables, tw_variable *list)
{
    for (size_t k = 0; k < variables->count; k++) {
        list[k].name = variables->keys[k]->text;
        if (!source_is_name(list[k].name))
            return tw_refuse(scope, variables->keys[k], "`%s` cannot be a name: %s", list[k].name,
                             strchr(list[k].name, ':')
                                 ? "put a space after the colon"
                                 : "use letters, digits and _, and start with a letter");
    }
    return TW_OK;
}

tw_status variables_declare(language *l, tw_scope *scope, const tw_node *variables,
                            const tw_node *define, tw_problem *problem)
{
    TW_TRY(check_form(scope, variables));
    tw_variable *list = TW_NEW(scope, tw_variable, variables->count);
    if (!list)
        return TW_NO_MEMORY;
    TW_TRY(read_names(scope, variables, list));
    TW_TRY(language_open(l, scope, define, list, variables->count));
    box b = {0};
    for (size_t k = 0; k < variables->count; k++) {
        declaration d;
        TW_TRY(read_declaration(scope, variables->items[k], &d));
        TW_TRY(read_size(l, &d, &list[k].size));
        b.n += list[k].size ? list[k].size : 1;
    }
    if (b.n > GRAPH_MAX_POINTS)
        return tw_refuse(scope, variables, "these are %zu variables, and the limit is %d", b.n,
                         GRAPH_MAX_POINTS);
    language_place(l, list);
    b.start = tw_doubles(scope, b.n);
    if (!b.start)
        return TW_NO_MEMORY;
    for (size_t k = 0, offset = 0; k < variables->count; k++) {
        TW_TRY(read_variable(l, variables->items[k], &list[k], offset, &b));
        offset += list[k].size ? list[k].size : 1;
    }
    problem->n = b.n;
    problem->start = b.start;
    problem->lower = b.lower;
    problem->upper = b.upper;
    problem->variables = list;
    problem->variable_count = variables->count;
    return TW_OK;
}

static tw_status unknown_variable(tw_scope *scope, const tw_node *key, const tw_problem *problem)
{
    const char **names = TW_NEW(scope, const char *, problem->variable_count);
    if (!names)
        return TW_NO_MEMORY;
    for (size_t k = 0; k < problem->variable_count; k++)
        names[k] = problem->variables[k].name;
    return tw_refuse(scope, key, "the problem has no variable `%s`%s", key->text,
                     tw_suggest(scope, key->text, names, problem->variable_count));
}

static tw_status adjust(language *l, const tw_node *key, const tw_node *node,
                        const tw_problem *problem, box *b)
{
    size_t offset = 0, k = 0, size;
    for (; k < problem->variable_count && strcmp(problem->variables[k].name, key->text) != 0; k++)
        offset += problem->variables[k].size ? problem->variables[k].size : 1;
    if (k == problem->variable_count)
        return unknown_variable(l->scope, key, problem);
    declaration d;
    TW_TRY(read_declaration(l->scope, node, &d));
    TW_TRY(read_size(l, &d, &size));
    if (d.size && size != problem->variables[k].size)
        return tw_refuse(l->scope, d.size, "the problem fixes the size of `%s`; leave `size` out",
                         key->text);
    return read_variable(l, node, &problem->variables[k], offset, b);
}

tw_status variables_adjust(language *l, const tw_node *variables, const tw_problem *problem,
                           tw_set *set)
{
    TW_TRY(check_form(l->scope, variables));
    box b = {.n = problem->n, .start = tw_doubles(l->scope, problem->n)};
    if (!b.start)
        return TW_NO_MEMORY;
    tw_fill(b.n, NAN, b.start);
    for (size_t k = 0; k < variables->count; k++)
        TW_TRY(adjust(l, variables->keys[k], variables->items[k], problem, &b));
    set->start = b.start;
    set->lower = b.lower;
    set->upper = b.upper;
    return TW_OK;
}

/* The names that a problem's formulas share, and the parts of `define`. */
#include <stdlib.h>
#include <talweg/kit/formula/parser.h>
#include <talweg/kit/formula/tape.h>

static int by_name(const void *first, const void *second)
{
    const symbol *p = *(symbol *const *)first, *q = *(symbol *const *)second;
    const int order = strcmp(p->name, q->name);
    return order ? order : (p > q) - (p < q);
}

symbol *language_symbol(const language *l, const char *name, size_t length)
{
    for (size_t low = 0, high = l->symbol_count; low < high;) {
        const size_t middle = (low + high) / 2;
        symbol *s = l->sorted[middle];
        const int order = strncmp(s->name, name, length);
        if (order == 0 && !s->name[length])
            return s;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static tw_status declare_part(language *l, symbol *part, const tw_node *key, const tw_node *node)
{
    *part = (symbol){.name = key->text, .key = key, .node = node};
    if (!source_is_name(key->text))
        return tw_refuse(
            l->scope, key,
            "`%s` cannot be a name: use letters, digits and _, and start with a letter", key->text);
    return node->form == TW_LIST ? TW_OK : source_read(l->scope, node, &part->source);
}

tw_status language_open(language *l, tw_scope *scope, const tw_node *define,
                        const tw_variable *variables, size_t count)
{
    if (define && define->form != TW_MAPPING)
        return tw_refuse(scope, define, "`define` maps names to formulas, as in {r: x^2 + y^2}");
    const size_t parts = define ? define->count : 0;
    *l = (language){.scope = scope,
                    .symbols = TW_NEW(scope, symbol, parts + count),
                    .sorted = TW_NEW(scope, symbol *, parts + count),
                    .part_count = parts,
                    .symbol_count = parts + count,
                    .tokens_left = PARSER_MAX_TOKENS};
    TW_TRY(tw_allocated(scope));
    for (size_t k = 0; k < parts; k++)
        TW_TRY(declare_part(l, &l->symbols[k], define->keys[k], define->items[k]));
    for (size_t k = 0; k < count; k++)
        l->symbols[parts + k].name = variables[k].name;
    for (size_t k = 0; k < l->symbol_count; k++)
        l->sorted[k] = &l->symbols[k];
    qsort(l->sorted, l->symbol_count, sizeof *l->sorted, by_name);
    for (size_t k = 1; k < l->symbol_count; k++)
        if (strcmp(l->sorted[k - 1]->name, l->sorted[k]->name) == 0)
            return tw_refuse(scope, l->sorted[k - 1]->key, "`%s` is already the name of a variable",
                             l->sorted[k]->name);
    return graph_init(&l->graph, scope);
}

void language_place(language *l, const tw_variable *variables)
{
    size_t offset = 0;
    for (size_t k = 0; k < l->symbol_count - l->part_count; k++) {
        symbol *s = &l->symbols[l->part_count + k];
        const size_t size = variables[k].size;
        *s = (symbol){.name = s->name,
                      .ready = true,
                      .shape = size ? SYMBOL_VECTOR : SYMBOL_SCALAR,
                      .value = graph_load(&l->graph, ARRAY_X, NULL, offset, TERM_ZERO, 0),
                      .first = 1,
                      .last = (double)size,
                      .offset = offset};
        offset += size ? size : 1;
    }
}

void language_set_columns(language *l, const char *const *names, size_t count,
                          const double *columns, size_t rows)
{
    l->unroll = true;
    l->rows = graph_rows(&l->graph, rows);
    l->column_names = names;
    l->column_count = count;
    l->columns = columns;
    for (size_t k = 0; k < l->part_count; k++)
        l->symbols[k].ready = false;
}

static tw_status read_constants(parser p, const tw_node *node, const char *what, size_t count,
                                double *values)
{
    language *l = p.language;
    source s;
    TW_TRY(source_read(l->scope, node, &s));
    p.source = &s;
    binding i = {"i", 1, TERM_ZERO, NULL};
    uint32_t loop = 0;
    for (size_t at = 0; count && at < s.count && !p.bindings; at++)
        if (s.tokens[at].length == 1 && node->text[s.tokens[at].start] == 'i') {
            loop = graph_range(p.graph, 0, TERM_ONE, graph_constant(p.graph, (double)count));
            i.value = p.graph->loops.items[loop].index;
            p.bindings = &i;
        }
    const term t = parser_expression(&p);
    parser_finish(&p, s.count - 1);
    if (is_active(p.graph, t) || (node_of(p.graph, t)->loop && !loop))
        parser_refuse(&p, 0, "%s must be a constant", what);
    double *computed = parser_status(&p) == TW_OK ? tape_tabulate(p.graph, t, loop) : NULL;
    for (size_t k = 0; computed && k < (count ? count : 1); k++) {
        values[k] = computed[loop ? k : 0];
        if (isnan(values[k]) && loop)
            parser_refuse(&p, 0, "%s is undefined at i = %zu", what, k + 1);
        else if (isnan(values[k]))
            parser_refuse(&p, 0, "%s is undefined", what);
    }
    tw_release(l->scope, computed);
    tw_release(l->scope, s.tokens);
    return parser_status(&p);
}

tw_status language_constants(language *l, const tw_node *node, const char *what, size_t count,
                             double *values)
{
    return read_constants(parser_on(l, NULL, 0), node, what, count, values);
}

static tw_status read_table(const parser *p, symbol *part)
{
    tw_scope *scope = p->language->scope;
    const tw_node *list = part->node;
    if (!list->count)
        return tw_refuse(scope, list, "the list `%s` is empty", part->name);
    const size_t width = list->items[0]->form == TW_LIST ? list->items[0]->count : 0;
    double *table = tw_doubles(scope, list->count * (width ? width : 1));
    if (!table)
        return TW_NO_MEMORY;
    const char *what = "an entry of a list";
    for (size_t i = 0; i < list->count; i++) {
        const tw_node *row = list->items[i];
        if (!width)
            TW_TRY(read_constants(*p, row, what, 0, &table[i]));
        else if (row->form != TW_LIST || row->count != width)
            return tw_refuse(scope, row, "expected a list of %zu, like the first row of `%s`",
                             width, part->name);
        for (size_t j = 0; j < width; j++)
            TW_TRY(read_constants(*p, row->items[j], what, 0, &table[i * width + j]));
    }
    part->shape = SYMBOL_TABLE;
    part->table = table;
    part->width = width;
    part->first = 1;
    part->last = (double)list->count;
    return TW_OK;
}

/* Reads the range, and the body once for its mistakes. */
static void read_family(parser *p, symbol *part, size_t end)
{
    graph *g = p->graph;
    p->at = end;
    const range r = parser_range(p);
    if (parser_peek(p) == TOKEN_FOR || parser_peek(p) == ',')
        parser_refuse(p, p->at, "a part takes one index");
    parser_finish(p, p->source->count - 1);
    if (!is_constant(g, r.first) || !is_constant(g, r.last))
        parser_refuse(p, r.at, "a range cannot depend on columns");
    part->shape = SYMBOL_FAMILY;
    part->first = node_of(g, r.first)->value;
    part->last = node_of(g, r.last)->value;
    if (parser_status(p) != TW_OK || part->first > part->last)
        return;
    const binding index = parser_bind(p, r.at, r.first);
    parser body = *p;
    body.bindings = &index;
    body.at = 0;
    parser_expression(&body);
    parser_finish(&body, end);
}

static void compile(language *l, symbol *part)
{
    parser p = parser_on(l, &part->source, 0);
    p.part = part;
    if (part->node->form == TW_LIST) {
        l->status = read_table(&p, part);
    } else {
        const size_t last = part->source.count - 1;
        const size_t end = source_find(&part->source, 0, last, TOKEN_FOR);
        if (end < last) {
            read_family(&p, part, end);
        } else {
            part->value = parser_expression(&p);
            parser_finish(&p, last);
        }
    }
    part->ready = l->status == TW_OK;
}

static symbol *symbol_of(const language *l, const source *s, size_t at)
{
    const token *word = &s->tokens[at];
    return word->kind == TOKEN_NAME ? language_symbol(l, s->node->text + word->start, word->length)
                                    : NULL;
}

/* Marks the parts before `end` that a formula names; gives how many of them are new. */
static size_t mark_needs(language *l, const source *s, size_t from, const symbol *end,
                         bool even_ready)
{
    size_t marked = 0;
    for (size_t at = from; at < s->count; at++) {
        symbol *used = symbol_of(l, s, at);
        if (used && used < end && !used->needed && (even_ready || !used->ready)) {
            used->needed = true;
            marked++;
        }
    }
    return marked;
}

/* What it needs is compiled first and in order, so a long chain of parts takes no stack. */
void language_compile_part(language *l, symbol *part)
{
    symbol *first = part;
    part->needed = true;
    for (size_t open = mark_needs(l, &part->source, 0, part, false); open;)
        if ((--first)->needed)
            open += mark_needs(l, &first->source, 0, first, false) - 1;
    for (; first <= part; first++) {
        if (first->needed && !first->ready && l->status == TW_OK)
            compile(l, first);
        first->needed = false;
    }
}

tw_status language_check_parts(language *l)
{
    for (size_t k = 0; k < l->part_count && l->status == TW_OK; k++)
        if (!l->symbols[k].ready)
            compile(l, &l->symbols[k]);
    return l->status;
}

static void add_unknown_names(language *l, const source *s, size_t from, name_list *names)
{
    for (size_t at = from; at < s->count; at++) {
        if (s->tokens[at].kind != TOKEN_NAME || s->tokens[at + 1].kind == '(' ||
            symbol_of(l, s, at))
            continue;
        const char *name = source_text(l->scope, s, at, at + 1);
        size_t k = 0;
        while (k < names->count && strcmp(names->items[k], name) != 0)
            k++;
        if (k == names->count)
            GRAPH_APPEND(&l->graph, *names, name);
    }
}

tw_status language_unknown_names(language *l, const source *s, size_t from, name_list *names)
{
    if (s) {
        add_unknown_names(l, s, from, names);
        mark_needs(l, s, from, l->symbols + l->part_count, true);
    }
    for (size_t k = l->part_count; k-- > 0;) {
        symbol *part = &l->symbols[k];
        if (part->needed || !s) {
            add_unknown_names(l, &part->source, 0, names);
            mark_needs(l, &part->source, 0, part, true);
        }
        part->needed = false;
    }
    return tw_allocated(l->scope);
}

tw_status language_span(language *l, const source *s, size_t from, size_t end, term *t)
{
    parser p = parser_on(l, s, from);
    *t = parser_expression(&p);
    parser_finish(&p, end);
    return parser_status(&p);
}

tw_status language_formula(language *l, const tw_node *node, term *t)
{
    source s;
    TW_TRY(source_read(l->scope, node, &s));
    return language_span(l, &s, 0, s.count - 1, t);
}

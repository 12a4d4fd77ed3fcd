/* Ranges, sums and the entries of vectors. Every index is checked here, at all its values. */
#include <talweg/kit/formula/parser.h>

const binding *parser_binding(const parser *p, size_t at)
{
    const token *word = &p->source->tokens[at];
    const binding *b = p->bindings;
    while (b && (b->length != word->length ||
                 memcmp(b->name, p->source->node->text + word->start, b->length) != 0))
        b = b->outer;
    return b;
}

binding parser_bind(const parser *p, size_t at, term value)
{
    const token *word = &p->source->tokens[at];
    return (binding){p->source->node->text + word->start, word->length, value, p->bindings};
}

static term whole_number(parser *p, const char *what)
{
    const size_t at = p->at;
    const term t = parser_expression(p);
    if (is_active(p->graph, t))
        return parser_refuse(p, at, "%s cannot depend on variables", what);
    if (parser_status(p) != TW_OK)
        return TERM_ZERO;
    const graph_index index = graph_index_of(p->graph, t);
    if (!index.whole)
        return parser_refuse(p, at, "%s must be a whole number below 1e12, but this is %.10g", what,
                             index.least);
    return is_constant(p->graph, t) ? graph_constant(p->graph, index.least) : t;
}

range parser_range(parser *p)
{
    const char *form = "expected a range such as `for i in 1..n`";
    if (!parser_accept(p, TOKEN_FOR) && !parser_accept(p, ','))
        parser_finish(p, SIZE_MAX);
    range r = {.at = p->at};
    if (!parser_accept(p, TOKEN_NAME) || !parser_accept(p, TOKEN_IN))
        parser_refuse(p, p->at, "%s", form);
    const binding index = parser_bind(p, r.at, TERM_ZERO);
    if (parser_binding(p, r.at) || language_symbol(p->language, index.name, index.length))
        parser_refuse(p, r.at, "the name `%s` is taken; choose another index",
                      parser_word(p, r.at));
    r.first = whole_number(p, "the start of a range");
    if (!parser_accept(p, TOKEN_DOTS))
        parser_refuse(p, p->at, "%s", form);
    r.last = whole_number(p, "the end of a range");
    return r;
}

uint32_t parser_loop(parser *p, range r, uint32_t parent)
{
    if (p->graph->loops.items[parent].depth >= GRAPH_MAX_NESTING)
        parser_refuse(p, r.at, "at most %d ranges may lie within each other", GRAPH_MAX_NESTING);
    return parser_status(p) == TW_OK ? graph_range(p->graph, parent, r.first, r.last) : 0;
}

/* The tokens of a sum: its body, then its ranges. */
typedef struct sum_span {
    size_t body, ranges, end;
} sum_span;

/* A sum lies only within the loops whose indices it names, so that it is computed no more often
 * than it changes. */
static uint32_t enclosing_loop(const parser *p, sum_span span)
{
    uint32_t loop = p->language->rows;
    for (size_t at = span.body; at < span.end; at++) {
        const binding *b = p->source->tokens[at].kind == TOKEN_NAME ? parser_binding(p, at) : NULL;
        if (b)
            loop = inner_loop(loop, node_of(p->graph, b->value)->loop);
    }
    return loop;
}

static term sum_from(parser *p, sum_span span, size_t at);

static term body_at(parser *p, sum_span span, size_t next, range r, term value)
{
    const binding index = parser_bind(p, r.at, value);
    p->bindings = &index;
    p->depth++;
    const term t = sum_from(p, span, next);
    p->depth--;
    p->bindings = index.outer;
    return t;
}

/* The sum over the ranges from the token `at` on. */
static term sum_from(parser *p, sum_span span, size_t at)
{
    graph *g = p->graph;
    if (parser_status(p) != TW_OK)
        return TERM_ZERO;
    if (at == span.end) {
        p->at = span.body;
        const term body = parser_expression(p);
        parser_finish(p, span.ranges);
        return body;
    }
    p->at = at;
    const range r = parser_range(p);
    const size_t next = p->at;
    if (p->language->unroll && !(is_constant(g, r.first) && is_constant(g, r.last)))
        return parser_refuse(p, r.at, "a range cannot depend on columns");
    if (p->language->unroll && node_of(g, r.first)->value <= node_of(g, r.last)->value) {
        term total = TERM_ZERO;
        const long last = lrint(node_of(g, r.last)->value);
        for (long i = lrint(node_of(g, r.first)->value); i <= last && !parser_status(p); i++)
            total = graph_binary(g, OP_ADD, total,
                                 body_at(p, span, next, r, graph_constant(g, (double)i)));
        return total;
    }
    /* An empty sum is also read as a loop, for the mistakes in its body. */
    const bool unroll = p->language->unroll;
    const uint32_t parent = enclosing_loop(p, span), loop = parser_loop(p, r, parent);
    p->language->unroll = false;
    const term body = body_at(p, span, next, r, g->loops.items[loop].index);
    p->language->unroll = unroll;
    return parser_status(p) == TW_OK ? graph_sum(g, body, loop, parent) : TERM_ZERO;
}

term parser_sum(parser *p)
{
    const size_t end = p->source->tokens[p->at].closer;
    const sum_span span = {p->at + 1, source_find(p->source, p->at + 1, end, TOKEN_FOR), end};
    if (span.ranges == end)
        return parser_refuse(p, p->at - 1, "a sum needs a range, as in sum(z[i] for i in 1..n)");
    const term t = sum_from(p, span, span.ranges);
    p->at = end + 1;
    return t;
}

static term index_within(parser *p, const symbol *vector, double first, double last)
{
    const size_t at = p->at;
    const term t = whole_number(p, "an index");
    if (parser_status(p) != TW_OK)
        return TERM_ZERO;
    const graph_index index = graph_index_of(p->graph, t);
    if (index.least < first || index.most > last)
        return parser_refuse(p, at, "this index %s %.0f, but `%s` runs from %.0f to %.0f",
                             is_constant(p->graph, t) ? "is" : "reaches",
                             index.least < first ? index.least : index.most, vector->name, first,
                             last);
    return t;
}

static term table_index(parser *p, const symbol *table, term row)
{
    graph *g = p->graph;
    if (!parser_accept(p, ','))
        return parser_refuse(p, p->at, "`%s` takes two indices, as in %s[i, j]", table->name,
                             table->name);
    const term column = index_within(p, table, 1, (double)table->width);
    const term above = graph_binary(g, OP_SUB, row, TERM_ONE);
    return graph_binary(g, OP_ADD, column,
                        graph_binary(g, OP_MUL, above, graph_constant(g, (double)table->width)));
}

/* A column as the index, which gives each group of rows its own variable. */
static term chosen_variable(graph *g, const symbol *vector, term index)
{
    term t = TERM_ZERO;
    for (size_t k = 0; (double)k < vector->last; k++) {
        const term chosen = graph_equal(g, index, graph_constant(g, (double)k + 1));
        const term variable = graph_load(g, ARRAY_X, NULL, vector->offset + k, TERM_ZERO, 0);
        t = graph_binary(g, OP_ADD, t, graph_binary(g, OP_MUL, chosen, variable));
    }
    return t;
}

static term family_member(const parser *user, const symbol *family, term index)
{
    const source *s = &family->source;
    const size_t end = source_find(s, 0, s->count, TOKEN_FOR);
    parser p = parser_on(user->language, s, 0);
    const binding bound = parser_bind(&p, end + 1, index);
    p.bindings = &bound;
    p.part = family;
    p.depth = user->depth;
    const term t = parser_expression(&p);
    parser_finish(&p, end);
    return t;
}

term parser_element(parser *p, const symbol *vector)
{
    const size_t closer = p->source->tokens[p->at++].closer;
    term index = index_within(p, vector, vector->first, vector->last);
    if (vector->width)
        index = table_index(p, vector, index);
    if (parser_peek(p) == ',')
        parser_refuse(p, p->at, "`%s` has no further index", vector->name);
    parser_finish(p, closer);
    if (!parser_accept(p, ']'))
        return TERM_ZERO;
    if (vector->shape == SYMBOL_FAMILY)
        return family_member(p, vector, index);
    if (vector->shape == SYMBOL_TABLE)
        return graph_load(p->graph, ARRAY_DATA, vector->table, 0, index, 0);
    if (p->language->unroll && !is_constant(p->graph, index))
        return chosen_variable(p->graph, vector, index);
    return graph_load(p->graph, ARRAY_X, NULL, vector->offset, index, 0);
}

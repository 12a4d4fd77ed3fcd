/* Ranges, sums and the entries of vectors. Every index is checked here, at all its values. */
#include "parser.h"

const binding *twf_find_binding(const parser *p, size_t at)
{
    const tw_span word = token_text(p->source, at);
    const binding *b = p->bindings;
    while (b &&
           (b->name.length != word.length || memcmp(b->name.text, word.text, word.length) != 0))
        b = b->outer;
    return b;
}

static term whole_number(parser *p, const char *what)
{
    const size_t at = p->at;
    const term t = twf_parse_expression(p);
    if (is_active(p->graph, t))
        return twf_refuse(p, at, "%s cannot depend on variables", what);
    if (twf_status(p) != TW_OK)
        return TERM_ZERO;
    const graph_index index = twf_index_of(p->graph, t);
    if (!index.whole)
        return twf_refuse(p, at, "%s must be a whole number below 1e12, but this is %.10g", what,
                          index.least);
    return is_constant(p->graph, t) ? twf_constant(p->graph, index.least) : t;
}

range twf_parse_range(parser *p)
{
    const char *form = "expected a range such as `for i in 1..n`";
    if (!twf_accept(p, TOKEN_FOR) && !twf_accept(p, ','))
        twf_finish(p, SIZE_MAX);
    range r = {.at = p->at};
    if (!twf_accept(p, TOKEN_NAME) || !twf_accept(p, TOKEN_IN))
        twf_refuse(p, p->at, "%s", form);
    if (twf_find_binding(p, r.at) || twf_find_symbol(p->formulas, token_text(p->source, r.at)))
        twf_refuse(p, r.at, "the name `%s` is taken; choose another index", twf_word(p, r.at));
    r.first = whole_number(p, "the start of a range");
    if (!twf_accept(p, TOKEN_DOTS))
        twf_refuse(p, p->at, "%s", form);
    r.last = whole_number(p, "the end of a range");
    return r;
}

uint32_t twf_range_loop(parser *p, range r, uint32_t parent)
{
    if (p->graph->loops.items[parent].depth >= GRAPH_MAX_NESTING)
        twf_refuse(p, r.at, "at most %d ranges may lie within each other", GRAPH_MAX_NESTING);
    return twf_status(p) == TW_OK ? twf_range(p->graph, parent, r.first, r.last) : 0;
}

/* The tokens of a sum: its body, then its ranges. */
typedef struct sum_span {
    size_t body, ranges, end;
} sum_span;

/* A sum lies only within the loops whose indices it names, so that it is computed no more often
 * than it changes. */
static uint32_t enclosing_loop(const parser *p, sum_span span)
{
    uint32_t loop = p->formulas->rows;
    for (size_t at = span.body; at < span.end; at++) {
        const binding *b =
            p->source->tokens[at].kind == TOKEN_NAME ? twf_find_binding(p, at) : NULL;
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
    if (twf_status(p) != TW_OK)
        return TERM_ZERO;
    if (at == span.end) {
        p->at = span.body;
        return twf_parse_until(p, span.ranges);
    }
    p->at = at;
    const range r = twf_parse_range(p);
    const size_t next = p->at;
    if (p->formulas->unroll && !(is_constant(g, r.first) && is_constant(g, r.last)))
        return twf_refuse(p, r.at, "a range cannot depend on columns");
    if (p->formulas->unroll && node_of(g, r.first)->value <= node_of(g, r.last)->value) {
        term total = TERM_ZERO;
        const long last = lrint(node_of(g, r.last)->value);
        for (long i = lrint(node_of(g, r.first)->value); i <= last && !twf_status(p); i++)
            total =
                twf_binary(g, OP_ADD, total, body_at(p, span, next, r, twf_constant(g, (double)i)));
        return total;
    }
    /* An empty sum is also read as a loop, for the mistakes in its body. */
    const bool unroll = p->formulas->unroll;
    const uint32_t parent = enclosing_loop(p, span), loop = twf_range_loop(p, r, parent);
    p->formulas->unroll = false;
    const term body = body_at(p, span, next, r, g->loops.items[loop].index);
    p->formulas->unroll = unroll;
    return twf_status(p) == TW_OK ? twf_sum(g, body, loop, parent) : TERM_ZERO;
}

term twf_parse_sum(parser *p)
{
    const size_t end = p->source->tokens[p->at].closer;
    const sum_span span = {p->at + 1, twf_find_token(p->source, p->at + 1, end, TOKEN_FOR), end};
    if (span.ranges == end)
        return twf_refuse(p, p->at - 1, "a sum needs a range, as in sum(z[i] for i in 1..n)");
    const term t = sum_from(p, span, span.ranges);
    p->at = end + 1;
    return t;
}

static term index_within(parser *p, const symbol *vector, double first, double last)
{
    const size_t at = p->at;
    const term t = whole_number(p, "an index");
    if (twf_status(p) != TW_OK)
        return TERM_ZERO;
    const graph_index index = twf_index_of(p->graph, t);
    if (index.least < first || index.most > last)
        return twf_refuse(p, at, "this index %s %.0f, but `%s` runs from %.0f to %.0f",
                          is_constant(p->graph, t) ? "is" : "reaches",
                          index.least < first ? index.least : index.most, vector->name, first,
                          last);
    return t;
}

static term table_index(parser *p, const symbol *table, term row)
{
    graph *g = p->graph;
    if (!twf_accept(p, ','))
        return twf_refuse(p, p->at, "`%s` takes two indices, as in %s[i, j]", table->name,
                          table->name);
    const term column = index_within(p, table, 1, (double)table->width);
    const term above = twf_binary(g, OP_SUB, row, TERM_ONE);
    return twf_binary(g, OP_ADD, column,
                      twf_binary(g, OP_MUL, above, twf_constant(g, (double)table->width)));
}

/* A column as the index, which gives each group of rows its own variable. */
static term chosen_variable(graph *g, const symbol *vector, term index)
{
    term t = TERM_ZERO;
    for (size_t k = 0; (double)k < vector->last; k++) {
        const term chosen = twf_compare(g, TOKEN_EQUAL, index, twf_constant(g, (double)k + 1));
        const term variable = twf_load(g, ARRAY_X, NULL, vector->offset + k, TERM_ZERO, 0);
        t = twf_binary(g, OP_ADD, t, twf_binary(g, OP_MUL, chosen, variable));
    }
    return t;
}

term twf_family_member(const parser *user, const symbol *family, term index)
{
    const source *s = &family->source;
    const size_t end = twf_find_token(s, 0, s->count, TOKEN_FOR);
    parser p = parser_on(user->formulas, s);
    const binding bound = parser_bind(&p, end + 1, index);
    p.bindings = &bound;
    p.part = family;
    p.depth = user->depth;
    return twf_parse_until(&p, end);
}

term twf_parse_element(parser *p, const symbol *vector)
{
    const size_t closer = p->source->tokens[p->at++].closer;
    term index = index_within(p, vector, vector->first, vector->last);
    if (vector->width)
        index = table_index(p, vector, index);
    if (twf_peek(p) == ',')
        twf_refuse(p, p->at, "`%s` has no further index", vector->name);
    twf_finish(p, closer);
    if (!twf_accept(p, ']'))
        return TERM_ZERO;
    if (vector->shape == SYMBOL_FAMILY)
        return twf_family_member(p, vector, index);
    if (vector->shape == SYMBOL_TABLE)
        return twf_load(p->graph, ARRAY_DATA, vector->table, 0, index, 0);
    if (p->formulas->unroll && !is_constant(p->graph, index))
        return chosen_variable(p->graph, vector, index);
    return twf_load(p->graph, ARRAY_X, NULL, vector->offset, index, 0);
}

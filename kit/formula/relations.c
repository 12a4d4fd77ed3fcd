/* Formulas that compare: constraints, and conditions on rows. */
#include <talweg/kit/formula/parser.h>
#include <talweg/kit/formula/tape.h>

static bool is_relation(int kind)
{
    return kind == '<' || kind == '>' || kind == '=' ||
           (kind >= TOKEN_AT_MOST && kind <= TOKEN_UNEQUAL);
}

static term negation(graph *g, term truth)
{
    return graph_binary(g, OP_SUB, TERM_ONE, truth);
}

static term compare(parser *p, size_t at, term a, term b)
{
    graph *g = p->graph;
    switch (p->source->tokens[at].kind) {
    case '<':
        return graph_less(g, a, b);
    case '>':
        return graph_less(g, b, a);
    case TOKEN_AT_MOST:
        return negation(g, graph_less(g, b, a));
    case TOKEN_AT_LEAST:
        return negation(g, graph_less(g, a, b));
    case TOKEN_EQUAL:
        return graph_equal(g, a, b);
    case TOKEN_UNEQUAL:
        return negation(g, graph_equal(g, a, b));
    default:
        return parser_refuse(p, at, "to compare, write `==`");
    }
}

/* OP_CHAIN serves as `and`: one side that is false decides, even where the other is undefined. */
static term comparison(parser *p)
{
    term left = parser_expression(p), truth = TERM_ONE;
    if (!is_relation(parser_peek(p)))
        return parser_refuse(p, p->at, "expected a comparison: <, <=, >, >=, == or !=");
    while (is_relation(parser_peek(p))) {
        const size_t at = p->at++;
        const term right = parser_expression(p);
        truth = graph_binary(p->graph, OP_CHAIN, truth, compare(p, at, left, right));
        left = right;
    }
    return truth;
}

static bool opens_condition(const parser *p)
{
    const token *tokens = p->source->tokens;
    for (size_t at = p->at; parser_peek(p) == '(' && at < tokens[p->at].closer; at++)
        if (is_relation(tokens[at].kind))
            return true;
    return false;
}

static term disjunction(parser *p);

static term literal(parser *p)
{
    bool negated = false;
    while (parser_accept(p, TOKEN_NOT))
        negated = !negated;
    term truth;
    if (p->depth < PARSER_MAX_DEPTH && opens_condition(p)) {
        const size_t closer = p->source->tokens[p->at++].closer;
        p->depth++;
        truth = disjunction(p);
        p->depth--;
        parser_finish(p, closer);
        parser_accept(p, ')');
    } else {
        truth = comparison(p);
    }
    return negated ? negation(p->graph, truth) : truth;
}

static term disjunction(parser *p)
{
    graph *g = p->graph;
    term none = TERM_ONE;
    do {
        term all = literal(p);
        while (parser_accept(p, TOKEN_AND))
            all = graph_binary(g, OP_CHAIN, all, literal(p));
        none = graph_binary(g, OP_CHAIN, none, negation(g, all));
    } while (parser_accept(p, TOKEN_OR));
    return negation(g, none);
}

tw_status language_condition(language *l, const tw_node *node, term *t)
{
    source s;
    TW_TRY(source_read(l->scope, node, &s));
    parser p = parser_on(l, &s, 0);
    *t = disjunction(&p);
    parser_finish(&p, s.count - 1);
    if (is_active(&l->graph, *t))
        parser_refuse(&p, 0, "a condition cannot depend on variables");
    return parser_status(&p);
}

static int relation(parser *p)
{
    const int kind = parser_peek(p);
    if (kind == TOKEN_AT_MOST || kind == TOKEN_AT_LEAST || kind == TOKEN_EQUAL)
        p->at++;
    else if (kind == '<' || kind == '>')
        parser_refuse(p, p->at, "a strict inequality may have no minimum; write `%c=`", kind);
    else if (kind == '=')
        parser_refuse(p, p->at, "an equality is written `==`");
    else if (kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == '(')
        parser_finish(p, SIZE_MAX);
    else
        parser_refuse(p, p->at, "expected `<=`, `>=` or `==`");
    return kind;
}

static void check_ends(parser *p, const formula_constraint *c)
{
    double *lower = tape_tabulate(p->graph, c->lower, c->loop);
    double *upper = tape_tabulate(p->graph, c->upper, c->loop);
    for (size_t k = 0; lower && upper && k < loop_size(p->graph, c->loop); k++)
        if (!(lower[k] <= upper[k] && lower[k] < INFINITY && upper[k] > -INFINITY)) {
            parser_refuse(p, 0, "no number lies from %g up to %g", lower[k], upper[k]);
            break;
        }
    tw_release(p->graph->scope, lower);
    tw_release(p->graph->scope, upper);
}

/* The rest of `left KIND middle KIND right`. */
static void two_sided(parser *p, int kind, term left, term middle, formula_constraint *c)
{
    const size_t at = p->at;
    if (relation(p) != kind || kind == TOKEN_EQUAL)
        parser_refuse(p, at, "a range is written a <= b <= c; or write two constraints");
    const term right = parser_expression(p);
    if (is_active(p->graph, left) || is_active(p->graph, right))
        parser_refuse(p, is_active(p->graph, left) ? 0 : at + 1,
                      "the ends of a range cannot hold variables; write two constraints");
    c->function = middle;
    c->lower = kind == TOKEN_AT_MOST ? left : right;
    c->upper = kind == TOKEN_AT_MOST ? right : left;
    if (parser_status(p) == TW_OK)
        check_ends(p, c);
}

static void constraint_body(parser *p, size_t end, formula_constraint *c)
{
    graph *g = p->graph;
    p->at = 0;
    const term left = parser_expression(p);
    const int kind = relation(p);
    const term right = parser_expression(p);
    if (is_relation(parser_peek(p))) {
        two_sided(p, kind, left, right, c);
    } else {
        c->function = kind == TOKEN_AT_LEAST ? graph_binary(g, OP_SUB, right, left)
                                             : graph_binary(g, OP_SUB, left, right);
        c->lower = kind == TOKEN_EQUAL ? TERM_ZERO : graph_constant(g, -INFINITY);
    }
    parser_finish(p, end);
    if (!is_active(g, c->function) && loop_size(g, c->loop))
        parser_refuse(p, 0, "this constraint depends on no variable");
}

tw_status language_constraint(language *l, const tw_node *node, formula_constraint *c)
{
    source s;
    TW_TRY(source_read(l->scope, node, &s));
    const size_t end = source_find(&s, 0, s.count - 1, TOKEN_FOR);
    parser p = parser_on(l, &s, end);
    *c = (formula_constraint){.family.text = source_text(l->scope, &s, 0, s.count)};
    binding indices[GRAPH_MAX_NESTING];
    for (size_t depth = 0; parser_peek(&p) != TOKEN_END; depth++) {
        const range r = parser_range(&p);
        c->loop = parser_loop(&p, r, c->loop);
        TW_TRY(parser_status(&p));
        indices[depth] = parser_bind(&p, r.at, l->graph.loops.items[c->loop].index);
        p.bindings = &indices[depth];
        c->family.index = depth ? "row" : parser_word(&p, r.at);
        c->family.first = depth ? 1 : lrint(node_of(&l->graph, r.first)->value);
    }
    constraint_body(&p, end, c);
    c->family.count = loop_size(&l->graph, c->loop);
    return parser_status(&p);
}

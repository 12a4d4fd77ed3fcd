/* Expressions:
 *   expression = product {("+" | "-") product}
 *   product    = factor {("*" | "/") factor}
 *   factor     = ("-" | "+") factor | atom ["^" factor]
 *   atom       = number | name | name "[" indices "]" | name "(" arguments ")" | "(" expression ")"
 */
#include <talweg/kit/formula/parser.h>

#define MANY SIZE_MAX

typedef struct function {
    const char *name;
    operation op;
    size_t arguments;
} function;

// clang-format off
static const function functions[] = {
    {"exp", OP_EXP, 1}, {"log", OP_LOG, 1}, {"log10", OP_LOG10, 1}, {"log1p", OP_LOG1P, 1},
    {"expm1", OP_EXPM1, 1}, {"sqrt", OP_SQRT, 1}, {"sin", OP_SIN, 1}, {"cos", OP_COS, 1},
    {"tan", OP_TAN, 1}, {"asin", OP_ASIN, 1}, {"acos", OP_ACOS, 1}, {"atan", OP_ATAN, 1},
    {"atan2", OP_ATAN2, 2}, {"sinh", OP_SINH, 1}, {"cosh", OP_COSH, 1}, {"tanh", OP_TANH, 1},
    {"erf", OP_ERF, 1}, {"abs", OP_ABS, 1}, {"min", OP_MIN, MANY}, {"max", OP_MAX, MANY},
    {"sigmoid", OP_SIGMOID, 1}, {"softplus", OP_SOFTPLUS, 1}, {"floor", OP_FLOOR, 1},
    {"mod", OP_FLOOR, 2}, {"sum", OP_SUM, 1},
};
// clang-format on

tw_status parser_status(const parser *p)
{
    language *l = p->language;
    if (l->status == TW_OK)
        l->status = graph_check(p->graph, p->source->node);
    return l->status;
}

int parser_peek(const parser *p)
{
    return parser_status(p) == TW_OK ? p->source->tokens[p->at].kind : TOKEN_END;
}

bool parser_accept(parser *p, int kind)
{
    const bool found = parser_peek(p) == kind;
    p->at += found;
    return found;
}

term parser_refuse(parser *p, size_t at, const char *format, ...)
{
    if (parser_status(p) != TW_OK)
        return TERM_ZERO;
    tw_scope *scope = p->language->scope;
    va_list arguments;
    va_start(arguments, format);
    const char *cause = scope->host->format(scope, format, arguments);
    va_end(arguments);
    p->language->status = cause ? source_refuse(scope, p->source, at, cause) : TW_NO_MEMORY;
    return TERM_ZERO;
}

const char *parser_word(const parser *p, size_t at)
{
    return source_text(p->language->scope, p->source, at, at + 1);
}

static bool spells(const parser *p, size_t at, const char *name)
{
    const token *word = &p->source->tokens[at];
    return strncmp(name, p->source->node->text + word->start, word->length) == 0 &&
           !name[word->length];
}

void parser_finish(parser *p, size_t end)
{
    if (p->at == end || parser_status(p) != TW_OK)
        return;
    const int kind = parser_peek(p);
    if (kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == '(')
        parser_refuse(p, p->at, "expected an operator before `%s`; a product needs its `*`",
                      parser_word(p, p->at));
    else if (kind == TOKEN_FOR)
        parser_refuse(p, p->at, "`for` belongs in a sum, as in sum(z[i] for i in 1..n)");
    else
        parser_refuse(p, p->at, "unexpected `%s`", parser_word(p, p->at));
}

static const function *function_at(const parser *p, size_t at)
{
    for (size_t k = 0; k < TW_COUNT(functions); k++)
        if (spells(p, at, functions[k].name))
            return &functions[k];
    return NULL;
}

static const symbol *symbol_at(const parser *p, size_t at)
{
    const token *word = &p->source->tokens[at];
    return language_symbol(p->language, p->source->node->text + word->start, word->length);
}

static size_t column_at(const parser *p, size_t at)
{
    size_t k = 0;
    while (k < p->language->column_count && !spells(p, at, p->language->column_names[k]))
        k++;
    return k;
}

static term unknown_function(parser *p, size_t at)
{
    const char *word = parser_word(p, at);
    const symbol *known = symbol_at(p, at);
    if (known && known->shape != SYMBOL_SCALAR)
        return parser_refuse(p, at, "`%s` is a vector; write %s[...]", word, word);
    if (known || parser_binding(p, at) || column_at(p, at) < p->language->column_count)
        return parser_refuse(p, at, "`%s` is not a function; for a product write %s*(...)", word,
                             word);
    if (strcmp(word, "ln") == 0 || strcmp(word, "pow") == 0)
        return parser_refuse(p, at, "unknown function `%s`; write %s", word,
                             word[0] == 'l' ? "`log`" : "a^b");
    const char *names[TW_COUNT(functions)];
    for (size_t k = 0; k < TW_COUNT(functions); k++)
        names[k] = functions[k].name;
    return parser_refuse(p, at, "unknown function `%s`%s", word,
                         tw_suggest(p->language->scope, word, names, TW_COUNT(names)));
}

static term unknown_name(parser *p, size_t at)
{
    language *l = p->language;
    const char *word = parser_word(p, at);
    if (function_at(p, at))
        return parser_refuse(p, at, "`%s` is a function; write %s(...)", word, word);
    const char *const *more = l->column_names;
    size_t more_count = l->column_count;
    if (l->more_names)
        l->more_names(l->context, &more, &more_count);
    name_list names = {0};
    for (const binding *b = p->bindings; b; b = b->outer) {
        const char *index = tw_format(l->scope, "%.*s", (int)b->length, b->name);
        GRAPH_APPEND(p->graph, names, index ? index : "");
    }
    for (size_t k = 0; k < l->symbol_count; k++)
        GRAPH_APPEND(p->graph, names, l->symbols[k].name);
    for (size_t k = 0; k < more_count; k++)
        GRAPH_APPEND(p->graph, names, more[k]);
    return parser_refuse(p, at, "unknown name `%s`%s", word,
                         strcmp(word, "e") == 0
                             ? "; for e^x write exp(x)"
                             : tw_suggest(l->scope, word, names.items, names.count));
}

/* floor and mod jump, which no derivative shows, so they are for indices and data. */
static term staircase(parser *p, size_t at, term a, term b, bool remainder)
{
    graph *g = p->graph;
    if (is_active(g, a) || is_active(g, b))
        return parser_refuse(p, at, "`%s` jumps, so it cannot depend on variables",
                             parser_word(p, at));
    if (!remainder)
        return graph_unary(g, OP_FLOOR, a);
    const term times = graph_unary(g, OP_FLOOR, graph_binary(g, OP_DIV, a, b));
    return graph_binary(g, OP_SUB, a, graph_binary(g, OP_MUL, b, times));
}

static term call(parser *p, size_t at)
{
    const function *f = function_at(p, at);
    if (!f)
        return unknown_function(p, at);
    if (f->op == OP_SUM)
        return parser_sum(p);
    const size_t closer = p->source->tokens[p->at++].closer;
    term a = parser_expression(p), b = TERM_ZERO;
    size_t count = 1;
    for (; parser_accept(p, ','); count++) {
        b = parser_expression(p);
        if (f->arguments == MANY)
            a = graph_binary(p->graph, f->op, a, b);
    }
    parser_finish(p, closer);
    parser_accept(p, ')');
    if (f->arguments == MANY)
        return count > 1 ? a : parser_refuse(p, at, "`%s` takes two or more arguments", f->name);
    if (count != f->arguments)
        return parser_refuse(p, at, "`%s` takes %s, not %zu", f->name,
                             f->arguments == 1 ? "one argument" : "two arguments", count);
    if (f->op == OP_FLOOR)
        return staircase(p, at, a, b, count == 2);
    return count == 1 ? graph_unary(p->graph, f->op, a) : graph_binary(p->graph, f->op, a, b);
}

static term use_symbol(parser *p, size_t at, symbol *s)
{
    if (s->node && p->part && s >= p->part)
        return s == p->part
                   ? parser_refuse(p, at, "`%s` cannot use itself", s->name)
                   : parser_refuse(p, at, "`%s` is defined further down; move it up", s->name);
    if (s->node && !s->ready)
        language_compile_part(p->language, s);
    if (!s->ready)
        return parser_refuse(p, at, "a size cannot depend on the variable `%s`", s->name);
    if (s->shape == SYMBOL_SCALAR)
        return s->value;
    if (parser_peek(p) != '[')
        return parser_refuse(p, at, "`%s` is a vector; name an entry, as in %s[1] or %s[i]",
                             s->name, s->name, s->name);
    return parser_element(p, s);
}

/* The user's names come before the built-in ones. */
static term name(parser *p, size_t at)
{
    language *l = p->language;
    const token *word = &p->source->tokens[at];
    const binding *index = parser_binding(p, at);
    if (index)
        return index->value;
    symbol *known = language_symbol(l, p->source->node->text + word->start, word->length);
    if (known)
        return use_symbol(p, at, known);
    const size_t column = column_at(p, at);
    if (column < l->column_count)
        return graph_load(p->graph, ARRAY_DATA, l->columns, column * loop_size(p->graph, l->rows),
                          TERM_ZERO, l->rows);
    if (spells(p, at, "pi") || spells(p, at, "inf"))
        return graph_constant(p->graph, word->length == 2 ? M_PI : (double)INFINITY);
    return unknown_name(p, at);
}

static term atom(parser *p)
{
    const size_t at = p->at;
    const token *first = &p->source->tokens[at];
    if (parser_accept(p, TOKEN_NUMBER))
        return graph_constant(p->graph, first->number);
    if (parser_accept(p, TOKEN_NAME)) {
        const term t = parser_peek(p) == '(' ? call(p, at) : name(p, at);
        if (parser_peek(p) == '[' && p->at == at + 1)
            parser_refuse(p, at, "`%s` is not a vector", parser_word(p, at));
        else if (parser_peek(p) == '[')
            parser_refuse(p, p->at, "unexpected `[`; two indices are written [i, j]");
        return t;
    }
    if (parser_accept(p, '(')) {
        const term t = parser_expression(p);
        parser_finish(p, first->closer);
        parser_accept(p, ')');
        return t;
    }
    if (first->kind == TOKEN_END)
        return parser_refuse(p, at, at ? "the formula ends too soon" : "the formula is empty");
    return parser_refuse(p, at, "expected a number, a name or `(`, not `%s`", parser_word(p, at));
}

static term factor(parser *p)
{
    if (p->depth >= PARSER_MAX_DEPTH)
        return parser_refuse(p, p->at, "this is nested more than %d deep; name parts in `define`",
                             PARSER_MAX_DEPTH);
    if (p->language->tokens_left == 0)
        return parser_refuse(p, p->at, "written out, the formulas have more than %d terms",
                             PARSER_MAX_TOKENS);
    p->language->tokens_left--;
    p->depth++;
    term t;
    if (parser_accept(p, '-')) {
        t = graph_unary(p->graph, OP_NEG, factor(p));
    } else if (parser_accept(p, '+')) {
        t = factor(p);
    } else {
        t = atom(p);
        if (parser_accept(p, '^'))
            t = graph_binary(p->graph, OP_POW, t, factor(p));
    }
    p->depth--;
    return t;
}

static term product(parser *p)
{
    term t = factor(p);
    for (int kind = parser_peek(p); kind == '*' || kind == '/'; kind = parser_peek(p)) {
        p->at++;
        t = graph_binary(p->graph, kind == '*' ? OP_MUL : OP_DIV, t, factor(p));
    }
    return t;
}

term parser_expression(parser *p)
{
    term t = product(p);
    for (int kind = parser_peek(p); kind == '+' || kind == '-'; kind = parser_peek(p)) {
        p->at++;
        t = graph_binary(p->graph, kind == '+' ? OP_ADD : OP_SUB, t, product(p));
    }
    return t;
}

/* What the files behind language.h share. The parser descends recursively and makes terms as it
 * goes, with no syntax tree: a chain of terms is a loop, and a body that is needed again is read
 * again. The first mistake stays in the language's status, and all tokens then read as the end. */
#ifndef TALWEG_KIT_FORMULA_PARSER_H
#define TALWEG_KIT_FORMULA_PARSER_H

#include <talweg/kit/formula/language.h>

#define PARSER_MAX_DEPTH 200
#define PARSER_MAX_TOKENS 20000000

typedef enum symbol_shape {
    SYMBOL_SCALAR, /* `value` */
    SYMBOL_VECTOR, /* variables from `offset` on */
    SYMBOL_TABLE,  /* a list of constants, or with a `width` a list of such lists */
    SYMBOL_FAMILY  /* a formula with `for`, which is read again for each use */
} symbol_shape;

struct symbol {
    const char *name;
    const tw_node *key, *node; /* of a part */
    source source;
    bool ready, needed;
    symbol_shape shape;
    term value;
    double first, last; /* the range of its index */
    size_t offset, width;
    const double *table;
};

/* An index, and those outside it. */
typedef struct binding {
    const char *name;
    size_t length;
    term value;
    const struct binding *outer;
} binding;

typedef struct parser {
    language *language;
    graph *graph;
    const source *source;
    size_t at;
    const binding *bindings;
    const symbol *part; /* being defined, or NULL */
    unsigned depth;
} parser;

/* `for NAME in FIRST..LAST` */
typedef struct range {
    size_t at; /* the name's token */
    term first, last;
} range;

static inline parser parser_on(language *l, const source *s, size_t at)
{
    return (parser){.language = l, .graph = &l->graph, .source = s, .at = at};
}

/* parser.c */
int parser_peek(const parser *p);
bool parser_accept(parser *p, int kind);
TW_PRINTF(3, 4) term parser_refuse(parser *p, size_t at, const char *format, ...);
const char *parser_word(const parser *p, size_t at);
/* Refuses whatever stands before the token `end`. */
void parser_finish(parser *p, size_t end);
tw_status parser_status(const parser *p);
term parser_expression(parser *p);

/* indices.c */
const binding *parser_binding(const parser *p, size_t at);
binding parser_bind(const parser *p, size_t at, term value);
range parser_range(parser *p);
uint32_t parser_loop(parser *p, range r, uint32_t parent);
/* These start at the bracket after the name. */
term parser_sum(parser *p);
term parser_element(parser *p, const symbol *vector);

/* language.c */
symbol *language_symbol(const language *l, const char *name, size_t length);
void language_compile_part(language *l, symbol *part);

#endif

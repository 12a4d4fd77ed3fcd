/* A formula's text as tokens, and messages that point into it. */
#ifndef TALWEG_KIT_FORMULA_SOURCE_H
#define TALWEG_KIT_FORMULA_SOURCE_H

#include <talweg/option.h>

#define SOURCE_MAX_BYTES 10000000

/* Any other token is its one character: + - * / ^ ( ) [ ] , < > = */
enum {
    TOKEN_END,
    TOKEN_NUMBER = 256,
    TOKEN_NAME,
    TOKEN_DOTS,
    TOKEN_AT_MOST,
    TOKEN_AT_LEAST,
    TOKEN_EQUAL,
    TOKEN_UNEQUAL,
    TOKEN_FOR,
    TOKEN_IN,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_NOT
};

typedef struct token {
    int kind;
    uint32_t start, length;
    uint32_t closer; /* of an opening bracket */
    double number;
} token;

typedef struct source {
    const tw_node *node;
    token *tokens; /* the last is TOKEN_END */
    size_t count;
} source;

/* Refuses what is no text, a strange character, and brackets that do not pair up. */
tw_status source_read(tw_scope *scope, const tw_node *node, source *s);
/* The first token of a kind from `from` on, outside brackets, or else `end`. */
size_t source_find(const source *s, size_t from, size_t end, int kind);
/* The text of the tokens from `from` up to `end`, in the scope's memory; never NULL. */
const char *source_text(tw_scope *scope, const source *s, size_t from, size_t end);
/* Whether a formula could spell this name. */
bool source_is_name(const char *text);
/* Refuses with the place of a token, and shows its line with a caret. */
tw_status source_refuse(tw_scope *scope, const source *s, size_t at, const char *cause);

#endif

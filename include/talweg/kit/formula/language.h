/* From the formulas of one problem to terms of a graph: the names that they share, and the kinds
 * of formula that there are. Each function refuses a mistake with its place and a caret. */
#ifndef TALWEG_KIT_FORMULA_LANGUAGE_H
#define TALWEG_KIT_FORMULA_LANGUAGE_H

#include <talweg/kit/formula/graph.h>
#include <talweg/kit/formula/source.h>
#include <talweg/problem.h>

typedef struct symbol symbol;

typedef struct language {
    tw_scope *scope;
    tw_status status;
    graph graph;
    symbol *symbols, **sorted; /* the parts of `define`, then the variables */
    size_t part_count, symbol_count;
    size_t tokens_left; /* to read; unrolled sums and indexed parts are read many times */

    /* With columns, sums are written out term by term, and each variable is read as a scalar. */
    bool unroll;
    uint32_t rows; /* the columns' loop */
    const char *const *column_names;
    const double *columns; /* one after another */
    size_t column_count;
    /* Optional: gives further names that a misspelt one may stand for. */
    void (*more_names)(void *context, const char *const **names, size_t *count);
    void *context;
} language;

/* `define` may be NULL; its parts are compiled when first used. The variables' sizes may still
 * depend on it, so formulas can use the variables only after language_place. */
tw_status language_open(language *l, tw_scope *scope, const tw_node *define,
                        const tw_variable *variables, size_t count);
void language_place(language *l, const tw_variable *variables);
void language_set_columns(language *l, const char *const *names, size_t count,
                          const double *columns, size_t rows);
/* Compiles the parts that nothing has used, for their mistakes. */
tw_status language_check_parts(language *l);

typedef GRAPH_LIST(const char *) name_list;

/* Adds the names that can only be columns: those in a formula from the token `from` on and in the
 * parts that it uses, or with no formula those in all parts. */
tw_status language_unknown_names(language *l, const source *s, size_t from, name_list *names);

/* The tokens from `from` up to `end` as a number-valued formula. */
tw_status language_span(language *l, const source *s, size_t from, size_t end, term *t);
tw_status language_formula(language *l, const tw_node *node, term *t);
/* 1 where it holds, 0 where it does not, and undefined where that cannot be told. */
tw_status language_condition(language *l, const tw_node *node, term *t);
/* A constant formula, or with `count` > 0 that many values of a formula in i. `what` names it. */
tw_status language_constants(language *l, const tw_node *node, const char *what, size_t count,
                             double *values);

/* lower <= function <= upper, at each point of `loop`. */
typedef struct formula_constraint {
    term function, lower, upper;
    uint32_t loop;
    tw_family family;
} formula_constraint;

tw_status language_constraint(language *l, const tw_node *node, formula_constraint *c);

#endif

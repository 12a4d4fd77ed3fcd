/* Works out the form of a table from its first rows, where the user has not given it. */
#pragma once

#include "cells.h"

/* A file's text, and the table's place and form in it. */
typedef struct sheet {
    const char *path, *text;
    struct csv_parser *parser;

    char delimiter;
    char decimal;       /* 0 where it is ambiguous; a cell such as 1,234 is then not a number */
    char shown_decimal; /* the same if a cell decided it, or else 0 */
    size_t columns;
    const char *header;     /* or NULL */
    bool row_names;         /* the header has no cell for the first column */
    const char *body, *end; /* of the rows of data */
    const char *complete;   /* the first row with a number in each column of numbers */
    const char *title;      /* the first line of text above the table, comments aside, or NULL */
    size_t titles;          /* such lines */
    int *numeric, *dated;   /* [columns]: positive for a column of numbers, or of dates */
} sheet;

enum { SAMPLE_BYTES = 1 << 20 }; /* enough to show a file's form, and quick to read */

#define refuse_at(scope, s, at, ...)                                                               \
    tw_refuse(scope, (tw_node[]){tw_text_place((s)->path, (s)->text, at)}, __VA_ARGS__)

/* Fills the members from `delimiter` on. A file without rows has no columns. */
tw_status layout_find(tw_scope *scope, const tw_layout *given, sheet *s);

/* Whether a line cannot be a row of the table, not even a damaged one. It is `apart` if an empty
 * line lies between it and the rows. */
bool layout_is_text(const sheet *s, const char *line, bool apart);

/* Whether a line, with its quotes taken for plain text, is a complete row. */
bool layout_is_row(const sheet *s, const char *line);

typedef struct sampled_row {
    const char *start, *next;
    row_shape shape;
    size_t numbers, words; /* of its cells */
    bool joined;           /* a cell holds numbers with spaces between them */
    bool after_gap;        /* an empty row is above it */
} sampled_row;

/* A file's first rows, without the empty rows and comments. */
typedef struct sample {
    sampled_row *rows;
    size_t count;
    size_t from, to; /* the other rows may be a preamble or a footer, and do not show the form */
} sample;

/* sample.c: samples from s->body on, and sets the sheet's `columns`, and its `delimiter` if it has
 * none. */
tw_status sample_take(tw_scope *scope, const tw_layout *given, sheet *s, sample *rows);

sampled_row sample_row(const sheet *s, const char *start);

static inline bool is_number(tw_span cell)
{
    return tw_number_is_valid(cell, '.') || tw_number_is_valid(cell, ',');
}

/* decimal.c */
tw_status decimal_find(tw_scope *scope, char likely, sheet *s);

/* totals.c */
tw_status totals_refuse(tw_scope *scope, const char *path, const tw_table *table);

static inline cursor sheet_row(const sheet *s, const char *start)
{
    return (cursor){.at = start, .delimiter = s->delimiter, .parser = s->parser};
}

/* A line that starts with # may be data, as #N/A and #ff0000 are; with a space after it, never.
 * Nor is the code fence around a table that was copied from a page, or a rule drawn across it. */
static inline bool is_comment(const char *line)
{
    const char *rule = line + strspn(line, "#|+: ");
    if ((!strncmp(rule, "---", 3) || !strncmp(rule, "===", 3)) &&
        strchr("\r\n", rule[strspn(rule, "|+-=: \t")]))
        return true;
    return line[0] == '#' ? line[1] == ' ' || line[1] == '#' : strncmp(line, "```", 3) == 0;
}

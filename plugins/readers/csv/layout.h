/* Works out the form of a table from its first rows, where the user has not given it. */
#ifndef CSV_LAYOUT_H
#define CSV_LAYOUT_H

#include "cells.h"

typedef struct sheet {
    const char *path, *text;
    struct csv_parser *parser;

    char delimiter;
    char decimal; /* 0 where the file leaves it open; a cell such as 1,234 is then not a number */
    size_t columns;
    const char *header; /* or NULL */
    bool row_names;     /* the header has no cell for the first column */
    const char *body;   /* the first row of data */
    size_t titles;      /* lines of text above the table, comments aside */
} sheet;

/* Fills the members from `delimiter` on. A file without rows has no columns. */
tw_status layout_find(tw_scope *scope, const tw_layout *given, sheet *s);

static inline cursor sheet_row(const sheet *s, const char *start)
{
    return (cursor){.at = start, .delimiter = s->delimiter, .parser = s->parser};
}

/* A line that starts with # may be data, as #N/A and #ff0000 are; with a space after it, never.
 * Nor is the code fence round a table that was copied from a page, or a Markdown table's rule. */
static inline bool is_comment(const char *line)
{
    if (line[0] == '|')
        return strchr("\r\n", line[strspn(line, "|-: ")]) &&
               strncmp(line + strspn(line, "|: "), "---", 3) == 0;
    return line[0] == '#' ? line[1] == ' ' || line[1] == '#' : strncmp(line, "```", 3) == 0;
}

#endif

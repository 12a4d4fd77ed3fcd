/* Walks the cells of delimited text. */
#pragma once

#include <talweg/kit/io.h>

#include <csv.h>

typedef struct row_shape {
    size_t cells;
    size_t filled; /* the cells up to the last that is not empty */
} row_shape;

typedef struct cursor {
    const char *at;
    char delimiter;
    struct csv_parser *parser; /* for quoted cells; without one a quote is plain text */
    const char *cell_start;    /* of the latest cell */
    row_shape shape;           /* of the cells so far */
    bool row_ended;            /* `at` is then the start of the next line */
    bool misquoted;            /* the latest cell's quotes are wrong, which ends the row */
} cursor;

/* The parser is freed with the scope. */
tw_status cells_new_parser(tw_scope *scope, struct csv_parser **parser);

/* The next cell of the row, without quotes or spaces around it; valid until the next call. */
bool cells_next(cursor *row, tw_span *cell);

/* Walks to the end of the row. */
row_shape cells_measure(cursor *row);

/* Whether a row can belong to a table: it may have empty cells to spare, but none too few. */
static inline bool cells_fit(row_shape shape, size_t columns)
{
    return shape.cells >= columns && shape.filled <= columns;
}

/* The first rows of a file, under the delimiter that suits them best. */
#ifndef CSV_SAMPLE_H
#define CSV_SAMPLE_H

#include "layout.h"

typedef struct sampled_row {
    const char *start, *next;
    row_shape shape;
    size_t numbers, words; /* of its cells */
    bool joined;           /* a cell holds numbers with spaces between them */
    bool after_gap;        /* an empty row is above it */
} sampled_row;

/* Without the empty rows and comments. */
typedef struct sample {
    sampled_row *rows;
    size_t count;
    size_t from, to; /* the other rows may be a preamble or a footer, and do not show the form */
} sample;

/* Samples from s->body on, and sets the sheet's `columns`, and its `delimiter` if it has none. */
tw_status sample_take(tw_scope *scope, const tw_layout *given, sheet *s, sample *rows);

sampled_row sample_row(const sheet *s, const char *start);

static inline bool is_number(tw_span cell)
{
    return tw_number_is_valid(cell, '.') || tw_number_is_valid(cell, ',');
}

#endif

/* The body of a binary file of numbers, once its header has been read. */
#pragma once

#include <talweg/kit/io.h>

enum { ARRAY_AXES = 32 };

/* The first axis counts the rows; the others are flattened into columns, the last one fastest. */
typedef struct array_form {
    char kind;    /* as in NumPy: f, i or u for numbers, S for UTF-8 and U for UTF-32 */
    size_t bytes; /* of one entry */
    bool big_endian;
    bool by_columns; /* in the file the first axis runs fastest */
    size_t axes, shape[ARRAY_AXES];
} array_form;

tw_status array_read(tw_scope *scope, tw_stream *in, const array_form *form,
                     const tw_reading *reading, tw_table *table);

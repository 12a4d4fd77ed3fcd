/* A file that a report composes in memory, and then passes to its record whole. */
#pragma once

#include <stdio.h>
#include <talweg/report.h>

typedef struct document {
    FILE *out;
    char *text; /* with `size`, current after document_save */
    size_t size;
} document;

/* Empty, and freed with the scope. NULL without memory. */
document *document_open(tw_scope *scope);

/* As tw_record_file. */
tw_status document_save(document *d, tw_record *record, const char *key, const char *name);

/* Reads a mapping into structs, by their option tables. */
#pragma once

#include "base/context.h"

typedef struct option_table {
    const tw_option *rows; /* or NULL */
    size_t row_size;       /* in the headers that the table was built with */
    void *into;
} option_table;

/* Copies row `index`, and tells whether there is one. */
bool option_row(const option_table *table, size_t index, tw_option *row);
bool option_find(const option_table *table, const char *name, tw_option *row);

/* The default as a user would type it; NULL where the option is required or unset. */
const char *option_default(tw_scope *scope, const tw_option *row);
bool option_required(const tw_option *row);

typedef struct interval {
    double low, high;
    bool low_open, high_open;
} interval;

/* What `range` allows: its interval, and its words. */
interval option_interval(const tw_scope *scope, const tw_option *row);
tw_status option_words(tw_scope *scope, const tw_option *row, const char ***words, size_t *count);

/* 1 for a word that means true in YAML 1.1, 0 for false, and otherwise -1. */
int option_flag(const char *text);

/* A key goes to the first table that has it. `node` is a mapping, or NULL for all defaults.
 * `owner` starts each message, and `resolved` gets every value; either may be NULL. */
tw_status options_read(tw_scope *scope, const char *owner, const tw_node *node,
                       const option_table *tables, size_t table_count, json_t *resolved);

tw_status options_read_table(tw_scope *scope, const tw_node *node, const tw_option *options,
                             size_t option_size, void *into);

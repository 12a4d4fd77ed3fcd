/* Reads a mapping into structs, by their option tables. */
#pragma once

#include "base/context.h"

/* Loops over a table, which may be NULL. */
#define each_option(row, rows) for (const tw_option *row = (rows); row && row->name; row++)

/* A plugin's table with rows of the core's size, where its headers gave them another. */
const tw_option *options_padded(tw_scope *scope, const tw_option *rows, size_t row_size);
/* NULL if the table lacks it. */
const tw_option *option_find(const tw_option *rows, const char *name);

/* The default as a user would type it; NULL where the option is required or unset. */
const char *option_default(tw_scope *scope, const tw_option *row);
bool option_required(const tw_option *row);

typedef struct interval {
    double low, high;
    bool low_open, high_open;
} interval;

/* What `range` allows: its interval, and its words, which give their count. */
interval option_interval(const tw_scope *scope, const tw_option *row);
size_t option_words(tw_scope *scope, const tw_option *row, const char ***words);
/* The values that it takes, as "whole number in [1, 9]" or "a, b or c". Never NULL. */
const char *option_values(tw_scope *scope, const tw_option *row);

/* 1 for a word that means true in YAML 1.1, 0 for false, and otherwise -1. */
int option_flag(const char *text);

typedef struct option_table {
    const tw_option *rows;
    void *into;
} option_table;

/* A key goes to the first table that has it. `node` is a mapping, or NULL for all defaults.
 * `owner` starts each message, and `resolved` gets every value; either may be NULL. */
tw_status options_read(tw_scope *scope, const char *owner, const tw_node *node,
                       const option_table *tables, size_t table_count, json_t *resolved);

tw_status options_read_table(tw_scope *scope, const tw_node *node, const tw_option *options,
                             size_t option_size, void *into);

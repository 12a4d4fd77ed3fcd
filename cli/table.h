/* Aligned text for a terminal. */
#pragma once

#include "base/context.h"

typedef struct table table;

/* Without memory it gives NULL, which the others take, printing nothing. */
table *table_new(FILE *out, const char *indent);
/* Adds to the current line; a tab starts a cell. */
TW_PRINTF(2, 3) void table_add(table *t, const char *format, ...);
/* Adds text that stays in its cell, whatever it holds. */
void table_add_text(table *t, const char *text);
/* Adds, and ends the line. */
#define table_line(t, ...) (table_add(t, __VA_ARGS__), table_add(t, "\n"))
/* Prints and frees it. Neighbouring lines with cells are aligned, and numbers to the right. */
void table_close(table *t);

/* With `?` for the control characters by which text could control the terminal. */
void print_text(FILE *out, const char *text);
void print_line(FILE *out, const char *prefix, const char *text);

/* Aligned text for a terminal. */
#pragma once

#include <talweg/kit/io.h>

/* Prints lines in which a tab starts a cell. Neighbouring lines with cells are aligned, and numbers
 * to the right. */
tw_status table_print(FILE *out, const char *indent, tw_document *lines);
/* Writes the prefix, and text that stays in its cell, whatever it holds. */
void print_cell(FILE *lines, const char *prefix, const char *text);

/* With `?` for the control characters by which text could control the terminal. */
void print_text(FILE *out, const char *text);
void print_line(FILE *out, const char *prefix, const char *text);

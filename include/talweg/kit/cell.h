/* Cells of the CSV files that plugins write. */
#ifndef TALWEG_KIT_CELL_H
#define TALWEG_KIT_CELL_H

#include <stdio.h>

/* Quoted where need be, and with an apostrophe before what a spreadsheet would run as a formula. */
void cell_write_text(FILE *out, const char *text);

/* With the digits that read back as the same number; empty unless finite. */
void cell_write_number(FILE *out, double value);

#endif

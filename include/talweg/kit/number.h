/* Decimal numbers in data files, correctly rounded and the same in every locale. */
#ifndef TALWEG_KIT_NUMBER_H
#define TALWEG_KIT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

/* Text that need not end in a zero. */
typedef struct span {
    const char *text;
    size_t length;
} span;

/* Whether all of `cell` is a finite number with this decimal mark, '.' or ','. Its thousands may be
 * set apart by the other mark, a space or an apostrophe. */
bool number_read(span cell, char decimal, double *value);

/* The length of the number that starts `text`, if it is as short and plain as -1.25e-3; else 0.
 * It reads no further than a zero byte. */
size_t number_read_short(span text, char decimal, double *value);

/* Whether a cell has the form of one, which is quicker to tell. */
bool number_is_spelt(span cell, char decimal);

/* Whether all of `cell` is an ISO 8601 date, a time, or both, as 2024-03-05T10:12:44.5+01:00. Gives
 * the days since 1970-01-01 UTC. */
bool number_read_date(span cell, double *days);

#endif

/* The sorted values of a categorical column: numbers by value, then text by code point. */
#ifndef KIT_DATA_LEVELS_H
#define KIT_DATA_LEVELS_H

#include <talweg/scope.h>

/* A cell; it is missing where it has neither. */
typedef struct level {
    double number;    /* NaN unless the cell holds one */
    const char *text; /* NULL unless it holds text */
} level;

typedef struct levels {
    level *items;
    size_t count;
    size_t sorted, capacity; /* while they are being added */
} levels;

tw_status levels_add(tw_scope *scope, levels *set, level cell);

/* Sorts the set, and copies its text into the scope. */
tw_status levels_finish(tw_scope *scope, levels *set);

/* A cell's number in a finished set, or set->count. */
size_t levels_find(const levels *set, level cell);

/* Text that level_named reads back; NULL without memory. */
const char *level_name(tw_scope *scope, level cell);
level level_named(const char *name);

#endif

/* The plugins on the search path, for the commands that describe or check them. */
#pragma once

#include "plugin/instance.h"

typedef struct catalog {
    const library **items; /* by kind, then by name */
    size_t count;
} catalog;

/* Those of any kind with this name, or the one in this file; refuses where there is none. With
 * NULL, all of them, and a warning on standard error for each that does not load. */
tw_status catalog_find(tw_scope *scope, const char *name, catalog *c);

/* The JSON Schema of pipelines that use these plugins; NULL without memory. */
json_t *catalog_schema(tw_scope *scope, const catalog *c);

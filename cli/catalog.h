/* The plugins on the search path, for the commands that describe or check them. */
#ifndef CLI_CATALOG_H
#define CLI_CATALOG_H

#include "plugin/instance.h"

typedef struct catalog {
    const library **items; /* by kind, then by name */
    size_t count;
} catalog;

/* All of them. One that does not load is left out, with a warning on standard error. */
tw_status catalog_all(tw_scope *scope, catalog *c);

/* Those of any kind with this name, or the one in this file. Refuses where there is none. */
tw_status catalog_named(tw_scope *scope, const char *name, catalog *c);

option_table catalog_options(const library *l);
option_table catalog_core_options(const tw_option *rows);

/* The JSON Schema of pipelines that use these plugins; NULL without memory. */
json_t *catalog_schema(tw_scope *scope, const catalog *c);

#endif

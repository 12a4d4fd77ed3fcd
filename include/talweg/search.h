/* A line search finds a step length along a direction of descent. */
#ifndef TALWEG_SEARCH_H
#define TALWEG_SEARCH_H

#include <talweg/run.h>

typedef struct tw_line {
    const double *direction; /* [n] */
    double step;             /* the first length to try; on return, the one taken */
    double longest;          /* or 0 for no limit */
    double curvature; /* the |slope| to reach, relative to the first; 0 for the search's default */
    TW_RESERVED(4);
} tw_line;

typedef struct tw_search_plugin {
    TW_PLUGIN_MEMBERS;
    /* Optional. */
    tw_status (*init)(void *state, tw_run *run);
    /* Leaves `next` at at->x + step * direction, moved into the bounds, with its gradient and on
     * at's batch. Backs off where the problem is undefined. Where rounding hides the change in f
     * it goes by slopes. TW_STALLED if no step is acceptable. */
    tw_status (*search)(void *state, tw_run *run, const tw_point *at, tw_line *line,
                        tw_point *next);
} tw_search_plugin;

#define TW_SEARCH(state, ...) TW_DESCRIPTOR(tw_search_plugin, TW_KIND_SEARCH, state, __VA_ARGS__)

/* For an optimizer's `init`. */
static inline tw_status tw_search_open(tw_run *run, const tw_node *spec, tw_instance *search)
{
    TW_TRY(tw_create(run->scope, TW_KIND_SEARCH, spec, search));
    const tw_search_plugin *plugin = (const tw_search_plugin *)search->plugin;
    return plugin->init ? plugin->init(search->state, run) : TW_OK;
}

static inline tw_status tw_search(const tw_instance *search, tw_run *run, const tw_point *at,
                                  tw_line *line, tw_point *next)
{
    return ((const tw_search_plugin *)search->plugin)->search(search->state, run, at, line, next);
}

#endif

/* A constraint plugin: a set that any problem can be confined to. */
#ifndef TALWEG_CONSTRAINT_H
#define TALWEG_CONSTRAINT_H

#include <talweg/problem.h>

/* What a constraint plugin fills; any part may stay empty. */
typedef struct tw_set {
    union {
        /* `size` and `self` are set; `project` respects the bounds below. */
        tw_constraints constraints;
        TW_RESERVED(32);
    };
    const double *lower, *upper; /* [n] or NULL; they narrow the problem's bounds */
    const double *start;         /* [n] or NULL; entries other than NaN replace the start's */
} tw_set;

typedef struct tw_constraint_plugin {
    TW_PLUGIN_MEMBERS;
    tw_status (*init)(void *state, tw_scope *scope, const tw_problem *problem, tw_set *set);
} tw_constraint_plugin;

#define TW_CONSTRAINT(state, ...)                                                                  \
    TW_DESCRIPTOR(tw_constraint_plugin, TW_KIND_CONSTRAINT, state, __VA_ARGS__)

#endif

/* A run's stored trace. A study may have gigabytes of them and a report wants few of their cells,
 * so one is held at a time, and a cell is converted only when asked for. */
#pragma once

#include "study.h"

/* The columns that every trace starts with. Metrics follow, then x1 and x2 if there are just two
 * variables. */
enum {
    HISTORY_EVALUATIONS = -2, /* not stored: the sum of the four counters */
    HISTORY_ABSENT,
    HISTORY_ITERATION,
    HISTORY_SECONDS,
    HISTORY_VALUE,
    HISTORY_GRADIENT,
    HISTORY_HESSIAN,
    HISTORY_HESSIAN_VECTOR,
    HISTORY_PASSES,
    HISTORY_OBJECTIVE,
    HISTORY_GRADIENT_NORM,
    HISTORY_VIOLATION,
    HISTORY_FEASIBLE
};

/* Start with only `scope` set; each read reuses the memory. */
typedef struct history {
    tw_scope *scope;
    char *text;
    const char **lines;
    size_t rows, capacity; /* of `lines` */
} history;

/* A run without a readable trace gives no rows. Fails only without memory. */
tw_status history_read(history *h, const study *s, const json_t *run);

/* The last column of that name, or HISTORY_ABSENT. */
int history_column(const history *h, const char *name);

/* NaN where nothing was measured. */
double history_at(const history *h, size_t row, int column);

/* From the traces of an entry's runs to one series for each chart. */
#ifndef PAGE_TRACKS_H
#define PAGE_TRACKS_H

#include "page.h"

enum { MOST_VIEWS = 6 + TW_MAX_METRICS };

/* A chart of one column of the traces against another. */
typedef struct view {
    int x, y;
    const char *metric; /* or NULL; it names the column in place of `y` */
    bool path;          /* x2 against x1, for the first run only */
    chart chart;
    series series[MOST_CURVES];
} view;

/* Allocates the arrays for `count` points, and leaves s->count. */
tw_status open_series(tw_scope *scope, series *s, size_t count, bool band);
/* Makes point i the median of the values, with a band between their quartiles. */
void set_quartiles(const series *s, size_t i, double *values, size_t count);

/* Adds a series to each view: the run itself, or the median and quartiles of several. */
tw_status add_tracks(section *s, history *h, const selection *p, view *views, size_t view_count);

#endif

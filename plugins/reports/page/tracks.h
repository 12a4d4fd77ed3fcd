/* From the traces of an entry's runs to one series for each chart. */
#ifndef PAGE_TRACKS_H
#define PAGE_TRACKS_H

#include "page.h"

#include <talweg/problem.h>

enum { MOST_VIEWS = 6 + TW_MAX_METRICS };

/* A chart of one column of the traces against another. */
typedef struct view {
    int x, y;
    const char *metric; /* or NULL; it names the column in place of `y` */
    bool path;          /* x2 against x1, for the first run only */
    chart chart;
    series series[MOST_CURVES];
} view;

/* Adds a series to each view: the run itself, or the median and quartiles of several. */
tw_status add_tracks(section *s, history *h, const pick *p, view *views, size_t view_count);

#endif

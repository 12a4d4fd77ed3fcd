/* A chart as numbers, and its one drawing, which serves both the page and the SVG file. */
#pragma once

#include "common/measure.h"

typedef enum style {
    STYLE_LINE,
    STYLE_POINTS,
    STYLE_STEPS,  /* rises at each x, and runs on to the right edge */
    STYLE_JOINED, /* a line with a marker on each point */
    STYLE_PATH    /* an optimizer's, from a ring to a marker */
} style;

/* A number that is not finite leaves a gap. */
typedef struct series {
    const char *label;
    style style;
    size_t appearance; /* picks the colour, the marker and the dashes */
    size_t count;
    double *x, *y, *low, *high; /* [count]; the last two may be NULL */
} series;

/* A two-variable problem on a grid of at least 2 by 2. */
typedef struct landscape {
    size_t width, height;
    double *x, *y;         /* [width] and [height], ascending */
    double *f, *violation; /* [height][width], NaN where undefined; the second may be NULL */
    double sign;           /* times f gives what is minimized */
} landscape;

typedef struct chart {
    const char *title, *x_label, *y_label;
    const char *note; /* under the title on the page, or NULL */
    bool x_log, y_log;
    /* On a logarithmic y axis, unless 0: what is lower is drawn at the floor, and what is higher
     * leaves the frame. */
    double floor, ceiling;
    const char **categories; /* NULL, or the names of x = 0, 1, ... */
    size_t category_count;
    const landscape *landscape; /* NULL, or the background, which sets the frame */
    series *series;
    size_t count;
} chart;

enum { MOST_TICKS = 16 };

typedef struct tick {
    double value;
    tw_number_text label;
} tick;

typedef struct axis {
    bool log;
    double low, high; /* logarithms, on such an axis */
    double from, to;  /* where they are in the picture */
    tick ticks[MOST_TICKS];
    size_t tick_count;
} axis;

typedef struct point {
    double x, y;
} point;

/* axis.c. axes_fit leaves `from` and `to` to the caller. */
void axes_fit(const chart *c, axis *x, axis *y);
/* Not finite for a value that the axis cannot show. */
double axis_place(const axis *a, double value);

/* markup.c. As fprintf, with only %s (markup), %z (size_t), %f (a length) and these for text, which
 * is escaped: %t (all of it), %m (a message with `code`), %b (then a size_t: so many bytes) and
 * %l (then a size_t: at most so many characters, and an ellipsis). */
void put(FILE *out, const char *format, ...);

/* palette.c */
/* Opens a group in which currentColor is the appearance's. */
void appearance_open(FILE *out, size_t appearance, const char *role, size_t index);
/* An attribute with a space before it, or "". */
const char *appearance_dashes(size_t appearance);
/* A path from the marker's centre. */
const char *appearance_marker(size_t appearance);
/* A piece of line with the marker, as a whole picture to put beside a label. */
void appearance_swatch(FILE *out, size_t appearance);

/* contours.c */
tw_status draw_landscape(tw_scope *scope, FILE *out, const chart *c, const axis *x, const axis *y);

/* series.c */
/* Allocates the arrays for `count` points, and leaves s->count. */
tw_status open_series(tw_scope *scope, series *s, size_t count, bool band);
/* Makes point i the median of the values, with a band between their quartiles. */
void set_quartiles(const series *s, size_t i, double *values, size_t count);
void draw_band(FILE *out, const chart *c, const series *s, const axis *x, const axis *y);
void draw_series(FILE *out, const chart *c, const series *s, const axis *x, const axis *y);
/* Whether the chart needs markers to tell this series from the others without colour. */
bool series_is_marked(const chart *c, const series *s);

/* svg.c; `id` is unique in the page. */
tw_status draw_chart(tw_scope *scope, FILE *out, const chart *c, size_t id);

/* The lines, markers and bands of one series. */
#include "chart.h"

static const double FAR = 1e5; /* renderers mishandle what is much further outside the frame */

/* Draws a path, and skips what a reader could not see. */
typedef struct pen {
    FILE *out;
    point at;
    bool down;
} pen;

tw_status open_series(tw_scope *scope, series *s, size_t count, bool band)
{
    s->x = tw_doubles(scope, count);
    s->y = tw_doubles(scope, count);
    s->low = band ? tw_doubles(scope, count) : NULL;
    s->high = band ? tw_doubles(scope, count) : NULL;
    return tw_allocated(scope);
}

void set_quartiles(const series *s, size_t i, double *values, size_t count)
{
    double quartiles[3];
    quartiles_of(values, count, quartiles);
    s->low[i] = quartiles[0];
    s->y[i] = quartiles[1];
    s->high[i] = quartiles[2];
}

static bool is_real(point p)
{
    return isfinite(p.x) && isfinite(p.y);
}

static void pen_to(pen *p, point to)
{
    const double far = fmax(fabs(to.x), fabs(to.y)) / FAR;
    if (!is_real(to)) {
        p->down = false;
    } else if (!p->down || fabs(to.x - p->at.x) + fabs(to.y - p->at.y) > 0.6) { /* pixels */
        p->at = far > 1 ? (point){to.x / far, to.y / far} : to;
        put(p->out, p->down ? " %f %f" : "M%f %f", p->at.x, p->at.y);
        p->down = true;
    }
}

static point point_of(const chart *c, const axis *x, const axis *y, double across, double up)
{
    if (c->y_log && c->floor && up < c->floor && isfinite(up))
        up = c->floor;
    return (point){axis_place(x, across), axis_place(y, up)};
}

static bool has_range(const chart *c, const series *s, const axis *x, const axis *y, size_t i)
{
    return is_real(point_of(c, x, y, s->x[i], s->low[i])) &&
           is_real(point_of(c, x, y, s->x[i], s->high[i]));
}

static void draw_error_bars(FILE *out, const chart *c, const series *s, const axis *x,
                            const axis *y)
{
    put(out, "<path fill=\"none\" stroke=\"currentColor\" stroke-opacity=\".55\" d=\"");
    for (size_t i = 0; i < s->count; i++) {
        const point low = point_of(c, x, y, s->x[i], s->low[i]);
        if (has_range(c, s, x, y, i))
            put(out, "M%f %fV%f", low.x, low.y, point_of(c, x, y, s->x[i], s->high[i]).y);
    }
    put(out, "\"/>");
}

void draw_band(FILE *out, const chart *c, const series *s, const axis *x, const axis *y)
{
    if (s->style == STYLE_POINTS || s->style == STYLE_JOINED) {
        draw_error_bars(out, c, s, x, y);
        return;
    }
    put(out, "<path fill=\"currentColor\" fill-opacity=\".15\" d=\"");
    for (size_t first = 0, end = 0; first < s->count; first = ++end) {
        pen p = {.out = out};
        for (; end < s->count && has_range(c, s, x, y, end); end++)
            pen_to(&p, point_of(c, x, y, s->x[end], s->high[end]));
        for (size_t i = end; i-- > first;)
            pen_to(&p, point_of(c, x, y, s->x[i], s->low[i]));
    }
    put(out, "\"/>");
}

bool series_is_marked(const chart *c, const series *s)
{
    size_t lines = 0;
    for (size_t i = 0; i < c->count; i++)
        lines += c->series[i].style != STYLE_POINTS;
    return s->style != STYLE_LINE || lines > 1 || s->count == 1;
}

/* A staircase's corners, from the bottom to the right edge; any other series' own points. */
static size_t corner_count(const series *s)
{
    return s->style == STYLE_STEPS ? 2 * s->count + 2 : s->count;
}

static point corner(const chart *c, const series *s, const axis *x, const axis *y, size_t i)
{
    if (s->style != STYLE_STEPS)
        return point_of(c, x, y, s->x[i], s->y[i]);
    const size_t step = i / 2;
    const double height = step == 0 ? 0 : s->y[step - 1];
    const double left = step == 0 ? x->from : axis_place(x, s->x[step - 1]);
    const double right = step == s->count ? x->to : axis_place(x, s->x[step]);
    return (point){fmax(i % 2 ? right : left, x->from), axis_place(y, height)};
}

static void draw_line(FILE *out, const chart *c, const series *s, const axis *x, const axis *y)
{
    put(out,
        "<path class=\"line\" fill=\"none\" stroke=\"currentColor\" stroke-width=\"%f\"%s d=\"",
        s->style == STYLE_PATH ? 1.5 : 1.8, appearance_dashes(s->appearance));
    pen p = {.out = out};
    for (size_t i = 0; i < corner_count(s); i++)
        pen_to(&p, corner(c, s, x, y, i));
    put(out, "\"/>");
}

/* Evenly along the line, staggered among the series, and where it ends. */
static void mark_along(FILE *out, const chart *c, const series *s, const axis *x, const axis *y)
{
    const double spacing = 110; /* pixels; the offsets follow the golden section, 0.382 */
    double ahead = spacing * (0.25 + fmod(0.382 * (double)(s - c->series), 1));
    point last = {NAN, NAN};
    for (size_t i = 0, marks = 0; i < corner_count(s); i++) {
        const point to = corner(c, s, x, y, i);
        if (!is_real(to))
            continue;
        /* Height counts for little, or a noisy curve would be all markers. */
        const double length =
            hypot(to.x - last.x, (s->style == STYLE_PATH ? 1 : 0.15) * (to.y - last.y));
        for (; ahead < length && marks < 10; marks++) {
            if (s->style != STYLE_STEPS) /* a marker between points would look like one */
                ahead = length;
            const double share = ahead / length;
            put(out, "M%f %f%s", last.x + share * (to.x - last.x), last.y + share * (to.y - last.y),
                appearance_marker(s->appearance));
            ahead += spacing;
        }
        ahead -= isnan(length) ? 0 : length;
        last = to;
    }
    if (is_real(last) && s->style != STYLE_STEPS)
        put(out, "M%f %f%s", last.x, last.y, appearance_marker(s->appearance));
}

/* Many points are drawn smaller, by scaling the markers but not their places. */
void draw_series(FILE *out, const chart *c, const series *s, const axis *x, const axis *y)
{
    if (s->style != STYLE_POINTS)
        draw_line(out, c, s, x, y);
    if (!series_is_marked(c, s))
        return;
    const bool points = s->style == STYLE_POINTS, every = points || s->style == STYLE_JOINED;
    const double scale = points && s->count > 30 ? s->count > 120 ? 0.6 : 0.8 : 1;
    put(out, "<path class=\"marker\" fill=\"currentColor\" stroke=\"#fff\" stroke-width=\".8\"");
    if (scale < 1)
        put(out, " fill-opacity=\".8\" transform=\"scale(%f)\"", scale);
    put(out, " d=\"");
    for (size_t i = 0; every && i < s->count; i++) {
        const point at = corner(c, s, x, y, i);
        if (is_real(at))
            put(out, "M%f %f%s", at.x / scale, at.y / scale, appearance_marker(s->appearance));
    }
    if (!every)
        mark_along(out, c, s, x, y);
    put(out, "\"/>");
}

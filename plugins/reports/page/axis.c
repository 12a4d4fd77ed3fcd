/* The range and the ticks of a chart's axes. */
#include "chart.h"

static const double LARGEST = 1e300; /* so that a range's width is finite */

double axis_place(const axis *a, double value)
{
    const double share = ((a->log ? log10(value) : value) - a->low) / (a->high - a->low);
    return a->from + share * (a->to - a->from);
}

static void include(axis *a, double value)
{
    value = a->log ? log10(value) : value;
    if (isfinite(value)) {
        a->low = fmin(a->low, fmax(value, -LARGEST));
        a->high = fmax(a->high, fmin(value, LARGEST));
    }
}

static void include_height(const chart *c, axis *y, double value)
{
    if (c->y_log && isfinite(value)) {
        value = c->floor && value < c->floor ? c->floor : value;
        value = c->ceiling && value > c->ceiling ? c->ceiling : value;
    }
    include(y, value);
}

static void pad(axis *a, double share)
{
    if (a->low > a->high)
        a->low = a->high = 0;
    const double size = a->log ? 1 : fmax(fabs(a->low), fabs(a->high));
    const double width = a->high - a->low;
    const double margin = width > fmax(1e-13 * size, 1 / LARGEST) ? share * width
                          : size > 1 / LARGEST                    ? size / 4
                                                                  : 1;
    a->low -= margin;
    a->high += margin;
}

/* Written out in full, or as `digits` digits with an exponent. */
static void add_tick(axis *a, double value, int digits, bool exponent)
{
    const double at = a->log ? log10(value) : value, slack = 1e-9 * (a->high - a->low);
    if (a->tick_count == MOST_TICKS || !(at >= a->low - slack && at <= a->high + slack))
        return;
    tick *t = &a->ticks[a->tick_count++];
    *t = (tick){value, format_number(value, 15)};
    if (exponent && value != 0)
        snprintf(t->label.text, sizeof t->label.text, "%.*e", digits - 1, value);
}

/* At multiples of 1, 2 or 5 times a power of ten. */
static void add_even_ticks(axis *a, double low, double high)
{
    const double rough = (high - low) / 5, unit = pow(10, floor(log10(rough)));
    const double step = unit * (rough < 1.5 * unit   ? 1
                                : rough < 3.3 * unit ? 2
                                : rough < 7 * unit   ? 5
                                                     : 10);
    const double size = fmax(fabs(low), fabs(high));
    const int digits = (int)fmin(fmax(floor(log10(size)) - floor(log10(1.01 * step)) + 1, 1), 15);
    for (int i = 0; i < MOST_TICKS; i++)
        add_tick(a, (ceil(low / step) + i) * step, digits, size < 1e-3 || size > 1e6);
}

static void add_ticks(axis *a)
{
    const double decades = a->high - a->low;
    const bool exponents = a->low < -3.3 || a->high > 4.3;
    if (!a->log) {
        add_even_ticks(a, a->low, a->high);
    } else if (decades < 1) {
        add_even_ticks(a, pow(10, a->low), pow(10, a->high));
    } else if (decades < 2.4) {
        for (int decade = (int)floor(a->low); decade <= a->high; decade++) {
            add_tick(a, pow(10, decade), 1, exponents);
            add_tick(a, 2 * pow(10, decade), 1, exponents);
            add_tick(a, 5 * pow(10, decade), 1, exponents);
        }
    } else {
        const double stride = ceil(decades / 7.5);
        for (int i = 0; i < MOST_TICKS; i++)
            add_tick(a, pow(10, (ceil(a->low / stride) + i) * stride), 1, exponents);
    }
}

/* A landscape spans every run, diverging ones too. Zooms in on the paths that are drawn, to no
 * less than 0.4 of the grid, whose cells would show. */
static void crop(axis *a, const double *grid, size_t count)
{
    const double first = grid[0], last = grid[count - 1];
    const double width = fmin(fmax(1.5 * (a->high - a->low), 0.4 * (last - first)), last - first);
    a->low = fmin(fmax((a->low + a->high - width) / 2, first), last - width);
    a->high = a->low + width;
}

void axes_fit(const chart *c, axis *x, axis *y)
{
    *x = (axis){.log = c->x_log, .low = INFINITY, .high = -INFINITY};
    *y = (axis){.log = c->y_log, .low = INFINITY, .high = -INFINITY};
    for (const series *s = c->series; s < c->series + c->count; s++) {
        for (size_t i = 0; i < s->count; i++) {
            include(x, s->x[i]);
            include_height(c, y, s->y[i]);
            include_height(c, y, s->low && s->high ? s->low[i] : NAN);
            include_height(c, y, s->low && s->high ? s->high[i] : NAN);
        }
        if (s->style == STYLE_STEPS) {
            include(y, 0);
            include(y, 1);
        }
    }
    if (c->landscape) {
        crop(x, c->landscape->x, c->landscape->width);
        crop(y, c->landscape->y, c->landscape->height);
    }
    pad(x, c->landscape ? 0 : c->categories ? 0.5 / c->category_count : 0.03);
    pad(y, c->landscape ? 0 : 0.045);
    add_ticks(y);
    if (!c->categories)
        add_ticks(x);
    for (size_t i = 0; c->categories && i < c->category_count; i += 1 + c->category_count / 12)
        add_tick(x, i, 1, false);
}

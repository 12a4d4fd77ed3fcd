/* A two-variable problem's landscape, by marching squares. Each level is a translucent region
 * where f is lower, so the levels overlap, and the valley is darkest on any background. */
#include "chart.h"

enum { LEVELS = 12, SAMPLING = 5 }; /* chosen by eye, as are the other numbers here */

/* Values with a border of infinity, as where f is undefined, so that every outline closes. */
typedef struct grid {
    size_t width, height;
    double *x, *y;          /* [width] and [height], in the picture */
    double *values;         /* [height][width] */
    unsigned char *crossed; /* likewise: a bit for each direction in which an outline has passed */
} grid;

static ptrdiff_t offset(const grid *g, int direction)
{
    const ptrdiff_t offsets[] = {1, (ptrdiff_t)g->width, -1, -(ptrdiff_t)g->width};
    return offsets[direction % 4];
}

/* Where the level lies on the way from a node below it to a neighbour that is not. */
static point crossing(const grid *g, size_t in, size_t out, double level)
{
    const double share =
        isinf(g->values[out]) ? 0.5 : (level - g->values[in]) / (g->values[out] - g->values[in]);
    const point a = {g->x[in % g->width], g->y[in / g->width]};
    const point b = {g->x[out % g->width], g->y[out / g->width]};
    return (point){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

/* Walks round a region from edge to edge, with the region always on the same side. */
static void trace_outline(FILE *out, const grid *g, size_t node, int direction, double level)
{
    for (const char *verb = "M"; !(g->crossed[node] >> direction & 1); verb = " ") {
        g->crossed[node] |= 1 << direction;
        const point at = crossing(g, node, node + offset(g, direction), level);
        put(out, "%s%f %f", verb, at.x, at.y);
        const size_t beside = node + offset(g, direction + 1);
        const size_t diagonal = beside + offset(g, direction);
        if (g->values[diagonal] < level) { /* a thin slanting valley stays in one piece */
            node = diagonal;
            direction = (direction + 3) % 4;
        } else if (g->values[beside] < level) {
            node = beside;
        } else {
            direction = (direction + 1) % 4;
        }
    }
    put(out, "z");
}

static void trace_level(FILE *out, const grid *g, double level)
{
    memset(g->crossed, 0, g->width * g->height);
    for (size_t node = 0; node < g->width * g->height; node++)
        if (g->values[node] < level && !(g->values[node + 1] < level) && !(g->crossed[node] & 1))
            trace_outline(out, g, node, 0, level);
}

static void fill_grid(const grid *g, const double *values, double sign)
{
    for (size_t j = 0; j < g->height; j++)
        for (size_t i = 0; i < g->width; i++) {
            const bool inside = i > 0 && i + 1 < g->width && j > 0 && j + 1 < g->height;
            const double f = inside ? sign * *values++ : NAN;
            g->values[j * g->width + i] = isfinite(f) ? f : INFINITY;
        }
}

/* The levels are quantiles, so that they suit any scale of f, and are closest where f is least. */
static void draw_levels(FILE *out, const grid *g, double *finite)
{
    size_t count = 0;
    for (size_t node = 0; node < g->width * g->height; node += SAMPLING)
        if (isfinite(g->values[node]))
            finite[count++] = g->values[node];
    qsort(finite, count, sizeof *finite, ascending_doubles);
    put(out,
        "<g class=\"land\" color=\"#3d5a80\" fill=\"currentColor\" fill-opacity=\".028\" "
        "fill-rule=\"evenodd\" stroke=\"currentColor\" stroke-opacity=\".3\" stroke-width=\".6\">");
    for (int k = LEVELS; count && k > 0; k--) {
        put(out, "<path d=\"");
        trace_level(out, g, finite[(size_t)((count - 1) * pow(k / (LEVELS + 0.6), 1.7))]);
        put(out, "\"/>");
    }
    put(out, "</g>");
}

/* A violation is 0 all over the feasible region, so interpolation would give it a jagged edge.
 * Continue it into the region as a negative number, along the slope just outside. */
static double signed_violation(const grid *g, size_t node)
{
    double sum = 0, weight = 0, mirrored = 0;
    for (int direction = 0; direction < 4; direction++) {
        const double near = g->values[node + offset(g, direction)];
        const double far =
            near > 0 && isfinite(near) ? g->values[node + 2 * offset(g, direction)] : NAN;
        mirrored = isfinite(near) ? fmin(mirrored, -near) : mirrored;
        if (isfinite(far) && far > near) {
            sum += (far - near) * (2 * near - far);
            weight += far - near;
        }
    }
    return fmin(weight > 0 ? sum / weight : mirrored, -1e-300);
}

/* An equality is met at no node, so show the strip within about half a cell of it. */
static double strip_violation(const grid *g, size_t node)
{
    double slopes[2] = {0, 0};
    for (int direction = 0; direction < 4; direction++) {
        const double change = fabs(g->values[node + offset(g, direction)] - g->values[node]);
        if (isfinite(change))
            slopes[direction % 2] = fmax(slopes[direction % 2], change);
    }
    return fmin(g->values[node] / hypot(slopes[0], slopes[1]), 1e3) - 0.8;
}

static void draw_infeasible(FILE *out, grid *g, double *work, const axis *x, const axis *y)
{
    size_t feasible = 0, defined = 0;
    for (size_t node = 0; node < g->width * g->height; node++) {
        feasible += g->values[node] <= 0;
        defined += isfinite(g->values[node]) != 0;
    }
    if (feasible == defined)
        return;
    for (size_t node = 0; node < g->width * g->height; node++)
        if (isinf(g->values[node]))
            work[node] = INFINITY;
        else if (feasible <= g->width)
            work[node] = strip_violation(g, node);
        else
            work[node] = g->values[node] > 0 ? g->values[node] : signed_violation(g, node);
    g->values = work;
    put(out,
        "<path class=\"infeasible\" fill=\"#f6dccf\" fill-opacity=\".55\" stroke=\"#a5573a\" "
        "fill-rule=\"evenodd\" d=\"M%f %fH%fV%fH%fz",
        x->from - 9, y->from + 9, x->to + 9, y->to - 9, x->from - 9);
    trace_level(out, g, 0);
    put(out, "\"/>");
}

/* The border's nodes lie a little outside the frame, which hides the outlines along it. */
static void place_nodes(const axis *a, const double *values, double *places, size_t count)
{
    for (size_t i = 1; i + 1 < count; i++)
        places[i] = axis_place(a, values[i - 1]);
    places[0] = 2 * places[1] - places[2];
    places[count - 1] = 2 * places[count - 2] - places[count - 3];
}

tw_status draw_landscape(tw_scope *scope, FILE *out, const chart *c, const axis *x, const axis *y)
{
    const landscape *surface = c->landscape;
    grid g = {.width = surface->width + 2, .height = surface->height + 2};
    g.x = tw_doubles(scope, g.width);
    g.y = tw_doubles(scope, g.height);
    g.values = tw_doubles(scope, g.width * g.height);
    g.crossed = tw_alloc(scope, g.width, g.height);
    double *work = tw_doubles(scope, g.width * g.height);
    TW_TRY(tw_allocated(scope));
    place_nodes(x, surface->x, g.x, g.width);
    place_nodes(y, surface->y, g.y, g.height);

    fill_grid(&g, surface->f, surface->sign);
    draw_levels(out, &g, work);
    if (surface->violation) {
        fill_grid(&g, surface->violation, 1);
        draw_infeasible(out, &g, work, x, y);
    }
    return TW_OK;
}

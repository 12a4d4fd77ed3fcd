#include "tracks.h"

enum { MOST_RUNS = 25, GRID = 80 }; /* empirical: more would not change the picture */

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

/* Keeps rows a few percent apart in their iteration, which is all that a picture resolves. */
static tw_status read_track(section *s, tw_scope *scope, const history *h, const double *iterations,
                            const view *v, series *track)
{
    const int across = v->path ? history_column(h, "x1") : v->x;
    const int up = v->path     ? history_column(h, "x2")
                   : v->metric ? history_column(h, v->metric)
                               : v->y;
    TW_TRY(open_series(scope, track, h->rows, false));
    double due = 0;
    for (size_t row = 0; row < h->rows; row++) {
        if (iterations[row] < due && row + 1 < h->rows)
            continue;
        double y = history_at(h, row, up);
        if (up == HISTORY_OBJECTIVE)
            y = section_height(s, y);
        if (up == HISTORY_OBJECTIVE && row == 0 && isfinite(y))
            s->start_gap = fmax(s->start_gap, fabs(y));
        const double x = isfinite(y) ? history_at(h, row, across) : NAN;
        if (!isfinite(x) || (v->chart.x_log && x <= 0))
            continue;
        track->x[track->count] = x;
        track->y[track->count++] = y;
        due = iterations[row] * (v->path ? 1.01 : 1.03);
    }
    return TW_OK;
}

/* Between two points, on the line that the chart would draw; past the end, the last value.
 * `at` remembers the place, for calls with ascending x. */
static double track_at(const series *track, bool log_y, double x, size_t *at)
{
    while (*at + 1 < track->count && track->x[*at + 1] <= x)
        ++*at;
    const double *xs = track->x + *at, *ys = track->y + *at;
    if (*at + 1 == track->count || x <= xs[0])
        return ys[0];
    const double share = (x - xs[0]) / (xs[1] - xs[0]);
    return log_y && ys[0] > 0 && ys[1] > 0 ? ys[0] * pow(ys[1] / ys[0], share)
                                           : ys[0] + share * (ys[1] - ys[0]);
}

/* On a grid from the median start to the last end. A run that has stopped keeps its last value. */
static tw_status median_curve(tw_scope *scope, const chart *c, const series *tracks, size_t count,
                              series *median)
{
    double values[MOST_RUNS], last = -INFINITY;
    size_t places[MOST_RUNS] = {0};
    for (size_t r = 0; r < count; r++) {
        values[r] = tracks[r].x[0];
        last = fmax(last, tracks[r].x[tracks[r].count - 1]);
    }
    const double first = median_of(values, count);
    TW_TRY(open_series(scope, median, GRID, true));
    median->count = last > first ? GRID : 1;
    for (size_t i = 0; i < median->count; i++) {
        const double share = i / (GRID - 1.0);
        median->x[i] = i == GRID - 1 ? last
                       : c->x_log    ? first * pow(last / first, share)
                                     : first + share * (last - first);
        for (size_t r = 0; r < count; r++)
            values[r] = track_at(&tracks[r], c->y_log, median->x[i], &places[r]);
        set_quartiles(median, i, values, count);
    }
    return TW_OK;
}

static tw_status merge(tw_scope *scope, const selection *p, const series *tracks, size_t count,
                       view *v)
{
    series *merged = &v->series[v->chart.count++];
    *merged = (series){.label = p->entry->optimizer,
                       .style = v->path ? STYLE_PATH : STYLE_LINE,
                       .appearance = p->appearance};
    if (count > 1) {
        v->chart.note = "Medians over the seeds, with a band between the quartiles.";
        return median_curve(scope, &v->chart, tracks, count, merged);
    }
    TW_TRY(open_series(scope, merged, tracks->count, false));
    merged->count = tracks->count;
    memcpy(merged->x, tracks->x, tracks->count * sizeof(double));
    memcpy(merged->y, tracks->y, tracks->count * sizeof(double));
    return TW_OK;
}

tw_status add_tracks(section *s, history *h, const selection *p, view *views, size_t view_count)
{
    tw_scope *scratch = tw_scope_open(s->scope);
    if (!scratch)
        return TW_NO_MEMORY;
    series *tracks = TW_NEW(scratch, series, view_count * MOST_RUNS);
    size_t counts[MOST_VIEWS] = {0};
    const json_t *runs = section_runs(s, p->entry);
    for (size_t r = 0; r < json_array_size(runs) && r < MOST_RUNS; r++) {
        TW_TRY(history_read(h, &s->page->study, json_array_get(runs, r)));
        double *iterations = tw_doubles(scratch, h->rows);
        TW_TRY(tw_allocated(scratch));
        for (size_t row = 0; row < h->rows; row++)
            iterations[row] = history_at(h, row, HISTORY_ITERATION);
        for (size_t v = 0; v < view_count; v++) {
            series *track = &tracks[v * MOST_RUNS + counts[v]];
            if (!views[v].path || counts[v] == 0)
                TW_TRY(read_track(s, scratch, h, iterations, &views[v], track));
            counts[v] += track->count > 0;
        }
    }
    for (size_t v = 0; v < view_count; v++)
        if (counts[v])
            TW_TRY(merge(s->scope, p, tracks + v * MOST_RUNS, counts[v], &views[v]));
    tw_scope_close(scratch);
    return TW_OK;
}

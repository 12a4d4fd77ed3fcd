/* Which charts a problem's traces give: paths, convergence and learning curves. */
#include "tracks.h"

static view *add_view(view *views, size_t *count, const char *title, int x, int y)
{
    view *v = &views[(*count)++];
    *v = (view){.x = x, .y = y, .chart = {.title = title, .x_log = true, .series = v->series}};
    v->chart.x_label = x == HISTORY_SECONDS  ? "time (s)"
                       : x == HISTORY_PASSES ? "passes over the data"
                                             : "evaluations";
    return v;
}

/* The numbers of a float64 .npy file are its last bytes. NULL if they cannot be read. */
static double *read_grid(const section *s, const json_t *stored, const landscape *surface)
{
    const size_t count = surface->width * surface->height;
    double *values = tw_doubles(s->scope, count);
    FILE *file = values ? study_file(&s->page->study, text_in(stored)) : NULL;
    if (!file)
        return NULL;
    const bool whole = fseek(file, -(long)(count * sizeof(double)), SEEK_END) == 0 &&
                       fread(values, sizeof(double), count, file) == count;
    fclose(file);
    return whole ? values : NULL;
}

static const landscape *read_landscape(const section *s)
{
    const json_t *stored = json_object_get(s->problem->facts, "landscape");
    landscape *surface = TW_NEW(s->scope, landscape, 1);
    if (!surface)
        return NULL;
    surface->width = json_array_size(json_object_get(stored, "x"));
    surface->height = json_array_size(json_object_get(stored, "y"));
    surface->x = numbers_of(s->scope, stored, "x", surface->width);
    surface->y = numbers_of(s->scope, stored, "y", surface->height);
    surface->f = read_grid(s, json_object_get(stored, "f"), surface);
    surface->violation = read_grid(s, json_object_get(stored, "violation"), surface);
    surface->sign = s->problem->sign;
    return surface->width > 1 && surface->height > 1 && surface->x && surface->y && surface->f
               ? surface
               : NULL;
}

static void add_paths(const section *s, view *views, size_t *count)
{
    const landscape *surface = read_landscape(s);
    const json_t *axes = json_object_get(s->problem->facts, "axes");
    if (!surface)
        return;
    view *v = add_view(views, count, s->selected_count > 1 ? "Paths" : "Path", 0, 0);
    v->path = true;
    v->chart.x_log = false;
    v->chart.x_label = text_in(json_array_get(axes, 0));
    v->chart.y_label = text_in(json_array_get(axes, 1));
    v->chart.landscape = surface;
    v->chart.note =
        surface->violation
            ? "From the ring, over the objective's contours. The tinted part is infeasible."
            : "From the ring, over the objective's contours.";
}

/* A minibatch costs an evaluation but a fraction of a pass, so only passes compare it fairly. */
static int work_column(const section *s)
{
    for (size_t i = 0; i < s->selected_count; i++) {
        const json_t *run = json_array_get(s->selected[i].entry->runs, 0);
        if (number_of(run, "passes") > 0 && json_object_size(json_object_get(run, "metrics")))
            return HISTORY_PASSES;
    }
    return HISTORY_EVALUATIONS;
}

static void add_metrics(const section *s, view *views, size_t *count)
{
    json_t *metrics = NULL, *value;
    for (size_t i = 0; i < s->selected_count && !json_object_size(metrics); i++)
        metrics = json_object_get(json_array_get(s->selected[i].entry->runs, 0), "metrics");
    const char *name;
    json_object_foreach (metrics, name, value)
        if (*count < MOST_VIEWS) {
            view *v = add_view(views, count, name, work_column(s), 0);
            v->metric = v->chart.y_label = name;
        }
}

static size_t plan_views(const section *s, view *views)
{
    size_t count = 0;
    const int work = work_column(s);
    add_paths(s, views, &count);
    add_view(views, &count, "Convergence against time", HISTORY_SECONDS, HISTORY_OBJECTIVE);
    add_view(views, &count, "Convergence against evaluations", HISTORY_EVALUATIONS,
             HISTORY_OBJECTIVE);
    if (work == HISTORY_PASSES && s->selected_count > 1)
        add_view(views, &count, "Convergence against passes", work, HISTORY_OBJECTIVE);
    for (view *v = views; v < views + count; v++)
        if (!v->path)
            section_objective_axis(s, &v->chart);
    if (s->page->study.problem_count == 1 || count % 2) /* it fills the row */
        add_view(views, &count, "Gradient", work, HISTORY_GRADIENT_NORM)->chart.y_label =
            "largest entry of the gradient";
    add_view(views, &count, "Feasibility", work, HISTORY_VIOLATION)->chart.y_label =
        "largest violation";
    add_metrics(s, views, &count);
    return count;
}

typedef struct extent {
    double least, least_positive, most, start, longest;
} extent;

static extent extent_of(const chart *c)
{
    extent e = {INFINITY, INFINITY, -INFINITY, 0, 0};
    for (const series *s = c->series; s < c->series + c->count; s++) {
        e.start = fmax(e.start, s->y[0]);
        e.longest = fmax(e.longest, s->count);
        for (size_t i = 0; i < s->count; i++) {
            e.least = fmin(e.least, s->y[i]);
            e.most = fmax(e.most, s->y[i]);
            e.least_positive = s->y[i] > 0 ? fmin(e.least_positive, s->y[i]) : e.least_positive;
        }
    }
    return e;
}

/* Sets the y axis now that the numbers are known. False for a chart that would say nothing. */
static bool set_y_axis(const section *s, view *v)
{
    chart *c = &v->chart;
    const extent e = extent_of(c);
    if (v->path)
        return true;
    if (v->y == HISTORY_OBJECTIVE)
        section_objective_axis(s, c);
    if (v->y == HISTORY_GRADIENT_NORM || v->y == HISTORY_VIOLATION) {
        c->y_log = true;
        c->floor = fmax(e.least_positive / 10, 1e-17 * fmax(e.start, fmin(e.most, 1)));
        c->ceiling = 1e4 * e.start;
        return e.most > 0 && e.longest > 1;
    }
    if (v->metric || isnan(s->optimum)) {
        c->y_log = e.least > 0 && e.most > (v->metric ? 20 : 2) * e.least;
        c->floor = 0;
        c->ceiling = 10 * e.start;
    }
    return e.longest > 1 || c->count > 1;
}

/* With one optimizer, train_loss and test_loss belong in one chart. */
static void join_train_and_test(view *views, size_t count)
{
    for (view *train = views; train < views + count; train++)
        for (view *test = views; test < views + count; test++)
            if (train->metric && test->metric && train->chart.count == 1 &&
                test->chart.count == 1 && strncmp(train->metric, "train_", 6) == 0 &&
                strncmp(test->metric, "test_", 5) == 0 &&
                strcmp(train->metric + 6, test->metric + 5) == 0) {
                train->series[1] = test->series[0];
                train->series[0].label = "train";
                train->series[1].label = "test";
                train->series[1].appearance++;
                train->chart.title = train->chart.y_label = train->metric + 6;
                train->chart.count = 2;
                test->chart.count = 0;
            }
}

tw_status add_curves(section *s)
{
    view *views = TW_NEW(s->scope, view, MOST_VIEWS);
    if (!views)
        return TW_NO_MEMORY;
    const size_t count = plan_views(s, views);
    history trace = {.scope = s->scope};
    for (size_t i = 0; i < s->selected_count; i++)
        TW_TRY(add_tracks(s, &trace, &s->selected[i], views, count));
    if (s->selected_count == 1)
        join_train_and_test(views, count);
    for (view *v = views; v < views + count; v++) {
        if (v->metric)
            v->chart.title = tw_format(s->scope, "Learning curve: %s", v->chart.title);
        TW_TRY(tw_allocated(s->scope));
        if (set_y_axis(s, v))
            TW_TRY(add_figure(s->page, s->scope, s->prefix, &v->chart));
    }
    return TW_OK;
}

/* The trace (Hutchinson, 1990) and the spectral density by stochastic Lanczos quadrature (Lin, Saad
 * and Yang, 2016). A vector of random signs weighs each eigenvalue by 1 / n on average, and a few
 * Lanczos steps from it give a Gauss rule for those weights. */
#include "lanczos.h"
#include <gsl/gsl_statistics_double.h>
#include <talweg/kit/io.h>

enum { GRID = 201 }; /* points of the density */

static tw_status draw_rule(linear_operator *k, lanczos *c, size_t size, double *t, double *nodes,
                           double *weights)
{
    const size_t n = k->run->n;
    for (size_t i = 0; i < n; i++)
        c->q[i] = tw_uniform(k->run->random) < 0.5 ? -1 : 1;
    lanczos_start(c, n, NULL, 0);
    tw_fill(size * size, 0, t);
    for (size_t j = 0; j < size; j++) {
        if (j == 0 || c->beta > 0) /* the nodes after a breakdown get no weight */
            TW_TRY(lanczos_step(c, k));
        t[j + j * size] = c->alpha;
        if (j + 1 < size)
            t[j + 1 + j * size] = c->beta;
    }
    TW_TRY(tw_eigen_decompose(k->run->scope, size, t, true, nodes));
    for (size_t j = 0; j < size; j++)
        weights[j] = t[j * size] * t[j * size];
    return TW_OK;
}

tw_status samples_draw(linear_operator *k, samples *s)
{
    tw_scope *scope = k->run->scope;
    double *t = tw_doubles(scope, s->size * s->size);
    lanczos c;
    s->nodes = tw_doubles(scope, s->count * s->size);
    s->weights = tw_doubles(scope, s->count * s->size);
    s->estimates = tw_doubles(scope, s->count);
    TW_TRY(lanczos_open(&c, scope, k->run->n, 0));
    for (size_t i = 0; i < s->count; i++)
        TW_TRY(draw_rule(k, &c, s->size, t, s->nodes + i * s->size, s->weights + i * s->size));
    return TW_OK;
}

/* Of the rules' estimates, with its standard error. */
static double mean_estimate(const samples *s, double *error)
{
    *error = s->count > 1 ? gsl_stats_sd(s->estimates, 1, s->count) / sqrt(s->count) : 0;
    return gsl_stats_mean(s->estimates, 1, s->count);
}

void samples_report_trace(const samples *s, size_t n, tw_record *record)
{
    for (size_t i = 0; i < s->count; i++)
        s->estimates[i] = n * tw_dot(s->size, s->nodes + i * s->size, s->weights + i * s->size);
    double error;
    const double trace = mean_estimate(s, &error);
    tw_record_number(record, "trace", trace);
    tw_record_number(record, "trace_error", error);
    if (s->count > 1)
        tw_record_say(record, "trace: %.*g, with a standard error of %.2g from %zu probes",
                      tw_number_digits(trace, error, 6), trace, error, s->count);
    else
        tw_record_say(record, "trace: %.6g", trace);
}

static double density_at(const samples *s, double x, double width, double *error)
{
    for (size_t i = 0; i < s->count; i++) {
        double sum = 0;
        for (size_t j = i * s->size; j < (i + 1) * s->size; j++)
            sum += s->weights[j] * exp(-0.5 * pow((x - s->nodes[j]) / width, 2));
        s->estimates[i] = sum / (width * sqrt(2 * M_PI));
    }
    return mean_estimate(s, error);
}

tw_status samples_report_density(const samples *s, tw_record *record)
{
    double least, most;
    gsl_stats_minmax(&least, &most, s->nodes, 1, s->count * s->size);
    /* A rule's nodes lie up to pi / (2 size) of the range apart, which sets the kernel's width. */
    const double size = fmax(fabs(least), fabs(most));
    const double range = fmax(most - least, size > 0 ? 1e-6 * size : 1);
    const double width = range * fmax(s->count > 1 ? 1.25 / s->size : 0, 0.01);
    double table[GRID][3], x[GRID], y[GRID], low[GRID], high[GRID];
    for (size_t k = 0; k < GRID; k++) {
        x[k] = least - 4 * width + (most - least + 8 * width) * k / (GRID - 1);
        table[k][0] = x[k];
        table[k][1] = density_at(s, x[k], width, &table[k][2]);
        y[k] = fmax(table[k][1], 1e-10 / width); /* the axis is logarithmic */
        low[k] = fmax(y[k] - table[k][2], y[k] / 100);
        high[k] = y[k] + table[k][2];
    }
    tw_record *chart = tw_record_chart(record, "Spectral density", "eigenvalue", "density");
    tw_record_flag(chart, "y_log", true);
    tw_record *series = tw_record_series(chart, "density", "line", x, y, GRID);
    tw_record_numbers(series, "low", low, GRID);
    tw_record_numbers(series, "high", high, GRID);
    tw_record_number(record, "density_width", width);
    tw_record_say(record, "density: from %.4g to %.4g, smoothed by a Gaussian of deviation %.2g",
                  least, most, width);
    return tw_record_array(record, "density", "density.npy", table[0], GRID, 3);
}

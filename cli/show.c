#include "cli/show.h"

#include "cli/table.h"
#include "run/trace.h"

#include <talweg/kit/io.h>

/* Longer lists are left to the ranking and the files. */
enum { MOST_ROWS = 24, MOST_VARIABLES = 30, MOST_ENTRIES = 6 };

const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double number_of(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *show_duration(double seconds, char text[static 32])
{
    if (seconds >= 100)
        snprintf(text, 32, "%.0f min %02.0f s", floor(seconds / 60), floor(fmod(seconds, 60)));
    else
        snprintf(text, 32, seconds < 0.9995 ? "%.3g ms" : "%.3g s",
                 seconds < 0.9995 ? 1e3 * seconds : seconds);
    return text;
}

static void add_number(table *t, const json_t *value, int digits)
{
    if (json_is_number(value))
        table_add(t, "\t%.*g", digits, json_number_value(value));
    else
        table_add(t, "\t-");
}

static void add_lines(table *t, const json_t *lines, const char *before)
{
    for (size_t i = 0; i < json_array_size(lines); i++)
        if (json_is_string(json_array_get(lines, i)))
            table_line(t, "%s%s", before, json_string_value(json_array_get(lines, i)));
}

static void add_variables(table *t, const json_t *run)
{
    const json_t *variables = json_object_get(run, "variables"), *value;
    const json_t *bounds = json_object_get(run, "bound_multipliers");
    const char *name;
    size_t shown = 0;
    json_object_foreach ((json_t *)variables, name, value) {
        if (shown++ == MOST_VARIABLES) {
            table_line(t, "and %zu more", json_object_size(variables) - MOST_VARIABLES);
            return;
        }
        table_add_text(t, name);
        table_add(t, "\t");
        const size_t count = json_array_size(value); /* 0 for a scalar */
        for (size_t i = 0; i < tw_larger(count, 1) && i < MOST_ENTRIES; i++) {
            const double x =
                count ? json_number_value(json_array_get(value, i)) : number_of(variables, name);
            table_add(t, "%s%.*g",
                      !count ? ""
                      : i    ? ", "
                             : "[",
                      tw_number_digits(x, NAN, count ? 7 : 10), x);
        }
        table_add(t, count > MOST_ENTRIES ? ", ... %zu in all]" : count ? "]" : "", count);
        const double z = number_of(bounds, name);
        if (fabs(z) > 1e3 * number_of(run, "gradient_norm") + 1e-12)
            table_add(t, "\tat its %s bound, multiplier %.6g", z > 0 ? "upper" : "lower", z);
        table_add(t, "\n");
    }
}

static void add_constraints(table *t, const json_t *constraints)
{
    if (json_array_size(constraints))
        table_line(t, "\nconstraint\tvalue\tactive\tmultiplier");
    for (size_t i = 0; i < json_array_size(constraints) && i < MOST_VARIABLES; i++) {
        const json_t *entry = json_array_get(constraints, i),
                     *active = json_object_get(entry, "active");
        char text[80];
        snprintf(text, sizeof text, strlen(text_of(entry, "text")) > 72 ? "%.69s..." : "%s",
                 text_of(entry, "text"));
        table_add_text(t, text);
        size_t count = 0;
        for (size_t k = 0; k < json_array_size(active); k++)
            count += json_is_true(json_array_get(active, k));
        add_number(t, json_object_get(entry, "value"), 4);
        if (json_is_array(active))
            table_add(t, "\t%zu of %zu", count, json_array_size(active));
        else
            table_add(t, "\t%s", json_is_true(active) ? "yes" : "no");
        add_number(t, json_object_get(entry, "multiplier"), 7);
        table_add(t, "\n");
    }
    if (json_array_size(constraints) > MOST_VARIABLES)
        table_line(t, "and %zu more", json_array_size(constraints) - MOST_VARIABLES);
}

static void add_analyses(table *t, const json_t *run, bool named)
{
    const json_t *analyses = json_object_get(run, "analyses");
    for (size_t i = 0; i < json_array_size(analyses); i++) {
        const json_t *analysis = json_array_get(analyses, i);
        char time[32];
        table_add(t, "\n");
        table_add_text(t, text_of(analysis, "label"));
        table_add(t, named ? " after " : "");
        table_add_text(t, named ? text_of(run, "optimizer") : "");
        table_line(t, " (%s)", show_duration(number_of(analysis, "seconds"), time));
        add_lines(t, json_object_get(analysis, "summary"), "  ");
        if (*text_of(analysis, "error"))
            table_line(t, "  It failed: %s", text_of(analysis, "error"));
    }
}

static void add_cost(table *t, const json_t *run)
{
    static const char *const nouns[TW_COUNTER_COUNT] = {"value", "gradient", "Hessian", "product"};
    const double iterations = number_of(run, "iterations");
    char time[32];
    table_add(t, "\n%.0f iteration%s in %s", iterations, iterations == 1 ? "" : "s",
              show_duration(number_of(run, "seconds"), time));
    const char *joint = ": ";
    for (size_t k = 0; k < TW_COUNTER_COUNT; k++) {
        const double count = number_of(json_object_get(run, "evaluations"), counter_names[k]);
        if (count > 0)
            table_add(t, "%s%.0f %s%s", joint, count, nouns[k], count == 1 ? "" : "s");
        joint = count > 0 ? ", " : joint;
    }
    table_add(t, "\n");
}

static void add_run(table *t, const json_t *run)
{
    const json_t *value;
    const char *name;
    table_add_text(t, text_of(run, "problem"));
    table_add(t, ", ");
    table_add_text(t, text_of(run, "optimizer"));
    table_line(t, ": %s\n%s", text_of(run, "status"), text_of(run, "message"));
    add_lines(t, json_object_get(run, "notes"), "");
    table_add(t, "\nobjective");
    add_number(t, json_object_get(run, "objective"), 12);
    table_add(t, "\n");
    json_object_foreach (json_object_get(run, "metrics"), name, value) {
        table_add_text(t, name);
        add_number(t, value, 6);
        table_add(t, "\n");
    }
    if (!json_object_size(json_object_get(run, "standard_errors")))
        add_variables(t, run); /* a fit's own summary lists them, with their errors */
    add_constraints(t, json_object_get(run, "constraints"));
    table_add(t, json_array_size(json_object_get(run, "summary")) ? "\n" : "");
    add_lines(t, json_object_get(run, "summary"), "");
    if (*text_of(run, "error"))
        table_line(t, "\nThe result is incomplete: %s", text_of(run, "error"));
    add_cost(t, run);
    add_analyses(t, run, false);
}

static bool varies(const json_t *runs, const char *key)
{
    for (size_t i = 1; i < json_array_size(runs); i++)
        if (!json_equal(json_object_get(json_array_get(runs, i), key),
                        json_object_get(json_array_get(runs, 0), key)))
            return true;
    return false;
}

typedef struct columns {
    bool problem, seed, violation;
    const char *metrics[2];
} columns;

static columns choose_columns(const json_t *runs)
{
    columns c = {varies(runs, "problem"), varies(runs, "seed"), false, {NULL, NULL}};
    for (size_t i = 0; i < json_array_size(runs); i++) {
        const json_t *run = json_array_get(runs, i), *value;
        const char *name;
        c.violation |= json_object_get(run, "constraints") != NULL;
        json_object_foreach (json_object_get(run, "metrics"), name, value)
            if (!strstr(name, "_loss") && !c.metrics[1] &&
                !(c.metrics[0] && !strcmp(c.metrics[0], name)))
                c.metrics[c.metrics[0] != NULL] = name;
    }
    return c;
}

static void add_names(table *t, const json_t *run, const columns *c, const char *joint,
                      const char *seed)
{
    table_add_text(t, c->problem ? text_of(run, "problem") : "");
    table_add(t, "%s", c->problem ? joint : "");
    table_add_text(t, text_of(run, "optimizer"));
    if (c->seed)
        table_add(t, "%s%s%.0f", joint, seed, number_of(run, "seed"));
}

static void add_row(table *t, const json_t *run, const columns *c)
{
    double evaluations = 0;
    char time[32];
    for (size_t k = 0; k < TW_COUNTER_COUNT; k++)
        evaluations += number_of(json_object_get(run, "evaluations"), counter_names[k]);
    add_names(t, run, c, "\t", "");
    table_add(t, "\t%s", text_of(run, "status"));
    add_number(t, json_object_get(run, "objective"), 8);
    add_number(t, json_object_get(run, "gradient_norm"), 2);
    if (c->violation)
        add_number(t, json_object_get(run, "violation"), 2);
    for (size_t k = 0; k < TW_COUNT(c->metrics) && c->metrics[k]; k++)
        add_number(t, json_object_get(json_object_get(run, "metrics"), c->metrics[k]), 4);
    table_line(t, "\t%.0f\t%.0f\t%s", number_of(run, "iterations"), evaluations,
               show_duration(number_of(run, "seconds"), time));
}

/* Whether an earlier run of the same problem has said this already. */
static bool is_repeated(const json_t *runs, size_t index, const json_t *note)
{
    const json_t *problem = json_object_get(json_array_get(runs, index), "problem");
    for (size_t i = 0; i < index; i++) {
        const json_t *run = json_array_get(runs, i), *notes = json_object_get(run, "notes");
        for (size_t k = 0; k < json_array_size(notes); k++)
            if (json_equal(json_array_get(notes, k), note) &&
                json_equal(json_object_get(run, "problem"), problem))
                return true;
    }
    return false;
}

static void add_sentence(table *t, const json_t *runs, size_t index, const columns *c)
{
    const json_t *run = json_array_get(runs, index), *notes = json_object_get(run, "notes");
    add_names(t, run, c, ", ", "seed ");
    table_add(t, ": %s", text_of(run, "message"));
    for (size_t k = 0; k < json_array_size(notes); k++)
        if (json_is_string(json_array_get(notes, k)) &&
            !is_repeated(runs, index, json_array_get(notes, k)))
            table_add(t, " %s", json_string_value(json_array_get(notes, k)));
    table_line(t, "%s%s", *text_of(run, "error") ? " The result is incomplete: " : "",
               text_of(run, "error"));
}

static void add_table(table *t, const json_t *runs)
{
    const columns c = choose_columns(runs);
    const size_t count = json_array_size(runs);
    table_add(t, "%soptimizer%s\tstatus\tobjective\tgradient%s", c.problem ? "problem\t" : "",
              c.seed ? "\tseed" : "", c.violation ? "\tviolation" : "");
    for (size_t k = 0; k < TW_COUNT(c.metrics) && c.metrics[k]; k++)
        table_add(t, "\t%s", c.metrics[k]);
    table_line(t, "\titerations\tevaluations\ttime");
    for (size_t i = 0; i < count; i++)
        add_row(t, json_array_get(runs, i), &c);
    table_add(t, "\n");
    for (size_t i = 0; i < count; i++)
        add_sentence(t, runs, i, &c);
    for (size_t i = 0; i < count && !c.seed; i++)
        add_analyses(t, json_array_get(runs, i), true);
}

/* Of many runs, only the first few that went wrong. */
static void add_failures(table *t, const json_t *runs)
{
    const columns c = choose_columns(runs);
    size_t failures = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        failures += json_is_false(json_object_get(json_array_get(runs, i), "succeeded"));
    table_line(t,
               "%zu runs, of which %zu ended short of convergence and of the pipeline's limits%s",
               json_array_size(runs), failures,
               failures > MOST_ENTRIES ? ", such as:"
               : failures              ? ":"
                                       : ".");
    for (size_t i = 0, shown = 0; i < json_array_size(runs) && shown < MOST_ENTRIES; i++)
        if (json_is_false(json_object_get(json_array_get(runs, i), "succeeded"))) {
            add_sentence(t, runs, i, &c);
            shown++;
        }
}

void show_results(const json_t *results, const char *folder, const arguments *a)
{
    if (a->json) {
        json_dumpf(results, stdout, JSON_INDENT(1));
        putchar('\n');
    }
    if (a->json || a->quiet)
        return;
    const json_t *runs = json_object_get(results, "runs"),
                 *reports = json_object_get(results, "reports");
    const json_t *ranking = json_object_get(json_object_get(reports, "ranking"), "summary");
    const char *page = text_of(json_object_get(reports, "page"), "file");
    table *t = table_new(stdout, "");
    if (json_array_size(runs) == 1)
        add_run(t, json_array_get(runs, 0));
    else if (json_array_size(runs) > MOST_ROWS)
        add_failures(t, runs);
    else if (json_array_size(runs))
        add_table(t, runs);
    table_add(t, json_array_size(ranking) ? "\n" : "");
    add_lines(t, ranking, "");
    add_lines(t, json_object_get(results, "warnings"), "Warning: ");
    table_line(t, "\n%s: %s%s%s", *page ? "Report" : "Results", folder,
               folder[strlen(folder) - 1] == '/' ? "" : "/", page);
    table_close(t);
}

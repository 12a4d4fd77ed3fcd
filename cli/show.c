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
    each_item (line, lines)
        if (json_is_string(line))
            table_line(t, "%s%s", before, json_string_value(line));
}

static void add_variables(table *t, const json_t *run)
{
    const json_t *variables = json_object_get(run, "variables");
    const json_t *bounds = json_object_get(run, "bound_multipliers");
    size_t shown = 0;
    each_member (name, value, variables) {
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
        if (count)
            table_add(t, count > MOST_ENTRIES ? ", ... %zu in all]" : "]", count);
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
        each_item (flag, active)
            count += json_is_true(flag);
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
    each_item (analysis, json_object_get(run, "analyses")) {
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
    table_add_text(t, text_of(run, "problem"));
    table_add(t, ", ");
    table_add_text(t, text_of(run, "optimizer"));
    table_line(t, ": %s\n%s", text_of(run, "status"), text_of(run, "message"));
    add_lines(t, json_object_get(run, "notes"), "");
    table_add(t, "\nobjective");
    add_number(t, json_object_get(run, "objective"), 12);
    table_add(t, "\n");
    each_member (name, value, json_object_get(run, "metrics")) {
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
    each_item (run, runs)
        if (run_index &&
            !json_equal(json_object_get(run, key), json_object_get(json_array_get(runs, 0), key)))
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
    each_item (run, runs) {
        c.violation |= json_object_get(run, "constraints") != NULL;
        each_member (name, value, json_object_get(run, "metrics"))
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

/* Leaves out the notes that an earlier run of the same problem has. */
static void add_sentence(table *t, const json_t *runs, size_t index, const columns *c)
{
    const json_t *run = json_array_get(runs, index);
    add_names(t, run, c, ", ", "seed ");
    table_add(t, ": %s", text_of(run, "message"));
    each_item (note, json_object_get(run, "notes")) {
        bool repeated = false;
        for (size_t i = 0; i < index; i++)
            if (!strcmp(text_of(json_array_get(runs, i), "problem"), text_of(run, "problem")))
                each_item (earlier, json_object_get(json_array_get(runs, i), "notes"))
                    repeated |= json_equal(earlier, note);
        if (json_is_string(note) && !repeated)
            table_add(t, " %s", json_string_value(note));
    }
    table_line(t, "%s%s", *text_of(run, "error") ? " The result is incomplete: " : "",
               text_of(run, "error"));
}

static void add_table(table *t, const json_t *runs)
{
    const columns c = choose_columns(runs);
    table_add(t, "%soptimizer%s\tstatus\tobjective\tgradient%s", c.problem ? "problem\t" : "",
              c.seed ? "\tseed" : "", c.violation ? "\tviolation" : "");
    for (size_t k = 0; k < TW_COUNT(c.metrics) && c.metrics[k]; k++)
        table_add(t, "\t%s", c.metrics[k]);
    table_line(t, "\titerations\tevaluations\ttime");
    each_item (run, runs)
        add_row(t, run, &c);
    table_add(t, "\n");
    each_item (run, runs)
        add_sentence(t, runs, run_index, &c);
    each_item (run, c.seed ? NULL : runs)
        add_analyses(t, run, true);
}

/* Of many runs, only the first few that went wrong. */
static void add_failures(table *t, const json_t *runs)
{
    const columns c = choose_columns(runs);
    size_t failures = 0, shown = 0;
    each_item (run, runs)
        failures += json_is_false(json_object_get(run, "succeeded"));
    table_line(t,
               "%zu runs, of which %zu ended short of convergence and of the pipeline's limits%s",
               json_array_size(runs), failures,
               failures > MOST_ENTRIES ? ", such as:"
               : failures              ? ":"
                                       : ".");
    each_item (run, runs)
        if (json_is_false(json_object_get(run, "succeeded")) && shown++ < MOST_ENTRIES)
            add_sentence(t, runs, run_index, &c);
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

/* The ranking, and each problem's table of optimizers. */
#include "page.h"

#include <math.h>

size_t method_named(const study *s, const char *name)
{
    size_t m = 0;
    while (m < s->method_count && strcmp(s->methods[m], name) != 0)
        m++;
    return m;
}

static double item_of(const json_t *object, const char *key, size_t i)
{
    return number_in(json_array_get(json_object_get(object, key), i));
}

static void put_amount_headers(FILE *out, const measure *m, size_t count)
{
    for (size_t t = 0; t < count && t < TARGET_COUNT; t++)
        put(out, m->is_cost ? "<th>t = %t</th>" : "<th>%t</th>",
            m->is_cost ? target_names[t] : m->noun);
}

static void put_score(FILE *out, const json_t *row, size_t look)
{
    const double score = number_of(row, "score");
    const double low = item_of(row, "interval", 0), high = item_of(row, "interval", 1);
    put(out, "<td class=\"score\"><svg class=\"bar\" viewBox=\"-1 0 102 10\" "
             "preserveAspectRatio=\"none\" aria-hidden=\"true\"><path class=\"track\" d=\"M0 "
             "1H100V9H0z\"/>");
    look_open(out, look, "look", 0);
    put(out, "<path fill=\"currentColor\" d=\"M0 1H%fV9H0z\"/></g>", 100 * score);
    if (isfinite(low))
        put(out, "<path class=\"whisker\" d=\"M%f 2V8M%f 2V8M%f 5H%f\"/>", 100 * low, 100 * high,
            100 * low, 100 * high);
    fprintf(out, "</svg>%.2f</td>", score);
}

static void put_standing(const sheet *s, const json_t *row)
{
    FILE *out = s->out;
    const size_t look = method_named(&s->study, text_of(row, "method"));
    put(out, "<tr><td class=\"rank\">%s</td><td class=\"name\">",
        phrase_count(number_of(row, "rank")).text);
    look_swatch(out, look);
    put(out, "<b>%t</b>", text_of(row, "label"));
    if (json_is_false(json_object_get(row, "separated")))
        put(out, "<small>not separated from the one above</small>");
    put(out, "</td>");
    put_score(out, row, look);
    put(out, "<td>%f%%</td>", floor(100 * number_of(row, "reached") + 1e-9));
    for (size_t t = 0; t < json_array_size(json_object_get(row, "medians")); t++) {
        const double median = item_of(row, "medians", t);
        put(out, "<td>%s</td>",
            s->study.problem_count > 1 ? phrase_ratio(median).text
                                       : phrase_amount(&s->measure, median).text);
    }
    put(out, "<td class=\"name quiet\">%t</td></tr>\n", text_of(row, "runs"));
}

void put_ranking(const sheet *s)
{
    const json_t *rows = json_object_get(s->ranking, "methods"), *first = json_array_get(rows, 0);
    put(s->out,
        "<h2>Ranking</h2><p class=\"lede\">%t</p><div class=\"card\"><table "
        "id=\"standings\"><tr><th></th>"
        "<th class=\"name\">optimizer</th><th class=\"name\">score</th><th>%s</th>",
        text_of(s->ranking, "description"), s->measure.is_cost ? "reached" : "finished");
    put_amount_headers(s->out, &s->measure, json_array_size(json_object_get(first, "medians")));
    put(s->out, "<th class=\"name\">runs</th></tr>\n");
    for (size_t i = 0; i < json_array_size(rows); i++)
        put_standing(s, json_array_get(rows, i));
    put(s->out, "</table></div><p class=\"footnote\">%s%s</p>\n",
        s->measure.is_cost ? "On each target, the cheapest method scores 1, one that pays 10 times "
                             "as much 0.5, and "
                             "one that never gets there 0."
                           : "On each problem and seed, a method scores the share of the methods "
                             "that it equals or "
                             "beats, or 0 without a feasible result.",
        json_object_get(first, "interval") ? " Whiskers are 95% bootstrap intervals over the seeds."
                                           : "");
}

/* The metrics that a table has room for: those on test data, or failing that the first few. */
typedef struct metric_list {
    const char *names[3];
    size_t count;
} metric_list;

static metric_list shown_metrics(const sheet *s, const study_problem *problem)
{
    metric_list list = {0};
    json_t *metrics = NULL, *value;
    for (size_t e = 0; e < problem->entry_count && !json_object_size(metrics); e++)
        metrics = json_object_get(json_array_get(problem->entries[e].runs, 0), "metrics");
    const char *name;
    for (int any = 0; any < 2 && !list.count; any++)
        json_object_foreach (metrics, name, value)
            if ((any || strncmp(name, "test_", 5) == 0) && list.count < TW_COUNT(list.names) &&
                (strcmp(name, s->measure.name) != 0 || problem->entry_count == 1))
                list.names[list.count++] = name;
    return list;
}

static void put_final_headers(FILE *out, const char *first, const metric_list *metrics)
{
    put(out, "<tr><th class=\"name\">%s</th><th class=\"name\">status</th><th>objective</th>",
        first);
    for (size_t k = 0; k < metrics->count; k++)
        put(out, "<th>%t</th>", metrics->names[k]);
    put(out, "<th>evaluations</th><th>time</th>");
}

void put_problems(const sheet *s)
{
    const metric_list metrics = shown_metrics(s, s->study.problems);
    put(s->out,
        "<h2>Overview</h2><p class=\"lede\">One run of %t on each problem.</p><div "
        "class=\"card\"><table>",
        s->study.methods[0]);
    put_final_headers(s->out, "problem", &metrics);
    for (size_t p = 0; p < s->study.problem_count && p < 10 * MOST_ROWS; p++) {
        const json_t *run = json_array_get(s->study.runs, p);
        put(s->out, "</tr>\n<tr><td class=\"name\">%t</td><td class=\"name\">",
            text_of(run, "problem"));
        put_status(s->out, run);
        put(s->out, "</td><td>%s</td>", phrase_number(number_of(run, "objective"), 7).text);
        for (size_t k = 0; k < metrics.count; k++)
            put(s->out, "<td>%s</td>",
                phrase_number(number_of(json_object_get(run, "metrics"), metrics.names[k]), 4)
                    .text);
        put(s->out, "<td>%s</td><td>%s</td>", phrase_count(evaluation_count(run)).text,
            phrase_seconds(number_of(run, "seconds")).text);
    }
    put(s->out, "</tr></table></div>\n");
}

static void put_amounts(const section *s, const json_t *standing)
{
    FILE *out = s->sheet->out;
    const measure *m = &s->sheet->measure;
    const double count = number_of(standing, "count");
    for (size_t t = 0; t < m->cases; t++) {
        const double reached = item_of(standing, "reached", t);
        put(out, "<td>%s", phrase_amount(m, item_of(standing, "median", t)).text);
        if (count > 1 && reached == count)
            put(out, "<small>%s to %s</small>",
                phrase_amount(m, item_of(standing, "lower", t)).text,
                phrase_amount(m, item_of(standing, "upper", t)).text);
        else if (count > 1 && reached > 0)
            put(out, "<small>%f of %f runs</small>", reached, count);
        put(out, "</td>");
    }
}

static double evaluations_of(const json_t *run, const char *key)
{
    (void)key;
    return evaluation_count(run);
}

static double metric_of(const json_t *run, const char *key)
{
    return number_of(json_object_get(run, "metrics"), key);
}

/* Over the reported runs that have the number; the statuses beside it show those that do not. */
static double median_of(const section *s, const study_entry *entry,
                        double (*get)(const json_t *, const char *), const char *key, double *work)
{
    size_t count = 0, r;
    const json_t *run;
    json_array_foreach (entry->runs, r, run)
        if (section_reports(s, entry, run) && !run_ended(run, "skipped") && !isnan(get(run, key)))
            work[count++] = get(run, key);
    double quartiles[3];
    quartiles_of(work, count, quartiles);
    return quartiles[1];
}

/* Each status that its reported runs ended with, once, and how often if they differ. */
static tw_status put_statuses(const section *s, const study_entry *entry, json_t *tally)
{
    size_t r;
    json_t *run;
    const char *status;
    json_object_clear(tally);
    json_array_foreach (entry->runs, r, run)
        if (section_reports(s, entry, run)) {
            status = text_of(run, "status");
            if ((!json_object_get(tally, status) &&
                 json_object_set_new(tally, status, json_array())) ||
                json_array_append(json_object_get(tally, status), run))
                return TW_NO_MEMORY;
        }
    json_t *runs;
    json_object_foreach (tally, status, runs) {
        put(s->sheet->out, json_object_size(tally) > 1 ? " %z&nbsp;" : "", json_array_size(runs));
        put_status(s->sheet->out, json_array_get(runs, 0));
    }
    return TW_OK;
}

static tw_status put_entry(const section *s, const study_entry *entry, const metric_list *metrics,
                           json_t *tally, double *work)
{
    FILE *out = s->sheet->out;
    const json_t *standing = section_standing(s, entry);
    const bool chosen = flag_of(standing, "chosen");
    put(out, "<tr><td class=\"name\">");
    size_t i = 0;
    while (i < s->pick_count && s->picks[i].entry != entry)
        i++;
    if (i < s->pick_count)
        look_swatch(out, s->picks[i].look);
    else
        put(out, "<span class=\"swatch\"></span>");
    put(out, chosen && entry->setting ? "<b>%t</b>" : "%t", entry->optimizer);
    put(out, "</td><td class=\"name\">");
    TW_TRY(put_statuses(s, entry, tally));
    put(out, "</td><td>%s</td>",
        phrase_number(median_of(s, entry, number_of, "objective", work), 7).text);
    for (size_t k = 0; k < metrics->count; k++)
        put(out, "<td>%s</td>",
            phrase_number(median_of(s, entry, metric_of, metrics->names[k], work), 4).text);
    put(out, "<td>%s</td><td>%s</td>",
        phrase_count(median_of(s, entry, evaluations_of, NULL, work)).text,
        phrase_seconds(median_of(s, entry, number_of, "seconds", work)).text);
    put_amounts(s, standing);
    put(out, "</tr>\n");
    return TW_OK;
}

tw_status put_entries(const section *s)
{
    FILE *out = s->sheet->out;
    const measure *m = &s->sheet->measure;
    json_t *tally = json_owned(s->scope, json_object());
    double *work = tw_doubles(s->scope, json_array_size(s->sheet->study.runs));
    if (!tally || !work)
        return TW_NO_MEMORY;
    const metric_list metrics = shown_metrics(s->sheet, s->problem);
    put(out,
        "<div class=\"card\"><table><tr class=\"over\"><th colspan=\"2\"></th><th colspan=\"%z\">"
        "at the end</th><th colspan=\"%z\">%t%s</th></tr>",
        3 + metrics.count, m->cases, m->is_cost ? m->noun : "ranked by",
        m->is_cost ? " to reach each target" : "");
    put_final_headers(out, "optimizer", &metrics);
    put_amount_headers(out, m, m->cases);
    put(out, "</tr>\n");
    size_t shown = 0;
    for (size_t e = 0; e < s->problem->entry_count; e++) {
        const study_entry *entry = &s->problem->entries[e];
        if (e < MOST_ROWS || flag_of(section_standing(s, entry), "chosen")) {
            TW_TRY(put_entry(s, entry, &metrics, tally, work));
            shown++;
        }
    }
    put(out, "</table></div><p class=\"footnote\">");
    const size_t seeds = json_array_size(json_object_get(s->ranking, "seeds"));
    if (seeds > 1)
        put(out,
            "Medians of %z seeds, with the quartiles below; those at the end leave out runs "
            "without a value.  ",
            seeds);
    if (shown < s->problem->entry_count)
        put(out, "%z more settings are in summary.csv.", s->problem->entry_count - shown);
    put(out, "</p>\n");
    return TW_OK;
}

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
        "<p class=\"lede\">%t</p><div class=\"card\"><table id=\"standings\"><tr><th></th>"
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

static double objective_of(const json_t *run)
{
    return number_of(run, "objective");
}

static double seconds_of(const json_t *run)
{
    return number_of(run, "seconds");
}

/* Over the reported runs, where one without a number counts as `worst`. */
static double median_of(const section *s, const study_entry *entry, double (*get)(const json_t *),
                        double worst, double *work)
{
    size_t count = 0, r;
    const json_t *run;
    json_array_foreach (entry->runs, r, run)
        if (section_reports(s, entry, run))
            work[count++] = isnan(get(run)) || run_ended(run, "skipped") ? worst : get(run);
    double quartiles[3];
    quartiles_of(work, count, quartiles);
    return quartiles[1];
}

/* Each status that its reported runs ended with, once, and how often if they differ. */
static void put_statuses(const section *s, const study_entry *entry, json_t *tally)
{
    size_t r;
    json_t *run;
    const char *status;
    json_object_clear(tally);
    json_array_foreach (entry->runs, r, run)
        if (section_reports(s, entry, run)) {
            status = text_of(run, "status");
            if (!json_object_get(tally, status))
                json_object_set_new(tally, status, json_array());
            json_array_append(json_object_get(tally, status), run);
        }
    json_t *runs;
    json_object_foreach (tally, status, runs) {
        put(s->sheet->out, json_object_size(tally) > 1 ? " %z&nbsp;" : "", json_array_size(runs));
        put_status(s->sheet->out, json_array_get(runs, 0));
    }
}

static void put_entry(const section *s, const study_entry *entry, json_t *tally, double *work)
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
    put_statuses(s, entry, tally);
    put(out, "</td><td>%s</td><td>%s</td><td>%s</td>",
        phrase_number(median_of(s, entry, objective_of, s->problem->sign * INFINITY, work), 7).text,
        phrase_count(median_of(s, entry, evaluation_count, INFINITY, work)).text,
        phrase_seconds(median_of(s, entry, seconds_of, INFINITY, work)).text);
    put_amounts(s, standing);
    put(out, "</tr>\n");
}

tw_status put_entries(const section *s)
{
    FILE *out = s->sheet->out;
    const measure *m = &s->sheet->measure;
    json_t *tally = json_owned(s->scope, json_object());
    double *work = tw_doubles(s->scope, json_array_size(s->sheet->study.runs));
    if (!tally || !work)
        return TW_NO_MEMORY;
    put(out,
        "<div class=\"card\"><table><tr class=\"over\"><th colspan=\"2\"></th><th colspan=\"3\">"
        "at the end</th><th colspan=\"%z\">%t%s</th></tr><tr><th class=\"name\">optimizer</th>"
        "<th class=\"name\">status</th><th>objective</th><th>evaluations</th><th>time</th>",
        m->cases, m->is_cost ? m->noun : "ranked by", m->is_cost ? " to reach each target" : "");
    put_amount_headers(out, m, m->cases);
    put(out, "</tr>\n");
    size_t shown = 0;
    for (size_t e = 0; e < s->problem->entry_count; e++) {
        const study_entry *entry = &s->problem->entries[e];
        if (e < MOST_ROWS || flag_of(section_standing(s, entry), "chosen")) {
            put_entry(s, entry, tally, work);
            shown++;
        }
    }
    put(out, "</table></div><p class=\"footnote\">");
    const size_t seeds = json_array_size(json_object_get(s->ranking, "seeds"));
    if (seeds > 1)
        put(out, "Medians of %z seeds, with the quartiles below. ", seeds);
    if (shown < s->problem->entry_count)
        put(out, "%z more settings are in summary.csv.", s->problem->entry_count - shown);
    put(out, "</p>\n");
    return TW_OK;
}

/* One problem's part of the page. */
#include "page.h"

#include <float.h>
#include <math.h>

const json_t *section_standing(const section *s, const study_entry *entry)
{
    return json_array_get(json_object_get(s->ranking, "optimizers"),
                          (size_t)(entry - s->problem->entries));
}

bool section_reports(const section *s, const study_entry *entry, const json_t *run)
{
    if (entry->identical)
        return run == json_array_get(entry->runs, 0);
    const json_t *seeds = json_object_get(s->ranking, "seeds");
    size_t low = 0, high = json_array_size(seeds);
    while (low + 1 < high) {
        const size_t middle = (low + high) / 2;
        if (number_in(json_array_get(seeds, middle)) <= number_of(run, "seed"))
            low = middle;
        else
            high = middle;
    }
    return !seeds || number_in(json_array_get(seeds, low)) == number_of(run, "seed");
}

double section_height(const section *s, double objective)
{
    return isnan(s->optimum) ? objective : fabs(objective - s->optimum);
}

void section_objective_axis(const section *s, chart *c)
{
    c->y_log = true;
    c->y_label = isnan(s->optimum) ? "objective" : "|f − f*|";
    c->ceiling = 1e3 * s->start_gap;
    if (!isnan(s->optimum)) /* below this there is only rounding */
        c->floor = fmax(DBL_EPSILON / 2 * fmax(fabs(s->optimum), s->start_gap), 1e-300);
}

/* The best found is worth measuring from only if it is a solution. Otherwise the gap would plunge
 * at the end of whichever run happened to be lowest. */
static double find_optimum(const section *s)
{
    const double optimum = number_of(s->ranking, "optimum");
    if (strcmp(text_of(s->ranking, "source"), "stated") == 0)
        return optimum;
    for (size_t e = 0; e < s->problem->entry_count; e++) {
        size_t r;
        const json_t *run;
        json_array_foreach (s->problem->entries[e].runs, r, run)
            if (run_ended(run, "converged") &&
                fabs(number_of(run, "objective") - optimum) <= 1e-6 * fmax(fabs(optimum), 1e-6))
                return optimum;
    }
    return NAN;
}

/* Each method's best setting, in the method's look; then the other settings, if they all fit. */
static void pick_entries(section *s)
{
    const study *all = &s->sheet->study;
    const study_entry *entries = s->problem->entries, *end = entries + s->problem->entry_count;
    size_t i, spare_look = all->method_count;
    const json_t *row;
    json_array_foreach (json_object_get(s->sheet->ranking, "methods"), i, row) {
        const size_t method = method_named(all, text_of(row, "method"));
        for (const study_entry *e = entries; e < end && s->pick_count < MOST_CURVES; e++)
            if (e->method == method && flag_of(section_standing(s, e), "chosen"))
                s->picks[s->pick_count++] = (pick){e, method};
    }
    const bool room = s->problem->entry_count <= (all->method_count == 1 ? MOST_CURVES : 8);
    for (const study_entry *e = entries; e < end && s->pick_count < MOST_CURVES; e++)
        if ((room || !s->ranking) && !flag_of(section_standing(s, e), "chosen"))
            s->picks[s->pick_count++] = (pick){e, spare_look++};
}

static const json_t *shown_run(const section *s, const pick *p)
{
    size_t r;
    const json_t *run;
    json_array_foreach (p->entry->runs, r, run)
        if (section_reports(s, p->entry, run))
            return run;
    return json_array_get(p->entry->runs, 0);
}

/* The best-ranked run that ended well is shown in full, and the others on request. */
static tw_status add_runs(const section *s)
{
    size_t featured = 0;
    for (size_t i = s->pick_count; i-- > 0;) {
        const json_t *run = shown_run(s, &s->picks[i]);
        if (run_ended(run, "converged") || (run_ended(run, "limit") && isnan(s->optimum)))
            featured = i;
    }
    if (s->pick_count)
        TW_TRY(add_run(s, shown_run(s, &s->picks[featured]), true));
    for (size_t i = 0; i < s->pick_count; i++)
        if (i != featured)
            TW_TRY(add_run(s, shown_run(s, &s->picks[i]), false));
    return TW_OK;
}

static void put_heading(const section *s, size_t problem)
{
    FILE *out = s->sheet->out;
    const double variables = number_of(s->problem->facts, "variables");
    const double optimum = number_of(s->ranking, "optimum");
    const bool titled = s->sheet->study.problem_count == 1 &&
                        strcmp(s->problem->name, text_of(s->sheet->study.json, "name")) == 0;
    put(out, "<section id=\"problem%z\"><h2>%t</h2><p class=\"lede\">%s", problem,
        titled ? "Results" : s->problem->name, s->problem->sign < 0 ? "Maximized" : "Minimized");
    if (isfinite(variables))
        put(out, " over %s variable%s", phrase_count(variables).text, variables == 1 ? "" : "s");
    if (isfinite(optimum))
        put(out, "; f* = %s (%t)", phrase_number(optimum, 10).text, text_of(s->ranking, "source"));
    put(out, ".</p>\n");
}

static tw_status add_charts(section *s)
{
    put(s->sheet->out, "<div class=\"figures\">\n");
    TW_TRY(add_curves(s));
    TW_TRY(add_sweeps(s));
    put(s->sheet->out, "</div>\n");
    return TW_OK;
}

tw_status add_section(sheet *page, tw_scope *scope, size_t problem)
{
    section s = {.sheet = page,
                 .scope = scope,
                 .problem = &page->study.problems[problem],
                 .ranking = json_array_get(json_object_get(page->ranking, "problems"), problem),
                 .prefix = page->study.problem_count > 1 ? page->study.problems[problem].name : ""};
    s.optimum = find_optimum(&s);
    pick_entries(&s);
    put_heading(&s, problem);
    if (s.problem->entry_count == 1 && json_array_size(s.problem->entries->runs) ==
                                           1) { /* the answer matters more than the way there */
        TW_TRY(add_runs(&s));
        TW_TRY(add_charts(&s));
    } else {
        TW_TRY(add_charts(&s));
        TW_TRY(put_entries(&s));
        TW_TRY(add_runs(&s));
    }
    put(page->out, "</section>\n");
    return TW_OK;
}

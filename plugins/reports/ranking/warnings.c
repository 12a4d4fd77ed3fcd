/* What a reader should know before believing the ranking. Each kind of warning is given once. */
#include "ranking.h"

#include <math.h>

enum { ENOUGH_SEEDS = 5 };

/* The problems on which something holds. */
typedef struct places {
    const contest *first;
    size_t count;
} places;

static void add_place(places *at, const contest *c)
{
    if (at->count++ == 0)
        at->first = c;
}

TW_PRINTF(4, 5)
static tw_status warn(const league *l, json_t *warnings, places at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_t *text = json_owned(l->scope, json_vsprintf(format, arguments));
    va_end(arguments);
    json_t *sentence;
    if (!at.first || l->study.problem_count == 1)
        sentence = json_sprintf("%s.", text_in(text));
    else if (at.count == 1)
        sentence = json_sprintf("%s (on %s).", text_in(text), at.first->problem->name);
    else
        sentence = json_sprintf("%s (on %s and %zu more).", text_in(text), at.first->problem->name,
                                at.count - 1);
    return json_array_append_new(warnings, sentence) == 0 && text ? TW_OK : TW_NO_MEMORY;
}

static places where(const league *l, bool (*holds)(const league *, const contest *))
{
    places at = {0};
    for (size_t p = 0; p < l->study.problem_count; p++)
        if (holds(l, &l->contests[p]))
            add_place(&at, &l->contests[p]);
    return at;
}

static bool has_few_seeds(const league *l, const contest *c)
{
    const bool compared = l->study.method_count > 1 || c->problem->entry_count > 1;
    for (size_t e = 0; compared && c->reported < ENOUGH_SEEDS && e < c->problem->entry_count; e++)
        if (!c->problem->entries[e].identical)
            return true;
    return false;
}

static bool reports_what_it_chose_on(const league *l, const contest *c)
{
    (void)l;
    for (const study_entry *entry = c->problem->entries;
         !c->tuning && entry < c->problem->entries + c->problem->entry_count; entry++)
        if (!entry->identical && c->settings[entry->method] > 1)
            return true;
    return false;
}

static bool lacks_runs(const league *l, const contest *c)
{
    for (size_t m = 0; m < l->study.method_count; m++)
        if (c->chosen[m] == NO_ENTRY)
            return true;
    return false;
}

static bool has_uneven_seeds(const league *l, const contest *c)
{
    (void)l;
    return c->uneven;
}

static bool lacks_traces(const league *l, const contest *c)
{
    return l->measure.is_cost && c->lost_traces > 0;
}

static bool beats_optimum(const league *l, const contest *c)
{
    (void)l; /* an optimum is seldom typed to more digits, or a constraint met more closely */
    return c->stated && c->lowest < c->best - 1e-6 * fabs(c->best);
}

static bool is_unsolved(const league *l, const contest *c)
{
    for (size_t i = 0; i < c->problem->entry_count * c->seed_count; i++)
        if (isfinite(c->outcomes[i].amounts[0]))
            return false;
    return !lacks_traces(l, c);
}

static tw_status warn_of_problems(const league *l, json_t *warnings)
{
    const struct {
        bool (*holds)(const league *, const contest *);
        const char *text;
    } checks[] = {
        {reports_what_it_chose_on,
         "A setting was chosen and reported on the same seed, which flatters it"},
        {lacks_runs, "Some methods have no runs, which counts as failing"},
        {has_uneven_seeds, "The optimizers ran different seeds; those that all ran are compared, "
                           "and where there are none a missing run counts as failing"},
        {lacks_traces, "Some traces cannot be read, and their runs count as failing"},
        {beats_optimum, "A run did better than the stated `optimum`, so the targets are too easy"},
        {is_unsolved, l->measure.is_cost
                          ? "No run reached any target"
                          : "No run ended at a feasible point with a value to rank by"},
    };
    const places few = where(l, has_few_seeds);
    if (few.count)
        TW_TRY(warn(l, warnings, few,
                    "Too few seeds: the ranking rests on %zu, so another may change it; set "
                    "`repeats` to %d or more",
                    few.first->reported,
                    few.first->tuning || reports_what_it_chose_on(l, few.first) ? 2 * ENOUGH_SEEDS
                                                                                : ENOUGH_SEEDS));
    for (size_t i = 0; i < TW_COUNT(checks); i++) {
        const places at = where(l, checks[i].holds);
        if (at.count)
            TW_TRY(warn(l, warnings, at, "%s", checks[i].text));
    }
    return TW_OK;
}

static tw_status warn_of_tuning(const league *l, json_t *warnings)
{
    for (const contest *c = l->contests; c < l->contests + l->study.problem_count; c++) {
        size_t most = c->problem->entries[0].method, least = most;
        for (size_t m = 0; m < l->study.method_count; m++) {
            most = c->settings[m] > c->settings[most] ? m : most;
            least = c->settings[m] && c->settings[m] < c->settings[least] ? m : least;
        }
        if (c->settings[most] != c->settings[least])
            return warn(l, warnings, (places){0},
                        "Unequal tuning: %s had %zu settings to choose from and %s had %zu",
                        l->study.methods[most], c->settings[most], l->study.methods[least],
                        c->settings[least]);
    }
    return TW_OK;
}

static const json_t *edges_of(const contest *c, size_t method)
{
    if (c->settings[method] < 2)
        return NULL;
    const json_t *runs = c->problem->entries[c->chosen[method]].runs;
    return json_object_get(json_array_get(runs, 0), "sweep_edges");
}

static tw_status warn_of_edges(const league *l, json_t *warnings, size_t method)
{
    places at = {0};
    for (size_t p = 0; p < l->study.problem_count; p++)
        if (json_array_size(edges_of(&l->contests[p], method)))
            add_place(&at, &l->contests[p]);
    if (!at.count)
        return TW_OK;
    const char *option = text_in(json_array_get(edges_of(at.first, method), 0));
    const json_t *setting = at.first->problem->entries[at.first->chosen[method]].setting;
    return warn(l, warnings, at,
                "The best %s of %s, %s, is at the edge of its sweep; a wider one may do better",
                option, l->study.methods[method],
                phrase_number(number_of(setting, option), 4).text);
}

/* Whether most of a method's runs reached some target, and then ended 100 times as far off. */
static bool loses_a_target(const contest *c, size_t method)
{
    size_t lost = 0;
    for (size_t s = 0; c->chosen[method] != NO_ENTRY && s < c->reported; s++) {
        const outcome *o = &c->outcomes[c->chosen[method] * c->seed_count + c->tuning + s];
        bool any = false;
        for (size_t t = 0; t < TARGET_COUNT; t++)
            any |= isfinite(o->amounts[t]) && o->gap > 100 * target_shares[t];
        lost += any;
    }
    return 2 * lost > c->reported;
}

static tw_status warn_of_lost_targets(const league *l, json_t *warnings, size_t method)
{
    places at = {0};
    for (size_t p = 0; l->measure.is_cost && p < l->study.problem_count; p++)
        if (loses_a_target(&l->contests[p], method))
            add_place(&at, &l->contests[p]);
    return at.count ? warn(l, warnings, at,
                           "%s is credited with a target that it passed, but ended far from",
                           at.first->problem->entries[at.first->chosen[method]].optimizer)
                    : TW_OK;
}

static tw_status warn_of_hessians(const league *l, json_t *warnings)
{
    if (l->measure.column != HISTORY_EVALUATIONS || l->study.method_count < 2)
        return TW_OK;
    size_t i;
    const json_t *run;
    json_array_foreach (l->study.runs, i, run)
        if (number_of(json_object_get(run, "evaluations"), "hessian") > 0)
            return warn(l, warnings, (places){0},
                        "A Hessian counts as one evaluation whatever its size, which favours %s",
                        text_of(run, "optimizer"));
    return TW_OK;
}

static tw_status warn_of_timing(const league *l, json_t *warnings)
{
    for (size_t i = 0; i < json_array_size(l->study.runs); i++)
        if (l->measure.column == HISTORY_SECONDS &&
            flag_of(json_array_get(l->study.runs, i), "shared"))
            return warn(
                l, warnings, (places){0},
                "The runs were timed side by side; rank by a counter, or run one at a time");
    return TW_OK;
}

tw_status league_warnings(const league *l, json_t *warnings)
{
    if (json_array_size(l->study.runs) < 2)
        return TW_OK;
    TW_TRY(warn_of_tuning(l, warnings));
    for (size_t m = 0; m < l->study.method_count; m++) {
        TW_TRY(warn_of_edges(l, warnings, m));
        TW_TRY(warn_of_lost_targets(l, warnings, m));
    }
    TW_TRY(warn_of_hessians(l, warnings));
    TW_TRY(warn_of_problems(l, warnings));
    return warn_of_timing(l, warnings);
}

/* What a reader should know before believing the ranking. Each kind of warning is given once. */
#include "ranking.h"

/* Empirical: with fewer seeds, the bootstrap's intervals are too coarse to separate methods. */
enum { ENOUGH_SEEDS = 5 };
/* Empirical: an optimum is seldom typed to more digits, or a constraint met more closely. */
static const double OPTIMUM_PRECISION = 1e-6;
/* Empirical: a run that ends this many times as far off as a target that it reached has left it. */
static const double LOST_TARGET_FACTOR = 100;

/* What can be amiss on one problem. */
enum { SAME_SEED, NO_RUNS, UNEVEN_SEEDS, NO_TRACES, BEATEN_OPTIMUM, UNSOLVED, FEW_SEEDS };

/* The problems on which something holds. */
typedef struct places {
    const comparison *first;
    size_t count;
} places;

static void add_place(places *at, const comparison *c, bool holds)
{
    if (holds && at->count++ == 0)
        at->first = c;
}

static void warn(const ranking *l, tw_record *record, places at, const char *text)
{
    text = format_text(l,
                       !at.first || l->study.problem_count == 1 ? "%s."
                       : at.count == 1                          ? "%s (on %s)."
                                                                : "%s (on %s and %zu more).",
                       text, at.first ? at.first->problem->name : "", at.count - 1);
    tw_record_add_text(record, "warnings", "%s", text);
    tw_record_say(record, "Warning: %s", on_one_line(l, text));
}

static void find_conditions(const ranking *l, const comparison *c, places *at)
{
    bool seeded = false, seeded_sweep = false, missing = false, solved = false;
    for (size_t e = 0; e < c->problem->entry_count; e++) {
        const study_entry *entry = &c->problem->entries[e];
        seeded |= !entry->identical;
        seeded_sweep |= !entry->identical && c->settings[entry->method] > 1;
    }
    for (size_t m = 0; m < l->study.method_count; m++)
        missing |= c->chosen[m] == NO_ENTRY;
    for (size_t i = 0; i < c->problem->entry_count * c->seed_count; i++)
        solved |= isfinite(c->outcomes[i].amounts[0]);
    const bool compared = l->study.method_count > 1 || c->problem->entry_count > 1;
    const bool no_traces = l->measure.is_cost && c->lost_traces > 0;
    add_place(&at[SAME_SEED], c, seeded_sweep && !c->tuning);
    add_place(&at[NO_RUNS], c, missing);
    add_place(&at[UNEVEN_SEEDS], c, c->uneven);
    add_place(&at[NO_TRACES], c, no_traces);
    add_place(&at[BEATEN_OPTIMUM], c,
              c->stated && c->lowest < c->best - OPTIMUM_PRECISION * fabs(c->best));
    add_place(&at[UNSOLVED], c, !solved && !no_traces);
    add_place(&at[FEW_SEEDS], c, compared && seeded && c->reported < ENOUGH_SEEDS);
}

static void warn_of_problems(const ranking *l, tw_record *record)
{
    const char *const texts[] = {
        [SAME_SEED] = "A setting was chosen and reported on the same seed, which favours it",
        [NO_RUNS] = "Some methods have no runs, which counts as failing",
        [UNEVEN_SEEDS] = ("The optimizers ran different seeds; those that all ran are compared, "
                          "and where there are none a missing run counts as failing"),
        [NO_TRACES] = "Some traces cannot be read, and their runs count as failing",
        [BEATEN_OPTIMUM] =
            "A run did better than the stated `optimum`, so the targets are too easy",
        [UNSOLVED] = l->measure.is_cost
                         ? "No run reached any target"
                         : "No run ended at a feasible point with a value to rank by"};
    places at[FEW_SEEDS + 1] = {0};
    for (size_t p = 0; p < l->study.problem_count; p++)
        find_conditions(l, &l->comparisons[p], at);
    const comparison *few = at[FEW_SEEDS].first;
    if (few)
        warn(l, record, at[FEW_SEEDS],
             format_text(l,
                         "Too few seeds: the ranking rests on %zu, so another may change it; set "
                         "`repeats` to %d or more",
                         few->reported,
                         ENOUGH_SEEDS * (few->tuning || few == at[SAME_SEED].first ? 2 : 1)));
    for (size_t i = 0; i < TW_COUNT(texts); i++)
        if (at[i].count)
            warn(l, record, at[i], texts[i]);
}

/* This and the next give a warning, or NULL. */
static const char *unequal_tuning(const ranking *l)
{
    for (const comparison *c = l->comparisons; c < l->comparisons + l->study.problem_count; c++) {
        size_t most = c->problem->entries[0].method, least = most;
        for (size_t m = 0; m < l->study.method_count; m++) {
            most = c->settings[m] > c->settings[most] ? m : most;
            least = c->settings[m] && c->settings[m] < c->settings[least] ? m : least;
        }
        if (c->settings[most] != c->settings[least])
            return format_text(l,
                               "Unequal tuning: %s had %zu settings to choose from and %s had %zu",
                               l->study.methods[most], c->settings[most], l->study.methods[least],
                               c->settings[least]);
    }
    return NULL;
}

static const char *unfair_measure(const ranking *l)
{
    tw_each_item (run, l->study.runs) {
        if (l->measure.column == HISTORY_EVALUATIONS && l->study.method_count > 1 &&
            tw_number_of(json_object_get(run, "evaluations"), "hessian") > 0)
            return format_text(
                l, "A Hessian counts as one evaluation whatever its size, which favours %s",
                tw_text_of(run, "optimizer"));
        if (l->measure.column == HISTORY_SECONDS && tw_flag_of(run, "shared"))
            return "The runs were timed side by side; rank by a counter, or run one at a time";
    }
    return NULL;
}

/* An option whose best value is the first or the last of its sweep, or "". */
static const char *option_at_edge(const comparison *c, size_t method)
{
    const json_t *run = json_array_get(c->problem->entries[c->chosen[method]].runs, 0);
    return tw_text_in(json_array_get(json_object_get(run, "sweep_edges"), 0));
}

/* Whether most of a method's runs reached some target, and then left it. */
static bool loses_a_target(const comparison *c, size_t method)
{
    size_t lost = 0;
    for (size_t s = 0; s < c->reported; s++) {
        const outcome *o = comparison_outcome(c, method, s);
        bool any = false;
        for (size_t t = 0; t < TARGET_COUNT; t++)
            any |= isfinite(o->amounts[t]) && o->gap > LOST_TARGET_FACTOR * target_shares[t];
        lost += any;
    }
    return 2 * lost > c->reported;
}

static void warn_of_method(const ranking *l, tw_record *record, size_t method)
{
    places edge = {0}, lost = {0};
    for (const comparison *c = l->comparisons; c < l->comparisons + l->study.problem_count; c++) {
        add_place(&edge, c, c->settings[method] > 1 && *option_at_edge(c, method));
        add_place(&lost, c, l->measure.is_cost && loses_a_target(c, method));
    }
    if (edge.first) {
        const char *option = option_at_edge(edge.first, method);
        const json_t *setting = edge.first->problem->entries[edge.first->chosen[method]].setting;
        warn(l, record, edge,
             format_text(
                 l, "The best %s of %s, %s, is at the edge of its sweep; a wider one may do better",
                 option, l->study.methods[method],
                 format_number(tw_number_of(setting, option), 4).text));
    }
    if (lost.first)
        warn(l, record, lost,
             format_text(l, "%s is credited with a target that it passed, but ended far from",
                         lost.first->problem->entries[lost.first->chosen[method]].optimizer));
}

void ranking_warnings(const ranking *l, tw_record *record)
{
    const char *tuning = unequal_tuning(l), *unfair = unfair_measure(l);
    if (tuning)
        warn(l, record, (places){0}, tuning);
    for (size_t m = 0; m < l->study.method_count; m++)
        warn_of_method(l, record, m);
    if (unfair)
        warn(l, record, (places){0}, unfair);
    warn_of_problems(l, record);
}

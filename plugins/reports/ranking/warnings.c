/* What a reader should know before believing the ranking. Each kind of warning is given once. */
#include "ranking.h"

/* Empirical: below this many seeds, the bootstrap's intervals are too coarse to separate methods.
 */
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

TW_PRINTF(4, 5)
static tw_status warn(const ranking *l, tw_record *record, places at, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = l->scope->host->format(l->scope, format, arguments);
    va_end(arguments);
    if (text)
        text = tw_format(l->scope,
                         !at.first || l->study.problem_count == 1 ? "%s."
                         : at.count == 1                          ? "%s (on %s)."
                                                                  : "%s (on %s and %zu more).",
                         text, at.first ? at.first->problem->name : "", at.count - 1);
    const char *line = on_one_line(l->scope, text);
    if (!line)
        return TW_NO_MEMORY;
    tw_record_add_text(record, "warnings", "%s", text);
    tw_record_say(record, "Warning: %s", line);
    return TW_OK;
}

/* `which` is a condition or a method, and is passed on to `holds`. */
static places where(const ranking *l, bool (*holds)(const ranking *, const comparison *, size_t),
                    size_t which)
{
    places at = {0};
    for (const comparison *c = l->comparisons; c < l->comparisons + l->study.problem_count; c++)
        if (holds(l, c, which) && at.count++ == 0)
            at.first = c;
    return at;
}

static bool has_condition(const ranking *l, const comparison *c, size_t condition)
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
    const bool holds[] = {[SAME_SEED] = seeded_sweep && !c->tuning,
                          [NO_RUNS] = missing,
                          [UNEVEN_SEEDS] = c->uneven,
                          [NO_TRACES] = no_traces,
                          [BEATEN_OPTIMUM] =
                              c->stated && c->lowest < c->best - OPTIMUM_PRECISION * fabs(c->best),
                          [UNSOLVED] = !solved && !no_traces,
                          [FEW_SEEDS] = compared && seeded && c->reported < ENOUGH_SEEDS};
    return holds[condition];
}

static tw_status warn_of_problems(const ranking *l, tw_record *record)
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
    const places few = where(l, has_condition, FEW_SEEDS);
    if (few.count)
        TW_TRY(warn(l, record, few,
                    "Too few seeds: the ranking rests on %zu, so another may change it; set "
                    "`repeats` to %d or more",
                    few.first->reported,
                    ENOUGH_SEEDS *
                        (few.first->tuning || has_condition(l, few.first, SAME_SEED) ? 2 : 1)));
    for (size_t i = 0; i < TW_COUNT(texts); i++) {
        const places at = where(l, has_condition, i);
        if (at.count)
            TW_TRY(warn(l, record, at, "%s", texts[i]));
    }
    return TW_OK;
}

static tw_status warn_of_tuning(const ranking *l, tw_record *record)
{
    for (const comparison *c = l->comparisons; c < l->comparisons + l->study.problem_count; c++) {
        size_t most = c->problem->entries[0].method, least = most;
        for (size_t m = 0; m < l->study.method_count; m++) {
            most = c->settings[m] > c->settings[most] ? m : most;
            least = c->settings[m] && c->settings[m] < c->settings[least] ? m : least;
        }
        if (c->settings[most] != c->settings[least])
            return warn(l, record, (places){0},
                        "Unequal tuning: %s had %zu settings to choose from and %s had %zu",
                        l->study.methods[most], c->settings[most], l->study.methods[least],
                        c->settings[least]);
    }
    return TW_OK;
}

/* An option whose best value is the first or the last of its sweep, or "". */
static const char *option_at_edge(const comparison *c, size_t method)
{
    const json_t *run = json_array_get(c->problem->entries[c->chosen[method]].runs, 0);
    return tw_text_in(json_array_get(json_object_get(run, "sweep_edges"), 0));
}

static bool is_at_edge(const ranking *l, const comparison *c, size_t method)
{
    (void)l;
    return c->settings[method] > 1 && *option_at_edge(c, method);
}

/* Whether most of a method's runs reached some target, and then left it. */
static bool loses_a_target(const ranking *l, const comparison *c, size_t method)
{
    size_t lost = 0;
    for (size_t s = 0; l->measure.is_cost && c->chosen[method] != NO_ENTRY && s < c->reported;
         s++) {
        const outcome *o = &c->outcomes[c->chosen[method] * c->seed_count + c->tuning + s];
        bool any = false;
        for (size_t t = 0; t < TARGET_COUNT; t++)
            any |= isfinite(o->amounts[t]) && o->gap > LOST_TARGET_FACTOR * target_shares[t];
        lost += any;
    }
    return 2 * lost > c->reported;
}

static tw_status warn_of_method(const ranking *l, tw_record *record, size_t method)
{
    places at = where(l, is_at_edge, method);
    if (at.count) {
        const char *option = option_at_edge(at.first, method);
        const json_t *setting = at.first->problem->entries[at.first->chosen[method]].setting;
        TW_TRY(warn(l, record, at,
                    "The best %s of %s, %s, is at the edge of its sweep; a wider one may do better",
                    option, l->study.methods[method],
                    format_number(tw_number_of(setting, option), 4).text));
    }
    at = where(l, loses_a_target, method);
    return at.count ? warn(l, record, at,
                           "%s is credited with a target that it passed, but ended far from",
                           at.first->problem->entries[at.first->chosen[method]].optimizer)
                    : TW_OK;
}

static tw_status warn_of_measure(const ranking *l, tw_record *record)
{
    tw_each_item (run, l->study.runs) {
        if (l->measure.column == HISTORY_EVALUATIONS && l->study.method_count > 1 &&
            tw_number_of(json_object_get(run, "evaluations"), "hessian") > 0)
            return warn(l, record, (places){0},
                        "A Hessian counts as one evaluation whatever its size, which favours %s",
                        tw_text_of(run, "optimizer"));
        if (l->measure.column == HISTORY_SECONDS && tw_flag_of(run, "shared"))
            return warn(
                l, record, (places){0},
                "The runs were timed side by side; rank by a counter, or run one at a time");
    }
    return TW_OK;
}

tw_status ranking_warnings(const ranking *l, tw_record *record)
{
    if (json_array_size(l->study.runs) < 2)
        return TW_OK;
    TW_TRY(warn_of_tuning(l, record));
    for (size_t m = 0; m < l->study.method_count; m++)
        TW_TRY(warn_of_method(l, record, m));
    TW_TRY(warn_of_measure(l, record));
    return warn_of_problems(l, record);
}

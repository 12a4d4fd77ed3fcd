/* From a problem's runs to its f*, its seeds, and each run's cost for each target. */
#include "ranking.h"

#include <fnmatch.h>

static const char MORE_IS_BETTER[] = "?(*_)@(accuracy|auc|f1|precision|r2|recall|score)";

/* The seeds that every seeded entry ran, so that all comparisons are paired; failing that, all. */
static tw_status find_seeds(const ranking *l, comparison *c)
{
    double *all = l->work;
    size_t count = 0, seeded = 0;
    for (size_t e = 0; e < c->problem->entry_count; e++) {
        const study_entry *entry = &c->problem->entries[e];
        seeded += !entry->identical;
        for (size_t r = 0; !entry->identical && r < json_array_size(entry->runs); r++)
            all[count++] = tw_number_of(json_array_get(entry->runs, r), "seed");
    }
    qsort(all, count, sizeof *all, ascending_doubles);
    c->seeds = tw_doubles(l->scope, count + 1);
    TW_TRY(tw_allocated(l->scope));
    for (size_t needed = seeded; count && !c->seed_count; needed = 1)
        for (size_t i = 0, end = 0; i < count; i = end) {
            while (end < count && all[end] == all[i])
                end++;
            c->uneven |= end - i < seeded;
            if (end - i >= needed)
                c->seeds[c->seed_count++] = all[i];
        }
    if (!count)
        c->seeds[c->seed_count++] =
            tw_number_of(json_array_get(c->problem->entries[0].runs, 0), "seed");
    return TW_OK;
}

/* Infinity unless the run ended at a feasible point. Its trace's last row is that point. */
static double final_objective(const comparison *c, const json_t *run, const history *h)
{
    const double f = c->problem->sign * tw_number_of(run, "objective");
    const bool feasible = run_ended(run, "converged") || !(tw_number_of(run, "violation") > 0) ||
                          (h && h->rows && history_at(h, h->rows - 1, HISTORY_FEASIBLE) == 1);
    return isfinite(f) && feasible ? f : INFINITY;
}

/* A point that is feasible only to the tolerance can be below the optimum, by up to this much for
 * each unit of its violation. Left in f*, that would put the targets beyond an exact method. */
static double multiplier_norm(const json_t *run)
{
    double norm = 0;
    tw_each_item (multiplier, json_object_get(run, "multipliers"))
        norm += fabs(json_number_value(multiplier));
    return norm;
}

/* f0 - f*, which an infeasible start can make negative or zero. */
static double initial_gap(const comparison *c, const history *h)
{
    const double gap = fabs(c->problem->sign * history_at(h, 0, HISTORY_OBJECTIVE) - c->best);
    return gap == 0 && history_at(h, 0, HISTORY_FEASIBLE) != 1 ? fmax(fabs(c->best), 1) : gap;
}

static void find_costs(const ranking *l, comparison *c, const json_t *run, const history *h,
                       outcome *o)
{
    /* If no run improved on the start, staying there is a success only at a solution. */
    const double gap = initial_gap(c, h);
    const bool counts = isfinite(gap) && (gap > 0 || c->stated || run_ended(run, "converged"));
    size_t next = counts && l->measure.is_cost ? 0 : TARGET_COUNT;
    const double norm = multiplier_norm(run);
    double least = INFINITY;
    for (size_t row = 0; row < h->rows; row++) {
        const double f = c->problem->sign * history_at(h, row, HISTORY_OBJECTIVE);
        if (!(f < least) || isinf(f) || history_at(h, row, HISTORY_FEASIBLE) != 1)
            continue;
        least =
            norm > 0 ? fmin(least, f + norm * fmax(history_at(h, row, HISTORY_VIOLATION), 0)) : f;
        for (; next < TARGET_COUNT && f <= c->best + target_shares[next] * gap; next++)
            o->amounts[next] = fmax(history_at(h, row, l->measure.column), 0);
    }
    /* A thousandth of the tightest target cannot move it, and counts as rounding. */
    if (!(least > c->best - 1e-3 * target_shares[TARGET_COUNT - 1] * gap))
        c->lowest = fmin(c->lowest, least);
}

static tw_status read_outcome(const ranking *l, comparison *c, const json_t *run, history *h,
                              outcome *o)
{
    TW_TRY(history_read(h, &l->study, run));
    *o = failure;
    const double f = final_objective(c, run, h);
    if (h->rows) {
        find_costs(l, c, run, h, o);
        o->gap = f == c->best ? 0 : fmin((f - c->best) / initial_gap(c, h), INFINITY);
    } else if (*tw_text_of(run, "trace") && isfinite(f)) {
        c->lost_traces++;
    }
    if (l->measure.is_cost || !isfinite(f))
        return TW_OK;
    const json_t *values =
        strcmp(l->measure.name, "objective") == 0 ? run : json_object_get(run, "metrics");
    o->amounts[0] = fmin(c->value_sign * tw_number_of(values, l->measure.name), INFINITY);
    return TW_OK;
}

/* Identical repeats count once. Their times differ, so the median is used. */
static tw_status read_identical(const ranking *l, comparison *c, const study_entry *entry,
                                history *h, outcome *row)
{
    enum { ENOUGH = 9 }; /* empirical: more traces take longer to read, and barely move it */
    const size_t count =
        l->measure.column == HISTORY_SECONDS ? tw_smaller(json_array_size(entry->runs), ENOUGH) : 1;
    double amounts[TARGET_COUNT][ENOUGH];
    for (size_t r = 0; r < count; r++) {
        TW_TRY(read_outcome(l, c, json_array_get(entry->runs, r), h, row));
        for (size_t t = 0; t < TARGET_COUNT; t++)
            amounts[t][r] = row->amounts[t];
    }
    for (size_t t = 0; t < TARGET_COUNT; t++)
        row->amounts[t] = median_of(amounts[t], count);
    for (size_t s = 1; s < c->seed_count; s++)
        row[s] = row[0];
    return TW_OK;
}

static tw_status read_entries(const ranking *l, comparison *c, history *h)
{
    c->lowest = c->best;
    c->lost_traces = 0;
    for (size_t e = 0; e < c->problem->entry_count; e++) {
        const study_entry *entry = &c->problem->entries[e];
        outcome *row = c->outcomes + e * c->seed_count;
        if (entry->identical) {
            TW_TRY(read_identical(l, c, entry, h, row));
            continue;
        }
        for (size_t s = 0; s < c->seed_count; s++)
            row[s] = failure;
        tw_each_item (run, entry->runs) {
            const double seed = tw_number_of(run, "seed");
            const double *at =
                bsearch(&seed, c->seeds, c->seed_count, sizeof seed, ascending_doubles);
            if (at)
                TW_TRY(read_outcome(l, c, run, h, &row[at - c->seeds]));
        }
    }
    return TW_OK;
}

static double best_final(const comparison *c)
{
    double best = INFINITY;
    for (size_t e = 0; e < c->problem->entry_count; e++)
        tw_each_item (run, c->problem->entries[e].runs) {
            const double correction =
                multiplier_norm(run) * fmax(tw_number_of(run, "violation"), 0);
            best = fmin(best, final_objective(c, run, NULL) + correction);
        }
    return best;
}

tw_status comparison_read(const ranking *l, comparison *c, history *h)
{
    TW_TRY(find_seeds(l, c));
    c->outcomes = TW_NEW(l->scope, outcome, c->problem->entry_count * c->seed_count);
    TW_TRY(tw_allocated(l->scope));
    if (strcmp(l->measure.name, "objective") == 0)
        c->value_sign = c->problem->sign;
    else
        c->value_sign = fnmatch(MORE_IS_BETTER, l->measure.name, FNM_EXTMATCH) == 0 ? -1 : 1;

    c->best = c->problem->sign * tw_number_of(c->problem->facts, "optimum");
    c->stated = isfinite(c->best);
    if (!c->stated)
        c->best = best_final(c);
    TW_TRY(read_entries(l, c, h));
    if (c->stated || c->lowest == c->best)
        return TW_OK;
    c->best = c->lowest; /* a run passed a better point than any ended at: read them again */
    return read_entries(l, c, h);
}

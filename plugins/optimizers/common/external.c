#include "common/external.h"

tw_status borrowed_init(borrowed *b, tw_run *run)
{
    *b = (borrowed){.run = run, .latest = tw_point_new(run), .best = tw_point_new(run)};
    return tw_allocated(run->scope);
}

static void follow_largest(borrowed *b, const tw_point *p)
{
    b->largest = fmax(b->largest, fmax(fabs(p->f), tw_largest(b->run->m, p->c)));
}

void borrowed_begin(borrowed *b, const tw_point *at)
{
    follow_largest(b, at);
    tw_point_copy(b->run, b->latest, at);
    tw_point_copy(b->run, b->best, at);
    b->latest->has_multipliers = false;
}

bool borrowed_check(borrowed *b, tw_status status)
{
    if (status != TW_UNDEFINED && b->status == TW_OK)
        b->status = status;
    return status == TW_OK;
}

bool borrowed_evaluate(borrowed *b, const double *x, bool gradient)
{
    tw_run *run = b->run;
    tw_point *p = b->latest;
    if (b->status != TW_OK || !tw_finite(run->n, x))
        return false;
    const bool there = memcmp(p->x, x, run->n * sizeof *x) == 0;
    if (there && b->verdict == TW_OK && (gradient ? p->has_gradient : p->has_value))
        return true;
    tw_copy(run->n, x, p->x);
    tw_clamp(run, p->x);
    b->verdict = gradient ? tw_evaluate(run, p) : tw_value(run, p);
    if (b->verdict == TW_OK)
        follow_largest(b, p);
    return borrowed_check(b, b->verdict);
}

static double infeasibility(const tw_run *run, const tw_point *p)
{
    const tw_constraints *set = run->problem->constraints;
    double worst = BORROWED_FEASIBLE;
    for (size_t i = 0; i < run->m; i++)
        worst = fmax(worst, fmax(set->lower[i] - p->c[i], p->c[i] - set->upper[i]));
    return worst;
}

bool borrowed_keep(borrowed *b)
{
    if (b->status != TW_OK || b->verdict != TW_OK)
        return false;
    const double now = infeasibility(b->run, b->latest), before = infeasibility(b->run, b->best);
    const bool better = now < before || (now == before && b->latest->f < b->best->f);
    if (better)
        tw_point_copy(b->run, b->best, b->latest);
    return better;
}

void borrowed_advance(borrowed *b)
{
    if (borrowed_keep(b))
        borrowed_check(b, tw_advance(b->run, b->best));
}

tw_status borrowed_conclude(borrowed *b, const double *answer, const tw_outcome *outcome,
                            tw_point *next)
{
    const bool answered = answer && borrowed_evaluate(b, answer, false);
    TW_TRY(b->status);
    tw_point_copy(b->run, next, answered ? b->latest : b->best);
    return tw_conclude(b->run, outcome);
}

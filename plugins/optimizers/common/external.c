#include "common/external.h"

tw_status external_init(external *e, tw_run *run)
{
    *e = (external){.run = run, .latest = tw_point_new(run), .best = tw_point_new(run)};
    return tw_allocated(run->scope);
}

static void follow_largest(external *e, const tw_point *p)
{
    e->largest = fmax(e->largest, fmax(fabs(p->f), tw_largest(e->run->m, p->c)));
}

void external_begin(external *e, const tw_point *at)
{
    follow_largest(e, at);
    tw_point_copy(e->run, e->latest, at);
    tw_point_copy(e->run, e->best, at);
    e->latest->has_multipliers = false;
}

bool external_check(external *e, tw_status status)
{
    if (status != TW_UNDEFINED && e->status == TW_OK)
        e->status = status;
    return status == TW_OK;
}

bool external_evaluate(external *e, const double *x, bool gradient)
{
    tw_run *run = e->run;
    tw_point *p = e->latest;
    if (e->status != TW_OK || !tw_finite(run->n, x))
        return false;
    const bool there = memcmp(p->x, x, run->n * sizeof *x) == 0;
    if (there && e->evaluated == TW_OK && (gradient ? p->has_gradient : p->has_value))
        return true;
    tw_copy(run->n, x, p->x);
    tw_clamp(run, p->x);
    e->evaluated = gradient ? tw_evaluate(run, p) : tw_value(run, p);
    if (e->evaluated == TW_OK)
        follow_largest(e, p);
    return external_check(e, e->evaluated);
}

bool external_keep(external *e)
{
    if (e->status != TW_OK || e->evaluated != TW_OK)
        return false;
    const double now = fmax(largest_violation(e->run, e->latest), EXTERNAL_FEASIBLE);
    const double before = fmax(largest_violation(e->run, e->best), EXTERNAL_FEASIBLE);
    const bool better = now < before || (now == before && e->latest->f < e->best->f);
    if (better)
        tw_point_copy(e->run, e->best, e->latest);
    return better;
}

tw_status external_conclude(external *e, const double *answer, const tw_outcome *outcome,
                            tw_point *next)
{
    const bool answered = answer && external_evaluate(e, answer, false);
    TW_TRY(e->status);
    tw_point_copy(e->run, next, answered ? e->latest : e->best);
    return tw_conclude(e->run, outcome);
}

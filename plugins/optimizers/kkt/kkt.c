/* The plugin, and the order of its phases. kkt.h states the method. */
#include "kkt.h"

#include <talweg/plugin.h>

static const tw_option options[] = {
    TW_OPTION(kkt, barrier, TW_CHOICE, adaptive, "adaptive|monotone",
              "How the barrier parameter falls: by a probe at each step for as long as that makes "
              "progress, or only once each barrier problem is nearly solved."),
    {0},
};

static size_t list_bounds(const program *p, bound *bounds)
{
    size_t count = 0;
    for (size_t j = 0; j < p->n + p->m; j++)
        for (int side = 1; side >= -1 && !program_fixed(p, j); side -= 2) {
            const bound b = {.index = (uint32_t)j, .side = (int8_t)side};
            if (isinf(bound_value(p, &b)))
                continue;
            if (bounds)
                bounds[count] = b;
            count++;
        }
    return count;
}

static tw_status init(void *state, tw_run *run)
{
    kkt *k = state;
    tw_scope *scope = run->scope;
    const size_t n = run->n, m = run->m;
    TW_TRY(program_open(&k->p, run));
    TW_TRY(kkt_open_system(k));
    k->bound_count = list_bounds(&k->p, NULL);
    k->bounds = TW_NEW(scope, bound, k->bound_count);
    k->products = tw_doubles(scope, k->bound_count);
    k->here = (iterate){tw_point_new(run), tw_doubles(scope, m)};
    k->trial = (iterate){tw_point_new(run), tw_doubles(scope, m)};
    k->step = (direction){tw_doubles(scope, n + m), tw_doubles(scope, m)};
    k->corrected = (direction){tw_doubles(scope, n + m), tw_doubles(scope, m)};
    k->gradient = tw_doubles(scope, n + m);
    k->residual = tw_doubles(scope, m);
    k->correction = tw_doubles(scope, m);
    TW_TRY(tw_allocated(scope));
    if (!k->here.point || !k->trial.point)
        return TW_NO_MEMORY;
    list_bounds(&k->p, k->bounds);
    k->phase = k->barrier == BARRIER_ADAPTIVE ? ADAPTING : MONOTONE;
    k->finish_below = 1e-5;
    k->retreat = 1e-3;
    return TW_OK;
}

/* What was measured in the old units is forgotten. */
static void adopt_units(kkt *k)
{
    k->system.unit = k->p.f_unit;
    filter_reset(&k->filter, kkt_standing(k, NULL, 0).theta);
    tw_fill(TW_COUNT(k->recent), INFINITY, k->recent);
    kkt_find_errors(k);
}

static bool feasible(const kkt *k)
{
    return k->errors.primal <= 100 * program_violation_noise(&k->p, k->here.point);
}

static tw_status barrier_step(kkt *k, bool *infeasible)
{
    if (k->phase != RESTORING) {
        const bool jammed = k->jammed >= 5 && !feasible(k);
        const tw_status status = k->idle >= 6 || jammed ? TW_STALLED : kkt_move(k);
        if (status != TW_STALLED || feasible(k))
            return status;
        if (++k->restorations > 50)
            return TW_STALLED;
        TW_TRY(kkt_begin_restoration(k));
    }
    return kkt_restore(k, infeasible);
}

static double largest_error(const kkt *k)
{
    return greater(greater(k->errors.dual, k->errors.primal), k->errors.complementarity);
}

/* TW_DONE where the finish can gain no more, and TW_STALLED where the barrier must go on. */
static tw_status try_finish(kkt *k, const tw_point *at, tw_point *next)
{
    bool exhausted = false;
    const tw_status status = kkt_finish(k, at, next, &exhausted);
    if (status != TW_STALLED && status != TW_UNDEFINED)
        return status;
    if (exhausted)
        return TW_DONE;
    k->finishing = false;
    k->finish_below = 1e-2 * largest_error(k);
    TW_TRY(kkt_differentiate(k, k->here.point));
    return TW_STALLED;
}

/* Rounding can stop the search while Newton's steps still converge, and multipliers can grow wild
 * where the constraints are degenerate. So a stall gets a few more chances. */
static tw_status recover(kkt *k)
{
    if (k->phase == RESTORING || ++k->stalls > 3)
        return TW_STALLED;
    k->finish_below = INFINITY;
    if (k->stalls == 1)
        return TW_OK;
    kkt_set_mu(k, k->mu * 1e-4);
    k->filter.count = 0;
    return kkt_resume(k);
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    kkt *k = state;
    if (run->steps == 0) {
        TW_TRY(kkt_start(k, at));
        adopt_units(k);
    } else if (!k->finishing && k->phase != RESTORING && largest_error(k) < k->finish_below) {
        kkt_begin_finish(k);
    }
    if (k->finishing) {
        const tw_status status = try_finish(k, at, next);
        if (status != TW_STALLED)
            return status == TW_DONE ? TW_STALLED : status;
    }

    bool infeasible = false;
    const tw_status status = barrier_step(k, &infeasible);
    TW_TRY(status == TW_STALLED ? recover(k) : status);
    if (k->phase != RESTORING && program_remeasure(&k->p, k->here.point, false))
        adopt_units(k);
    else
        kkt_find_errors(k);
    kkt_publish(k, next);
    next->has_multipliers |= infeasible;
    return infeasible ? program_conclude_infeasible(&k->p) : TW_OK;
}

TW_OPTIMIZER(kkt,
             .doc = "A primal-dual interior-point method with exact second derivatives and sparse "
                    "factors, for any bounds and constraints. Waechter and Biegler, 2006.",
             .needs = TW_ALL_ROWS /* the gradient need not exist at the start */,
             .honours = TW_CONSTRAINTS, .options = options, .init = init, .step = step);

#include "run/monitor.h"

enum { LARGE = 10000 }; /* variables */

/* All but `unchanged` are shared by the runs that share a verdict. */
struct monitor {
    monitor *shared;
    double next_row, next_metrics; /* iterations */
    double first_error;
    double next_error, next_test; /* the full test runs at either */
    double distance;              /* at the last test that was good enough, or infinity */
    double next_epoch;
    double called; /* the iteration of the latest callback */
    size_t unchanged;
};

monitor *monitor_new(run *r)
{
    monitor *w = TW_NEW(r->scope, monitor, 1);
    if (!w)
        return NULL;
    *w = (monitor){.shared = r->outer ? r->outer->monitor->shared : w, .first_error = NAN};
    w->shared->distance = INFINITY;
    w->shared->next_error = 1e-7 * w->shared->first_error;
    w->shared->next_test = 0;
    return w;
}

static const run *chain_top(const run *r)
{
    while (r->outer)
        r = r->outer;
    return r;
}

static bool is_traced(const run *r)
{
    return r->session->trace && !chain_top(r)->parent;
}

void monitor_record(run *r, const tw_point *point, const tw_kkt *measured, bool metrics)
{
    if (!is_traced(r))
        return;
    const session *s = r->session;
    const tw_problem *p = &r->task->problem;
    trace_row row = {.iteration = chain_top(r)->iterations,
                     .seconds = fmax(0, run_seconds(r)),
                     .passes = s->passes,
                     .objective = p->maximize ? -point->f : point->f,
                     .gradient_norm = measured->stationarity,
                     .violation = measured->violation,
                     .feasible = measured->feasible,
                     .x = {point->x[0], p->n == 2 ? point->x[1] : NAN}};
    tw_copy(TW_COUNTER_COUNT, s->counts, row.counts);
    if (!metrics || !p->metric_count || p->metrics(p->self, point->x, row.metrics) != TW_OK)
        tw_fill(TW_MAX_METRICS, NAN, row.metrics);
    *trace_row_for(s->trace, row.iteration) = row;
}

static double error_of(const tw_kkt *measured)
{
    return measured->stationarity + measured->violation + measured->sign +
           measured->complementarity;
}

bool monitor_is_near_stationary(const run *r, const tw_kkt *measured)
{
    const double first = r->monitor->shared->first_error;
    return r->public.n <= 100 || !(error_of(measured) > 1e-4 * first);
}

static void check_goals(run *r, const tw_point *point, const tw_kkt *measured)
{
    const bool maximize = r->task->problem.maximize;
    for (run *each = r; each && measured->feasible; each = each->outer) {
        const limits *l = &each->limits;
        if (fmax(measured->sign, measured->complementarity) <= l->gradient &&
            measured->stationarity <= l->gradient)
            run_end(each, BY_GRADIENT_GOAL, "The gradient is %.2g, within the goal of %g",
                    measured->stationarity, l->gradient);
        if (point->f <= (maximize ? -l->objective : l->objective))
            run_end(each, BY_OBJECTIVE_GOAL, "The objective is %.7g, which meets the goal of %.7g",
                    maximize ? -point->f : point->f, l->objective);
    }
}

static void check_limits(run *r)
{
    double done = 0;
    for (run *each = r; each; each = each->outer) {
        const limits *l = &each->limits;
        const char *whose = each->default_limit ? "default " : "";
        if (each->iterations >= l->iterations)
            run_end(each, BY_LIMIT, "It reached the limit of %.15g iterations", l->iterations);
        if (each->epochs >= l->epochs * (1 - 1e-9) && (each == r || !each->default_limit))
            run_end(each, BY_LIMIT, "It reached the %slimit of %.15g epochs", whose, l->epochs);
        const double shares[] = {each->iterations / l->iterations, each->epochs / l->epochs};
        for (size_t k = 0; k < TW_COUNT(shares); k++)
            done = shares[k] > done ? shares[k] : done;
    }
    if ((double)r->public.steps >= r->own_steps)
        run_end(r, BY_LIMIT, "It reached the default limit of %.15g iterations", r->own_steps);
    if (is_traced(r)) {
        const run *top = chain_top(r);
        if (!isnan(top->limits.seconds))
            done = fmax(done, run_seconds(r) / top->limits.seconds);
        if (!isnan(top->limits.evaluations))
            done = fmax(done, run_evaluations(r) / top->limits.evaluations);
        r->session->trace->done = done;
    }
}

/* The run ends at a polished point, or at a good enough one that has stopped getting better. */
static tw_status test_candidate(run *r, const tw_point *point, const tw_point *before, double error)
{
    monitor *w = r->monitor->shared;
    const double iteration = chain_top(r)->iterations;
    const bool due = iteration >= w->next_test && r->public.steps &&
                     (!before || r->verdict->is_short_step(r->verdict_state, before->x, point->x));
    if (!(error <= w->next_error) && !due)
        return TW_OK;
    /* On a large problem the test costs tens of products, and after a long step it seldom passes.
     */
    if (r->public.n > LARGE && error > 0 && before &&
        !r->verdict->is_short_step(r->verdict_state, before->x, point->x))
        return TW_OK;
    tw_finding v;
    TW_TRY(run_test(r, point, false, &v));
    const bool good = v.minimum;
    if (good && (v.final || (due && v.distance > w->distance / 2)))
        return run_end(r, BY_VERDICT, "%s", v.reason);
    w->distance = good ? v.distance : INFINITY;
    w->next_error = error > 0 ? error * fmin(0.5, fmax(1e-3, 1e-10 / v.distance)) : -1;
    w->next_test = iteration + fmax(2, iteration / 4);
    return TW_OK;
}

/* A minibatch run is looked at on all rows: after 1/8, 1/4 and 1/2 of an epoch, then after each.
 * Where that is dear, only after each. */
static bool epoch_is_due(run *r)
{
    monitor *w = r->monitor;
    const double epochs = r->epochs + 1e-9;
    if (epochs < w->next_epoch)
        return false;
    const tw_problem *p = &r->task->problem;
    const double first = (double)p->n * (double)p->rows > 1e9 ? 1 : 0.125;
    w->next_epoch = epochs < 1 ? fmin(1, fmax(first, 2 * w->next_epoch)) : floor(1.01 * epochs) + 1;
    return true;
}

static tw_status examine(run *r, const tw_point *before, bool row_due)
{
    monitor *w = r->monitor->shared;
    tw_point *point = r->batches ? r->whole : r->at;
    if (r->batches) {
        tw_copy(r->public.n, r->at->x, point->x);
        TW_TRY(run_has_gradient_goal(r) ? tw_evaluate(&r->public, point)
                                        : tw_value(&r->public, point));
    } else if (!point->has_gradient && (row_due || run_has_gradient_goal(r))) {
        TW_TRY(tw_evaluate(&r->public, point));
    }
    tw_kkt measured;
    r->verdict->follow(r->verdict_state, point);
    TW_TRY(r->verdict->measure(r->verdict_state, point, &measured));
    if (row_due) {
        const double iteration = chain_top(r)->iterations;
        const bool metrics = r->batches || iteration >= w->next_metrics;
        monitor_record(r, point, &measured, metrics);
        w->next_row = iteration < 100 ? iteration + 1 : 1.03 * iteration;
        w->next_metrics = metrics ? 1.25 * iteration : w->next_metrics;
    }
    const double error = error_of(&measured);
    if (isnan(w->first_error)) {
        w->first_error = error;
        w->next_error = 1e-7 * error;
    }
    if (chain_top(r)->limits.iterations == 0)
        return TW_OK;
    check_goals(r, point, &measured);
    if (r->batches || isnan(error))
        return TW_OK;
    const char *ray = r->verdict->unbounded(r->verdict_state, point, false);
    if (ray)
        return run_end(r, BY_UNBOUNDED, "%s", ray);
    return run_has_gradient_goal(r) || r->optimizer.library->plugin.optimizer.global
               ? TW_OK
               : test_candidate(r, point, before, error);
}

tw_status monitor_iterate(run *r, const tw_point *before)
{
    monitor *w = r->monitor;
    const bool row_due =
        r->batches ? epoch_is_due(r) : chain_top(r)->iterations >= w->shared->next_row;
    /* Without the optimizer's multipliers, a look at constraints takes a least-squares solve. */
    const bool cheap = !r->public.m || r->at->has_multipliers;
    if (row_due || (!r->batches && (cheap || !r->public.steps || run_has_goal(r)))) {
        run_pause(r);
        const tw_status status = examine(r, before, row_due);
        run_resume(r);
        if (status != TW_OK && status != TW_STOPPED && (status != TW_UNDEFINED || r->batches))
            return status;
    }
    const tw_context *context = r->session->context;
    if (context->callback && !chain_top(r)->parent &&
        chain_top(r)->iterations > w->shared->called) {
        w->shared->called = chain_top(r)->iterations;
        run_pause(r);
        context->callback(context->callback_self, (size_t)w->shared->called, r->at);
        run_resume(r);
    }
    /* A method without gradients may well keep its best point for long. */
    const size_t patience = r->optimizer.library->plugin.optimizer.needs & TW_GRADIENT ? 50 : 5000;
    w->unchanged = before && !r->batches && same_x(r, before, r->at) ? w->unchanged + 1 : 0;
    if (w->unchanged >= patience && !r->optimizer.library->plugin.optimizer.global)
        run_end(r, BY_STALL, "%s has not moved for %zu iterations", r->optimizer.public.name,
                patience);
    check_limits(r);
    return run_charge(&r->public, TW_VALUES, 0, 0);
}

#include "run/termination.h"

#include "run/monitor.h"

#include <ctype.h>

const char *stop_name(tw_stop stop)
{
#define STOP_NAME(code, name) name,
    static const char *const names[] = {TW_STOPS(STOP_NAME)};
    return names[(size_t)stop < TW_COUNT(names) ? stop : TW_STOP_FAILED];
}

bool termination_of_parent(const run *r)
{
    for (r = r->parent; r; r = r->parent)
        if (r->cause != STILL_RUNNING)
            return true;
    return false;
}

static void name_cause(run *r, tw_status last)
{
    const char *name = r->optimizer.public.name;
    if (termination_of_parent(r))
        run_end(r, BY_PARENT, "The run that it is part of has ended");
    else if (last == TW_STALLED || last == TW_DONE)
        run_end(r, BY_STALL, "%s found no better point", name);
    else if (last == TW_UNDEFINED && !r->at->has_value)
        run_end(
            r, BY_FAILURE,
            "The problem is undefined at the start: a value or a derivative there is not finite");
    else if (last == TW_UNDEFINED)
        run_end(r, BY_FAILURE,
                "%s stepped to where the problem is not finite, after %.15g iterations; a shorter "
                "step may help",
                name, r->iterations);
    else if (r->cause == STILL_RUNNING && explain(r->scope, last) != TW_OK)
        run_end(r, BY_FAILURE, "%s failed: %s", name, tw_error(r->scope));
}

/* Sets the status, and makes a sentence of the cause so far, `joint` and `more`. */
static void conclude(run *r, tw_stop stop, const char *joint, const char *more)
{
    char *message = r->outcome.message;
    const size_t length = joint ? strlen(message) : 0, room = sizeof r->outcome.message;
    snprintf(message + length, room - length, "%s%s", joint && length ? joint : "", more);
    const size_t end = strlen(message);
    if (end && end + 1 < room && message[end - 1] != '.')
        memcpy(message + end, ".", 2);
    if (!length)
        message[0] = (char)toupper((unsigned char)message[0]);
    r->outcome.stop = stop;
}

/* The end of a run that has not converged, for `reason`. */
static void conclude_short(run *r, tw_stop stop, const char *reason)
{
    const char *ray =
        r->outcome.requested ? NULL : r->verdict->unbounded(r->verdict_state, r->at, true);
    if (ray)
        conclude(r, TW_STOP_UNBOUNDED, NULL, ray);
    else
        conclude(r, stop, *reason ? ", but " : "", reason);
}

static tw_status judge_limit(run *r, const tw_kkt *measured)
{
    tw_finding v = {0};
    r->outcome.requested = !r->default_limit || (r->batches && !run_has_goal(r));
    if (r->iterations > 0 && !r->batches && !r->without_verdict &&
        monitor_is_near_stationary(r, measured))
        TW_TRY(run_test(r, r->at, false, &v));
    if (v.minimum) {
        conclude(r, TW_STOP_CONVERGED, NULL, v.reason);
    } else if (r->outcome.requested || !*v.reason) {
        char with[96];
        snprintf(with, sizeof with,
                 measured->feasible ? "a gradient of %.2g" : "a violation of %.2g",
                 measured->feasible ? measured->stationarity : measured->violation);
        conclude(r, TW_STOP_LIMIT, ", with ", with);
    } else {
        conclude_short(r, TW_STOP_LIMIT, v.reason);
    }
    return TW_OK;
}

static tw_status judge_goal(run *r)
{
    tw_finding v = {.minimum = true};
    r->outcome.requested = true;
    if (!r->without_verdict)
        TW_TRY(run_test(r, r->at, true, &v));
    if (v.minimum)
        conclude(r, TW_STOP_CONVERGED, *v.reason ? ", and " : "", v.reason);
    else
        conclude(r, TW_STOP_LIMIT, ", though ", v.reason);
    return TW_OK;
}

/* Whatever the optimizer says, the point decides between `converged` and the rest. */
static tw_status judge_stall(run *r, const tw_kkt *measured)
{
    const tw_stop claim = r->cause == BY_CLAIM ? r->outcome.stop : TW_STOP_STALLED;
    const bool relayed = r->cause == BY_CLAIM && r->nests && *r->outcome.message;
    tw_finding v = {0};
    if (relayed && (claim == TW_STOP_LIMIT || claim == TW_STOP_FAILED)) {
        conclude(r, claim, "", "");
        return TW_OK;
    }
    const bool by_goal = relayed && claim == TW_STOP_CONVERGED && r->outcome.requested;
    r->outcome.requested = false;
    if (!r->without_verdict)
        TW_TRY(run_test(r, r->at, by_goal, &v));
    if (v.minimum) {
        conclude(r, TW_STOP_CONVERGED, NULL, v.reason);
    } else if (claim == TW_STOP_INFEASIBLE && !measured->feasible) {
        conclude(r, claim, NULL, r->verdict->conflict(r->verdict_state, r->at));
    } else if (relayed && claim == TW_STOP_STALLED) {
        conclude(r, claim, "", "");
    } else {
        if (r->cause == BY_CLAIM && (claim != TW_STOP_FAILED || !*r->outcome.message))
            snprintf(r->outcome.message, sizeof r->outcome.message, "%s found no better point",
                     r->optimizer.public.name);
        conclude_short(r, claim == TW_STOP_FAILED ? claim : TW_STOP_STALLED, v.reason);
    }
    return TW_OK;
}

static tw_status judge_end(run *r, const tw_kkt *measured)
{
    switch (r->cause) {
    case BY_VERDICT:
    case BY_UNBOUNDED:
        conclude(r, r->cause == BY_VERDICT ? TW_STOP_CONVERGED : TW_STOP_UNBOUNDED, "", "");
        r->outcome.message[0] = (char)toupper((unsigned char)r->outcome.message[0]);
        return TW_OK;
    case BY_GRADIENT_GOAL:
    case BY_OBJECTIVE_GOAL:
        return judge_goal(r);
    case BY_LIMIT:
        return judge_limit(r, measured);
    case BY_STALL:
    case BY_CLAIM:
        return judge_stall(r, measured);
    case BY_FAILURE:
        conclude_short(r, TW_STOP_FAILED, "");
        return TW_OK;
    default:
        conclude(r, r->cause == BY_INTERRUPT ? TW_STOP_INTERRUPTED : TW_STOP_LIMIT, "", "");
        return TW_OK;
    }
}

static void conclude_unjudged(run *r, tw_status status)
{
    if (explain(r->scope, status) == TW_STOPPED) {
        conclude(r, TW_STOP_INTERRUPTED, NULL, "it was interrupted during the verdict");
        return;
    }
    snprintf(r->outcome.message, sizeof r->outcome.message, "The last point could not be judged");
    conclude(r, TW_STOP_FAILED, ": ", tw_error(r->scope));
}

/* The last point on all rows. At the root it is evaluated afresh, whatever the optimizer says. */
static tw_status evaluate_last(run *r)
{
    tw_point *at = r->at;
    if (r->parent && ((at->has_gradient && !at->batch.rows) || (!r->counted && r->without_verdict)))
        return TW_OK;
    at->batch = (tw_batch){.count = r->task->problem.rows};
    return tw_evaluate(&r->public, at);
}

static tw_status finish(run *r)
{
    tw_kkt measured = {NAN, NAN, NAN, NAN, false};
    r->session->closing = true;
    tw_status status = evaluate_last(r);
    if (status == TW_OK) {
        r->verdict->follow(r->verdict_state, r->at);
        status = r->parent ? r->verdict->measure(r->verdict_state, r->at, &measured)
                           : r->verdict->multipliers(r->verdict_state, r->at, &measured);
    }
    r->session->closing = !r->parent && r->cause == BY_INTERRUPT;
    if (status == TW_OK && !termination_of_parent(r)) {
        status = judge_end(r, &measured);
        if (status != TW_OK)
            conclude_unjudged(r, status);
    } else if (status == TW_OK || status == TW_STOPPED) {
        conclude(r, r->cause == BY_INTERRUPT ? TW_STOP_INTERRUPTED : TW_STOP_LIMIT, "", "");
    } else if (r->cause == BY_FAILURE) {
        conclude(r, TW_STOP_FAILED, "", "");
    } else if (status == TW_UNDEFINED) {
        conclude(r, TW_STOP_FAILED, NULL, "the problem is not finite at the last point");
    } else {
        conclude_unjudged(r, status);
    }
    r->measured = measured;
    r->outcome.feasible = measured.feasible;
    monitor_record(r, r->at, &measured, !r->parent);
    return status == TW_NO_MEMORY ? status : TW_OK;
}

tw_status termination_finish(run *r, tw_status last)
{
    run_pause(r);
    name_cause(r, last);
    r->seconds = run_seconds(r);
    r->finishing = true;
    const tw_status status = finish(r);
    r->outcome.iterations = (size_t)r->iterations;
    run_resume(r);
    if (r->parent && last == TW_UNFIT && !r->iterations)
        return last;
    return status;
}

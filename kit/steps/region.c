#include <talweg/kit/region.h>

/* Ratios of the actual decrease to the predicted: Nocedal and Wright, Algorithm 4.1. */
#define ACCEPTED 1e-4
#define POOR 0.25
#define GOOD 0.75

/* The rest are empirical. */
#define EXACT 0.95        /* a ratio at which the radius grows ever faster */
#define NEAR_BOUNDARY 0.8 /* of the radius */
#define SADDLE_SHARE 0.1  /* of t^2 times the curvature */
enum { MOST_FAILURES = 80, MOST_NOISY_FAILURES = 12, SADDLE_TRIALS = 24 };

tw_status tw_place_step(const tw_run *run, const tw_point *at, const double *s, tw_point *next)
{
    tw_along(run->n, at->x, 1, s, next->x);
    next->batch = at->batch;
    if (!tw_finite(run->n, next->x))
        return TW_UNDEFINED;
    tw_clamp(run, next->x);
    for (size_t i = 0; i < run->n; i++)
        if (next->x[i] != at->x[i])
            return TW_OK;
    return TW_STALLED;
}

tw_status tw_region_shrink(tw_region *r, double length, double share)
{
    r->successes = 0;
    r->radius =
        fmin(r->radius, length) * share / (r->failures < 4 ? 1 : tw_growth_factor(r->failures / 4));
    return ++r->failures > MOST_FAILURES || !(r->radius > 0) ? TW_STALLED : TW_UNDEFINED;
}

/* The growth quickens while the model stays exact, as it does where f is unbounded. */
static void resize(tw_region *r, double length)
{
    const bool at_boundary = length > NEAR_BOUNDARY * r->radius;
    r->successes = at_boundary && r->ratio > EXACT ? r->successes + 1 : 0;
    if (r->ratio < POOR)
        r->radius = length / 2;
    else if (r->ratio > GOOD)
        r->radius = fmax(r->radius, length * tw_growth_factor(r->successes / 2));
    r->radius = fmin(r->radius, at_boundary ? 1e300 : 100 * length);
    r->failures = r->noisy_failures = 0;
}

tw_status tw_region_update(tw_region *r, tw_run *run, const tw_point *at, const tw_point *next,
                           tw_status evaluated, tw_region_step step)
{
    r->ratio = 0;
    if (evaluated == TW_UNDEFINED)
        return tw_region_shrink(r, step.length, 0.25);
    TW_TRY(evaluated);

    const tw_line_trial trial = tw_progress_measure(&r->progress, run, at, next);
    tw_progress_note(&r->progress, run, at, next);
    r->ratio = -trial.change / step.predicted;
    if (trial.change < 0 && r->ratio > ACCEPTED) {
        resize(r, step.length);
        return TW_OK;
    }
    if (trial.in_noise && (r->progress.move <= TW_NOISY_MOVE * run->problem->epsilon ||
                           ++r->noisy_failures > MOST_NOISY_FAILURES))
        return TW_STALLED;
    const double least = trial.linear / (2 * (trial.linear - trial.change)); /* of a parabola */
    return tw_region_shrink(r, step.length, fmin(fmax(least, 0.2), 0.5));
}

static double required_decrease(const tw_saddle_search *s)
{
    return s->curvature < 0 ? -SADDLE_SHARE * s->t * s->t * s->curvature : s->noise;
}

bool tw_saddle_continues(const tw_saddle_search *s)
{
    return s->trials < SADDLE_TRIALS && !(s->found && s->shortened) &&
           required_decrease(s) >= s->noise;
}

/* Within the noise, the slope tells whether the function falls. */
bool tw_saddle_accepts(tw_saddle_search *s, double change, double slope)
{
    const bool falling = change <= s->noise && slope < 0;
    const bool accepted = falling || change < -required_decrease(s);
    const double factor = 2 * tw_growth_factor(s->trials++ / 4);
    s->t *= falling ? factor : 1 / factor;
    s->found |= accepted;
    s->shortened |= !falling;
    return accepted;
}

tw_status tw_leave_saddle(tw_run *run, const tw_point *at, double *v, tw_point *spare,
                          tw_point *next)
{
    const size_t n = run->n;
    if (tw_dot(n, at->g, v) > 0)
        tw_scale(n, -1, v, v);
    double relative = 0;
    for (size_t i = 0; i < n; i++)
        relative = fmax(relative, fabs(v[i]) / tw_typical_size(at->x[i], run->start[i], 1));
    tw_saddle_search s = {.t = 1 / relative / 8, .noise = tw_value_noise(run, at->f)};
    spare->batch = at->batch;
    while (tw_saddle_continues(&s)) {
        tw_along(n, at->x, s.t, v, spare->x);
        const tw_status status = tw_finite(n, spare->x) ? tw_evaluate(run, spare) : TW_UNDEFINED;
        TW_TRY(tw_allow_undefined(status));
        const double change = status == TW_OK ? spare->f - (s.found ? next : at)->f : INFINITY;
        if (tw_saddle_accepts(&s, change, tw_dot(n, spare->g, v)))
            tw_point_copy(run, next, spare);
    }
    return s.found ? TW_OK : TW_STALLED;
}

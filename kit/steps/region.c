#include <talweg/kit/region.h>

enum { MOST_FAILURES = 80, MOST_HIDDEN_FAILURES = 12 };

/* A move of this many roundings of x is noise if it sets no record. */
#define ROUNDINGS 1e3

tw_status progress_check(progress *p, const tw_run *run, const tw_point *at, double gradient)
{
    const double epsilon = run->problem->epsilon;
    p->history.noise /= 2;
    if (line_record(&p->history, at->f) || run->batch)
        return TW_OK;
    if (line_wandering(&p->history, gradient))
        return TW_STALLED;
    const size_t idle = p->history.idle, slowness = p->history.searches / 8;
    const bool lost = (idle >= 2 + slowness && p->move <= ROUNDINGS * epsilon) ||
                      (idle >= 5 + slowness && p->move <= sqrt(epsilon));
    return lost ? TW_STALLED : TW_OK;
}

/* Weighting by the gradient cancels each variable's units. */
void progress_note(progress *p, const tw_run *run, const tw_point *at, const tw_point *next)
{
    double moved = 0, size = 0;
    for (size_t i = 0; i < run->n; i++) {
        const double change = fabs(next->x[i] - at->x[i]), weight = change > 0 ? fabs(at->g[i]) : 0;
        moved += weight * change;
        size += weight * fabs(at->x[i]);
    }
    p->move = moved / size;
}

tw_status place_step(const tw_run *run, const tw_point *at, const double *s, tw_point *next)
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

/* The change in f, from the slopes where the values cannot tell it. */
static line_trial measure(line_history *history, tw_run *run, const tw_point *at,
                          const tw_point *next)
{
    line_trial trial = {.t = 1, .rise = next->f - at->f};
    for (size_t i = 0; i < run->n; i++) {
        trial.linear += at->g[i] * (next->x[i] - at->x[i]);
        trial.slope += next->g[i] * (next->x[i] - at->x[i]);
    }
    line_path path = {.run = run, .at = at, .history = history};
    path.noise = fmax(4 * run->problem->epsilon * fabs(at->f), history->noise);
    line_see_through_noise(&path, trial.slope, &trial);
    if (next->f == at->f) /* as where f cancels to nothing */
        trial.rise = (trial.linear + trial.slope) / 2;
    return trial;
}

tw_status region_shrink(region *r, double length, double share)
{
    r->successes = 0;
    r->radius =
        fmin(r->radius, length) * share / (r->failures < 4 ? 1 : line_stride(r->failures / 4));
    return ++r->failures > MOST_FAILURES || !(r->radius > 0) ? TW_STALLED : TW_UNDEFINED;
}

/* The strides lengthen for as long as the model stays exact, as it does on the way to infinity. */
static void region_resize(region *r, double length)
{
    const bool at_edge = length > 0.8 * r->radius;
    r->successes = at_edge && r->ratio > 0.95 ? r->successes + 1 : 0;
    if (r->ratio < 0.25)
        r->radius = length / 2;
    else if (r->ratio > 0.75)
        r->radius = fmax(r->radius, length * line_stride(r->successes / 2));
    r->radius = fmin(r->radius, at_edge ? 1e300 : 100 * length);
    r->failures = r->hidden_failures = 0;
}

tw_status region_judge(region *r, tw_run *run, const tw_point *at, const tw_point *next,
                       tw_status evaluated, region_step step)
{
    r->ratio = 0;
    if (evaluated == TW_UNDEFINED)
        return region_shrink(r, step.length, 0.25);
    if (evaluated == TW_STALLED && !r->failures && step.length > 0.8 * r->radius &&
        r->radius < 1e290) { /* the region is too small to move x */
        r->radius *= 1e4;
        return TW_UNDEFINED;
    }
    TW_TRY(evaluated);

    const line_trial trial = measure(&r->progress.history, run, at, next);
    progress_note(&r->progress, run, at, next);
    r->ratio = -trial.rise / step.predicted;
    if (trial.rise < 0 && r->ratio > 1e-4) {
        region_resize(r, step.length);
        return TW_OK;
    }
    if (trial.hidden && (r->progress.move <= ROUNDINGS * run->problem->epsilon ||
                         ++r->hidden_failures > MOST_HIDDEN_FAILURES))
        return TW_STALLED;
    const double least = trial.linear / (2 * (trial.linear - trial.rise)); /* of a parabola */
    return region_shrink(r, step.length, fmin(fmax(least, 0.2), 0.5));
}

/* A step that changes no variable by more than its size. */
static double natural_length(const tw_run *run, const double *x, const double *v)
{
    double relative = 0;
    for (size_t i = 0; i < run->n; i++) {
        const double size = variable_size(run, x, i);
        relative = fmax(relative, fabs(v[i]) / (size > 0 ? size : 1));
    }
    return 1 / relative;
}

tw_status leave_saddle(tw_run *run, const tw_point *at, double *v, tw_point *spare, tw_point *next)
{
    const size_t n = run->n;
    const double noise = 4 * run->problem->epsilon * fabs(at->f);
    if (tw_dot(n, at->g, v) > 0)
        tw_scale(n, -1, v, v);
    double t = natural_length(run, at->x, v) / 8;
    bool found = false, shortened = false;
    spare->batch = at->batch;
    for (unsigned k = 0; k < 24 && !(found && shortened); k++) {
        tw_along(n, at->x, t, v, spare->x);
        const tw_status status = tw_finite(n, spare->x) ? tw_evaluate(run, spare) : TW_UNDEFINED;
        if (status != TW_UNDEFINED)
            TW_TRY(status);
        const double rise = status == TW_OK ? spare->f - (found ? next : at)->f : INFINITY;
        const bool falling = rise <= noise && tw_dot(n, spare->g, v) < 0;
        if (falling || rise < -noise) {
            tw_point_copy(run, next, spare);
            found = true;
        }
        shortened |= !falling;
        t *= falling ? 2 * line_stride(k / 4) : 0.5 / line_stride(k / 4);
    }
    return found ? TW_OK : TW_STALLED;
}

#include <float.h>
#include <talweg/kit/line.h>
#include <talweg/kit/parallel.h>

/* The constants are empirical. */
#define RECORD 0.999     /* a gradient below this share of the least is progress */
#define FIRST_STEP 0.1   /* of |x| */
enum { MOST_IDLE = 20 }; /* steps without progress, besides a quarter of all steps */

enum { LINEAR, MOVED, PROJECTED, MOVE_SUMS };
enum { SLOPE, LINEAR_BACK, SLOPE_SUMS };

TW_VECTORIZED static void move(const void *job, size_t first, size_t end, double *sums)
{
    const tw_line_path *path = job;
    const double *x = path->at->x, *g = path->at->g, *d = path->line->direction;
    const double *lower = path->run->lower, *upper = path->run->upper;
    double *to = path->next->x, linear = 0, moved = 0, projected = 0;

    tw_along(end - first, x + first, path->evaluated, d + first, to + first);
    if (lower) {
#pragma omp simd reduction(+ : projected)
        for (size_t i = first; i < end; i++) {
            const double above = to[i] < lower[i] ? lower[i] : to[i];
            const double inside = above > upper[i] ? upper[i] : above;
            projected += inside != to[i] && inside != x[i] ? 1 : 0;
            to[i] = inside;
        }
    }
#pragma omp simd reduction(+ : linear, moved)
    for (size_t i = first; i < end; i++) {
        linear += g[i] * (to[i] - x[i]);
        moved += fabs(to[i] - x[i]);
    }
    sums[LINEAR] += linear;
    sums[MOVED] += moved;
    sums[PROJECTED] += projected;
}

/* The slope at x(t), in which a variable that a bound stops has no part, and g(t)'(x(t) - x). */
TW_VECTORIZED static void measure(const void *job, size_t first, size_t end, double *sums)
{
    const tw_line_path *path = job;
    const tw_point *point = path->evaluated > 0 ? path->next : path->at;
    const double *from = path->at->x, *x = point->x, *g = point->g, *d = path->line->direction;
    const double *lower = path->run->lower, *upper = path->run->upper;
    double slope = 0, linear = 0;

    if (lower) {
#pragma omp simd reduction(+ : slope, linear)
        for (size_t i = first; i < end; i++) {
            const double low = lower[i], high = upper[i], part = g[i] * d[i];
            slope += x[i] == (d[i] < 0 ? low : high) ? 0 : part;
            linear += g[i] * (x[i] - from[i]);
        }
    } else {
#pragma omp simd reduction(+ : slope, linear)
        for (size_t i = first; i < end; i++) {
            slope += g[i] * d[i];
            linear += g[i] * (x[i] - from[i]);
        }
    }
    sums[SLOPE] += slope;
    sums[LINEAR_BACK] += linear;
}

/* The length of the gradient, without the entries of variables at an active bound. */
static double free_gradient(const tw_run *run, const tw_point *at)
{
    if (!run->lower)
        return tw_norm(run->n, at->g);
    double sum = 0;
    for (size_t i = 0; i < run->n; i++)
        if (!tw_bound_active(run, at->x, at->g, i))
            sum += at->g[i] * at->g[i];
    return sqrt(sum);
}

bool tw_progress_record(tw_progress *p, double f)
{
    p->largest_f = fmax(p->largest_f, fabs(f));
    if (p->steps++ > 0 && !(f < p->least_f - p->noise))
        return false;
    p->least_f = f;
    p->least_g = INFINITY;
    p->idle = 0;
    return true;
}

/* Once the gradient is noise too, a test on slopes accepts steps that gain nothing. A run that has
 * been slow is given longer. */
bool tw_progress_stagnant(tw_progress *p, double gradient)
{
    p->idle = gradient < RECORD * p->least_g ? 0 : p->idle + 1;
    if (p->idle == 0)
        p->least_g = gradient;
    return p->idle > MOST_IDLE + p->steps / 4;
}

tw_status tw_progress_check(tw_progress *p, const tw_run *run, const tw_point *at, double gradient)
{
    const double epsilon = run->problem->epsilon;
    p->noise /= 2;
    if (tw_progress_record(p, at->f) || run->batch)
        return TW_OK;
    if (tw_progress_stagnant(p, gradient))
        return TW_STALLED;
    const size_t patience = p->steps / 8;
    const bool at_rounding = (p->idle >= 2 + patience && p->move <= TW_NOISY_MOVE * epsilon) ||
                             (p->idle >= 5 + patience && p->move <= sqrt(epsilon));
    return at_rounding ? TW_STALLED : TW_OK;
}

/* Weighting by the gradient cancels each variable's units. */
void tw_progress_note(tw_progress *p, const tw_run *run, const tw_point *at, const tw_point *next)
{
    double moved = 0, size = 0;
    for (size_t i = 0; i < run->n; i++) {
        const double change = fabs(next->x[i] - at->x[i]), weight = change > 0 ? fabs(at->g[i]) : 0;
        moved += weight * change;
        size += weight * fabs(at->x[i]);
    }
    p->move = moved / size;
}

double tw_progress_noise_bound(const tw_progress *p, const tw_run *run, double f)
{
    return fmax(sqrt(run->problem->epsilon) * fabs(f), tw_value_noise(run, p->largest_f));
}

tw_status tw_line_open(tw_line_path *path)
{
    tw_progress *p = path->progress;
    double sums[TW_SLICES * SLOPE_SUMS];

    tw_over_slices(path->run->n, measure, path, SLOPE_SUMS, sums);
    path->slope = sums[SLOPE];
    path->longest = path->line->longest > 0 ? fmin(path->line->longest, DBL_MAX) : DBL_MAX;
    path->next->batch = path->at->batch;
    p->noise /= 2;
    path->noise = fmax(tw_value_noise(path->run, path->at->f), p->noise);
    if (!(path->slope < 0 && isfinite(path->slope) && path->line->step > 0))
        return TW_STALLED;
    if (tw_progress_record(p, path->at->f) || path->run->batch)
        return TW_OK;
    return tw_progress_stagnant(p, free_gradient(path->run, path->at)) ? TW_STALLED : TW_OK;
}

static double noise_bound(const tw_line_path *path)
{
    return tw_progress_noise_bound(path->progress, path->run, path->at->f);
}

/* The trapezoid rule on the slopes gives the change with no cancellation, and is preferred wherever
 * the values agree with it to their noise. Armijo's condition on it is the approximate one of Hager
 * and Zhang (SIAM J. Optim. 16, 2005). A small change that the slopes cannot explain measures the
 * noise. */
static void correct_for_noise(tw_line_path *path, double linear_back, tw_line_trial *trial)
{
    const double change = fabs(trial->change), trapezoid = (trial->linear + linear_back) / 2;
    const double explained = 4 * fmax(fabs(trial->linear), fabs(linear_back));
    if (change > path->noise && change > explained && change <= noise_bound(path))
        path->noise = path->progress->noise = 4 * change;
    trial->in_noise = change <= path->noise;
    if (fabs(trial->change - trapezoid) <= path->noise)
        trial->change = trapezoid;
}

tw_line_trial tw_progress_measure(tw_progress *p, tw_run *run, const tw_point *at,
                                  const tw_point *next)
{
    tw_line_trial trial = {.t = 1, .change = next->f - at->f, .moved = true};
    for (size_t i = 0; i < run->n; i++) {
        trial.linear += at->g[i] * (next->x[i] - at->x[i]);
        trial.slope += next->g[i] * (next->x[i] - at->x[i]);
    }
    tw_line_path path = {.run = run, .at = at, .progress = p};
    path.noise = fmax(tw_value_noise(run, at->f), p->noise);
    correct_for_noise(&path, trial.slope, &trial);
    if (next->f == at->f) /* as where f cancels to nothing */
        trial.change = (trial.linear + trial.slope) / 2;
    return trial;
}

tw_status tw_line_try(tw_line_path *path, double t, bool value_first, tw_line_trial *trial)
{
    double sums[TW_SLICES * MOVE_SUMS];

    path->evaluated = t;
    tw_over_slices(path->run->n, move, path, MOVE_SUMS, sums);
    *trial = (tw_line_trial){.t = t,
                             .change = INFINITY,
                             .linear = sums[LINEAR],
                             .slope = NAN,
                             .moved = sums[MOVED] != 0,
                             .projected = sums[PROJECTED] > 0};
    if (!trial->moved) {
        trial->change = 0;
        trial->slope = path->slope;
        trial->in_noise = true;
        return TW_OK;
    }
    if (!isfinite(sums[MOVED]))
        return TW_OK;

    tw_status status = value_first ? tw_value(path->run, path->next) : TW_OK;
    if (value_first && status == TW_OK && path->next->f - path->at->f > noise_bound(path)) {
        trial->change = path->next->f - path->at->f;
        return TW_OK;
    }
    if (status == TW_OK)
        status = tw_evaluate(path->run, path->next);
    if (status != TW_OK)
        return tw_allow_undefined(status);

    tw_over_slices(path->run->n, measure, path, SLOPE_SUMS, sums);
    trial->change = path->next->f - path->at->f;
    trial->slope = sums[SLOPE];
    correct_for_noise(path, sums[LINEAR_BACK], trial);
    return TW_OK;
}

tw_status tw_line_accept(tw_line_path *path, const tw_line_trial *trial)
{
    tw_line_trial again;
    path->line->step = trial->t;
    if (path->evaluated == trial->t)
        return TW_OK;
    TW_TRY(tw_line_try(path, trial->t, false, &again));
    return isfinite(again.change) ? TW_OK : TW_STALLED;
}

double tw_line_interpolate(const tw_line_trial *low, const tw_line_trial *high)
{
    /* In units of the interval and of low's slope, so that no square overflows. */
    const double change = (high->change - low->change) / (high->t - low->t) / -low->slope;
    const double slope = high->slope / -low->slope;
    if (!isfinite(change))
        return NAN;
    const double quadratic = change > -1 ? 0.5 / (1 + change) : NAN;
    const double a = slope - 1 - 2 * change, b = 3 * change + 2 - slope; /* a u^3 + b u^2 - u */
    const double root = sqrt(b * b + 3 * a);
    const double cubic = b > 0 ? 1 / (b + root) : (root - b) / (3 * a);
    if (!(cubic > 0 && cubic < 1))
        return quadratic;
    /* A cubic underrates a steep rise (Moré and Thuente, ACM TOMS 20, 1994). */
    return change > 0 && quadratic < cubic ? (cubic + quadratic) / 2 : cubic;
}

void tw_line_restart_weights(size_t n, const double *x, int attempt, double *weights)
{
    const double largest = tw_largest(n, x);
    for (size_t i = 0; i < n; i++)
        weights[i] = attempt || x[i] == 0 ? 1 : fmax((x[i] / largest) * (x[i] / largest), 1e-100);
}

double tw_line_first_step(const tw_run *run, const tw_point *at, const double *d)
{
    const double length = tw_norm(run->n, d);
    const double by_x = FIRST_STEP * tw_norm(run->n, at->x) / length;
    const double by_f = fabs(at->f / tw_dot(run->n, at->g, d));
    return isnormal(by_x) ? by_x : isnormal(by_f) ? by_f : 1 / length;
}

tw_status tw_line_outcome(const tw_run *run, tw_status status, const tw_point *at, tw_point *next)
{
    if (status != TW_STALLED || !run->batch)
        return status;
    tw_point_copy(run, next, at);
    return TW_OK;
}

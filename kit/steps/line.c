#include <talweg/kit/line.h>

#include <talweg/kit/parallel.h>

#include <float.h>

typedef struct {
    const line_path *path;
    double t;
} place;

enum { LINEAR, MOVED, BENT, MOVE_SUMS };
enum { SLOPE, LINEAR_BACK, SLOPE_SUMS };

TW_VECTORIZED static void move(const void *job, size_t first, size_t end, double *sums)
{
    const line_path *path = ((const place *)job)->path;
    const double t = ((const place *)job)->t;
    const double *x = path->at->x, *g = path->at->g, *d = path->line->direction;
    const double *lower = path->run->lower, *upper = path->run->upper;
    double *to = path->next->x, linear = 0, moved = 0, bent = 0;

    tw_along(end - first, x + first, t, d + first, to + first);
    if (lower) {
#pragma omp simd reduction(+ : bent)
        for (size_t i = first; i < end; i++) {
            const double above = to[i] < lower[i] ? lower[i] : to[i];
            const double inside = above > upper[i] ? upper[i] : above;
            bent += inside != to[i] && inside != x[i] ? 1 : 0;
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
    sums[BENT] += bent;
}

/* The slope at x(t), in which a variable that a bound stops has no part, and g(t)'(x(t) - x). */
TW_VECTORIZED static void measure(const void *job, size_t first, size_t end, double *sums)
{
    const line_path *path = ((const place *)job)->path;
    const tw_point *point = ((const place *)job)->t > 0 ? path->next : path->at;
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

/* The length of the gradient, without the entries that press on a bound. */
static double free_gradient(const tw_run *run, const tw_point *at)
{
    if (!run->lower)
        return tw_norm(run->n, at->g);
    double sum = 0;
    for (size_t i = 0; i < run->n; i++)
        if (at->x[i] != (at->g[i] > 0 ? run->lower[i] : run->upper[i]))
            sum += at->g[i] * at->g[i];
    return sqrt(sum);
}

bool line_record(line_history *history, double f)
{
    history->largest_f = fmax(history->largest_f, fabs(f));
    if (history->searches++ > 0 && !(f < history->least_f - history->noise))
        return false;
    history->least_f = f;
    history->least_g = INFINITY;
    history->idle = 0;
    return true;
}

/* Once the gradient is noise too, slopes go on approving steps that lead nowhere. Real progress
 * sets records, though more rarely in a run that has been slow. */
bool line_wandering(line_history *history, double gradient)
{
    history->idle = gradient < 0.999 * history->least_g ? 0 : history->idle + 1;
    if (history->idle == 0)
        history->least_g = gradient;
    return history->idle > 20 + history->searches / 4;
}

double line_worst_noise(const line_history *history, const tw_run *run, double f)
{
    const double epsilon = run->problem->epsilon;
    return fmax(sqrt(epsilon) * fabs(f), 4 * epsilon * history->largest_f);
}

tw_status line_open(line_path *path)
{
    line_history *history = path->history;
    const double size = fabs(path->at->f);
    double sums[TW_SLICES * SLOPE_SUMS];

    tw_over_slices(path->run->n, measure, &(place){path, 0}, SLOPE_SUMS, sums);
    path->slope = sums[SLOPE];
    path->longest = path->line->longest > 0 ? fmin(path->line->longest, DBL_MAX) : DBL_MAX;
    path->next->batch = path->at->batch;
    history->noise /= 2;
    path->noise = fmax(4 * path->run->problem->epsilon * size, history->noise);
    if (!(path->slope < 0 && isfinite(path->slope) && path->line->step > 0))
        return TW_STALLED;
    if (line_record(history, path->at->f) || path->run->batch)
        return TW_OK;
    return line_wandering(history, free_gradient(path->run, path->at)) ? TW_STALLED : TW_OK;
}

static double worst_noise(const line_path *path)
{
    return line_worst_noise(path->history, path->run, path->at->f);
}

/* The trapezoid rule on the slopes gives the rise with no cancellation, and is preferred wherever
 * the values cannot refute it. Armijo's condition on it is the approximate one of Hager and Zhang
 * (SIAM J. Optim. 16, 2005). A small change that the slopes cannot explain measures the noise. */
void line_see_through_noise(line_path *path, double linear_back, line_trial *trial)
{
    const double change = fabs(trial->rise), trapezoid = (trial->linear + linear_back) / 2;
    const double explained = 4 * fmax(fabs(trial->linear), fabs(linear_back));
    if (change > path->noise && change > explained && change <= worst_noise(path)) {
        path->noise = path->history->noise = 4 * change;
        path->noisier = true;
    }
    trial->hidden = change <= path->noise;
    if (fabs(trial->rise - trapezoid) <= path->noise)
        trial->rise = trapezoid;
}

tw_status line_try(line_path *path, double t, bool thrifty, line_trial *trial)
{
    const place here = {path, t};
    double sums[TW_SLICES * MOVE_SUMS];

    tw_over_slices(path->run->n, move, &here, MOVE_SUMS, sums);
    path->held = t;
    *trial = (line_trial){.t = t,
                          .rise = INFINITY,
                          .linear = sums[LINEAR],
                          .slope = NAN,
                          .moved = sums[MOVED] != 0,
                          .bent = sums[BENT] > 0};
    if (!trial->moved) {
        trial->rise = 0;
        trial->slope = path->slope;
        trial->hidden = true;
        return TW_OK;
    }
    if (!isfinite(sums[MOVED]))
        return TW_OK;

    tw_status status = thrifty ? tw_value(path->run, path->next) : TW_OK;
    if (thrifty && status == TW_OK && path->next->f - path->at->f > worst_noise(path)) {
        trial->rise = path->next->f - path->at->f;
        return TW_OK;
    }
    if (status == TW_OK)
        status = tw_evaluate(path->run, path->next);
    if (status != TW_OK)
        return status == TW_UNDEFINED ? TW_OK : status;

    tw_over_slices(path->run->n, measure, &here, SLOPE_SUMS, sums);
    trial->rise = path->next->f - path->at->f;
    trial->slope = sums[SLOPE];
    line_see_through_noise(path, sums[LINEAR_BACK], trial);
    return TW_OK;
}

tw_status line_accept(line_path *path, const line_trial *trial)
{
    line_trial again;
    path->line->step = trial->t;
    if (path->held == trial->t)
        return TW_OK;
    TW_TRY(line_try(path, trial->t, false, &again));
    return isfinite(again.rise) ? TW_OK : TW_STALLED;
}

double line_interpolate(const line_trial *low, const line_trial *high)
{
    /* In units of the interval and of low's slope, so that no square overflows. */
    const double rise = (high->rise - low->rise) / (high->t - low->t) / -low->slope;
    const double slope = high->slope / -low->slope;
    if (!isfinite(rise))
        return NAN;
    const double quadratic = rise > -1 ? 0.5 / (1 + rise) : NAN;
    const double a = slope - 1 - 2 * rise, b = 3 * rise + 2 - slope; /* a u^3 + b u^2 - u */
    const double root = sqrt(b * b + 3 * a);
    const double cubic = b > 0 ? 1 / (b + root) : (root - b) / (3 * a);
    if (!(cubic > 0 && cubic < 1))
        return quadratic;
    /* A cubic underrates a steep wall (Moré and Thuente, ACM TOMS 20, 1994). */
    return rise > 0 && quadratic < cubic ? (cubic + quadratic) / 2 : cubic;
}

void line_weights(size_t n, const double *x, int attempt, double *weights)
{
    const double largest = tw_largest(n, x);
    for (size_t i = 0; i < n; i++)
        weights[i] = attempt || x[i] == 0 ? 1 : fmax((x[i] / largest) * (x[i] / largest), 1e-100);
}

double line_first_step(const tw_run *run, const tw_point *at, const double *d)
{
    const double length = tw_norm(run->n, d);
    const double by_x = 0.1 * tw_norm(run->n, at->x) / length;
    const double by_f = fabs(at->f / tw_dot(run->n, at->g, d));
    return isnormal(by_x) ? by_x : isnormal(by_f) ? by_f : 1 / length;
}

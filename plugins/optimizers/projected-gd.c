/* Projected descent, x <- P(x - e g), where P gives the nearest feasible point. The search is that
 * of SPG1 in Birgin, Martínez and Raydan (SIAM J. Optim. 10, 2000): it starts from the spectral
 * length s's / s'y, follows the projected arc, and lets f rise below its recent highest. */
#include <talweg/kit/line.h>

enum { FIXED = -1 };
enum { MOST_TRIALS = 60, MOST_GROWTHS = 6 }; /* empirical */
enum { RECENT = 10 };                        /* the paper's M */
#define ARMIJO 1e-4                          /* and its gamma */

typedef struct {
    tw_double_or_choice step;

    double e, shortest;    /* the next length to try, and the least taken; 0 at first */
    double recent[RECENT]; /* values of f */
    tw_progress progress;
} projected_gd;

static const tw_option options[] = {
    TW_OPTION(projected_gd, step, TW_DOUBLE_OR_CHOICE, search, "(0, inf)|search",
              "A fixed length, or `search` to backtrack from the spectral one."),
    {0},
};

static tw_status project_step(tw_run *run, const tw_point *at, double e, double *x)
{
    const tw_constraints *set = run->problem->constraints;
    tw_along(run->n, at->x, -e, at->g, x);
    if (!tw_finite(run->n, x))
        return TW_UNDEFINED;
    if (run->m)
        return set->project(set->self, x);
    tw_clamp(run, x);
    return TW_OK;
}

/* For the step s and the change y in the gradient. */
typedef struct {
    double ss, sy, gs;
} products;

static products compare(size_t n, const tw_point *at, const tw_point *next)
{
    double ss = 0, sy = 0, gs = 0;
#pragma omp simd reduction(+ : ss, sy, gs)
    for (size_t i = 0; i < n; i++) {
        const double s = next->x[i] - at->x[i];
        ss += s * s;
        sy += s * (next->g[i] - at->g[i]);
        gs += s * at->g[i];
    }
    return (products){ss, sy, gs};
}

/* A projection has g's <= -s's / e, so f changes by at most s'y / 2 - s's / e to second order.
 * That test is free of the cancellation that spoils both f and g's close to the solution. */
static bool acceptable(const projected_gd *o, const tw_run *run, const tw_point *at,
                       const tw_point *next, products p)
{
    const double noise = tw_progress_noise_bound(&o->progress, run, at->f), decrease = p.ss / o->e;
    double highest = at->f;
    for (size_t k = 0; !run->batch && k < RECENT && k <= run->steps; k++)
        highest = fmax(highest, o->recent[k]);
    if (next->f - highest <= ARMIJO * fmin(p.gs, -decrease))
        return true;
    return next->f - at->f <= noise && -p.gs <= noise && p.sy <= 1.9 * decrease;
}

static tw_status search(projected_gd *o, tw_run *run, const tw_point *at, tw_point *next)
{
    unsigned cuts = 0, growths = 0;
    next->batch = at->batch;
    for (unsigned k = 0; k < MOST_TRIALS; k++) {
        tw_status status = project_step(run, at, o->e, next->x);
        if (status == TW_OK && memcmp(next->x, at->x, run->n * sizeof(double)) == 0) {
            if (cuts || growths > MOST_GROWTHS) /* else the length may be too short to move x */
                break;
            o->e *= tw_growth_factor(growths++);
            continue;
        }
        if (status == TW_OK)
            status = tw_evaluate(run, next);
        if (status == TW_UNDEFINED) {
            o->e /= tw_growth_factor(cuts++);
            continue;
        }
        TW_TRY(status);
        const products p = compare(run->n, at, next);
        const double spectral = p.sy > 0 ? p.ss / p.sy : INFINITY;
        if (acceptable(o, run, at, next, p)) {
            o->shortest = o->shortest > 0 ? fmin(o->shortest, o->e) : o->e;
            o->e = fmin(fmin(spectral, 1e3 * o->e), 1e300);
            return TW_OK;
        }
        o->e = fmax(o->e / 8 / tw_growth_factor(cuts++), fmin(spectral, o->e / 2));
    }
    o->e = 0;
    return TW_STALLED;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    projected_gd *o = state;
    if (o->step.choice == FIXED) {
        TW_TRY(project_step(run, at, o->step.number, next->x));
        return tw_evaluate(run, next);
    }
    if (!tw_progress_record(&o->progress, at->f) && !run->batch) {
        TW_TRY(project_step(run, at, o->shortest, next->x));
        tw_axpy(run->n, -1, at->x, next->x);
        if (tw_progress_stagnant(&o->progress, tw_norm(run->n, next->x) / o->shortest))
            return TW_STALLED;
    }
    o->recent[run->steps % RECENT] = at->f;
    if (o->e == 0)
        o->e = fmin(tw_line_first_step(run, at, at->g), 1e300);
    return tw_line_outcome(run, search(o, run, at, next), at, next);
}

TW_OPTIMIZER(projected_gd, .name = "projected-gd",
             .doc = "A gradient step, then the nearest feasible point, for bounds, a ball or a "
                    "simplex. Every iterate is feasible.",
             .needs = TW_GRADIENT, .honours = TW_PROJECTION, .options = options, .step = step);

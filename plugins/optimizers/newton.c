/* Newton's method, x <- x - B^-1 g, with the safeguards of Nocedal and Wright, Numerical
 * Optimization, 3.4. */
#include <talweg/kit/krylov.h>
#include <talweg/kit/region.h>

#define CLOSING 1e-2 /* the fall in the slope that shows convergence to a saddle (empirical) */

typedef struct {
    const tw_node *hessian, *search;
    bool safeguard;

    tw_instance searcher;
    tw_estimator *estimator; /* without the safeguard */
    tw_quadratic *model;     /* with it, unless the estimator solves by itself */
    tw_metric solver;        /* if it does */
    tw_progress progress;
    double *d; /* [n] */
    tw_point *spare;
    double last_slope; /* of the last step, if it met negative curvature; else 0 */
} newton;

static const tw_option options[] = {
    TW_OPTION(newton, hessian, TW_PLUGIN, exact, "hessian", "The estimator of the Hessian."),
    TW_OPTION(newton, safeguard, TW_BOOL, true, NULL,
              "Search along the step, and turn it downhill where the Hessian is not positive "
              "definite. `false` takes the textbook step, wherever it leads."),
    TW_OPTION(newton, search, TW_PLUGIN, backtracking, "search", "The line search."),
    {0},
};

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const newton *s = state;
    (void)uses;
    return tw_estimator_solves(scope, s->hessian) || !s->safeguard
               ? tw_fits(scope, TW_KIND_HESSIAN, s->hessian, problem, TW_USE_SOLVE)
               : tw_quadratic_fits(scope, problem, s->hessian);
}

static tw_status init(void *state, tw_run *run)
{
    newton *s = state;
    s->d = tw_vector(run);
    s->spare = tw_point_new(run);
    TW_TRY(tw_allocated(run->scope));
    if (!s->safeguard)
        return tw_estimator_open(run, s->hessian, TW_USE_SOLVE, &s->estimator);
    TW_TRY(tw_search_open(run, s->search, &s->searcher));
    if (tw_estimator_solves(run->scope, s->hessian))
        return tw_metric_init(&s->solver, run, s->hessian, false);
    return tw_quadratic_open(run, s->hessian, 0, &s->model);
}

static tw_status textbook_step(newton *s, tw_run *run, const tw_point *at, tw_point *next)
{
    TW_TRY(tw_estimator_update(s->estimator, at));
    const tw_status status = tw_estimator_solve(s->estimator, at->g, s->d);
    if (status == TW_UNDEFINED) {
        tw_note(run->scope, "The Hessian is singular, so the textbook step does not exist.");
        return TW_STALLED;
    }
    TW_TRY(status);
    tw_scale(run->n, -1, s->d, s->d);
    TW_TRY(tw_place_step(run, at, s->d, next));
    return tw_evaluate(run, next);
}

static tw_status search(newton *s, tw_run *run, const tw_point *at, double length, tw_point *next)
{
    tw_line line = {.direction = s->d, .step = length};
    TW_TRY(tw_progress_check(&s->progress, run, at, -tw_dot(run->n, at->g, s->d)));
    TW_TRY(tw_search(&s->searcher, run, at, &line, next));
    tw_progress_note(&s->progress, run, at, next);
    return TW_OK;
}

static tw_status solved_step(newton *s, tw_run *run, const tw_point *at, tw_point *next)
{
    TW_TRY(tw_metric_update(&s->solver, at));
    TW_TRY(tw_metric_gradient(&s->solver, at->g, s->d, &(double){0}));
    tw_scale(run->n, -1, s->d, s->d);
    return search(s, run, at, s->solver.form ? 1 : tw_line_first_step(run, at, s->d), next);
}

/* Steps that shrink while the curvature stays negative converge to a saddle. */
static tw_status safeguarded_step(newton *s, tw_run *run, const tw_point *at, tw_point *next)
{
    double *saddle;
    TW_TRY(tw_quadratic_update(s->model, at, &(double){0}, NULL));
    TW_TRY(tw_quadratic_descent(s->model, s->d, &saddle));
    const double slope = -tw_dot(run->n, at->g, s->d);
    const bool closing = saddle && slope < CLOSING * s->last_slope;
    s->last_slope = saddle && !closing ? fmax(slope, s->last_slope) : 0;

    tw_status status = closing ? tw_leave_saddle(run, at, saddle, s->spare, next) : TW_STALLED;
    if (status == TW_STALLED)
        status = search(s, run, at, 1, next);
    if (status == TW_STALLED && saddle && !closing) {
        status = tw_leave_saddle(run, at, saddle, s->spare, next);
        if (status == TW_OK && s->progress.idle > 1 && !(next->f < at->f))
            return TW_STALLED;
    }
    return status;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    newton *s = state;
    const tw_status status = !s->safeguard ? textbook_step(s, run, at, next)
                             : s->model    ? safeguarded_step(s, run, at, next)
                                           : solved_step(s, run, at, next);
    return tw_line_outcome(run, status, at, next);
}

TW_OPTIMIZER(newton,
             .doc = "Newton's method on the Hessian or any estimator of it. It converges "
                    "quadratically, leaves saddles, and suits up to a few thousand variables.",
             .needs = TW_GRADIENT, .options = options, .fits = fits, .init = init, .step = step);

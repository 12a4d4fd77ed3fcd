/* Truncated Newton with a line search: Nocedal and Wright, Numerical Optimization, 7.1. */
#include <talweg/kit/region.h>

typedef struct {
    const tw_node *hessian, *preconditioner, *search;
    bool precondition;

    tw_instance searcher;
    tw_steihaug *model;
    tw_progress progress;
    double *d; /* [n] */
} newton_cg;

static const tw_option options[] = {
    TW_OPTION(newton_cg, hessian, TW_PLUGIN, exact, "hessian",
              "The estimator that gives products."),
    TW_OPTION(newton_cg, preconditioner, TW_PLUGIN, TW_UNSET, "hessian",
              "An estimator to precondition with, such as `diagonal` or `kronecker`. By default, "
              "the problem's own preconditioner if it has one."),
    TW_OPTION(newton_cg, precondition, TW_BOOL, true, NULL, "`false` turns that default off."),
    TW_OPTION(newton_cg, search, TW_PLUGIN, backtracking, "search", "The line search."),
    {0},
};

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const newton_cg *s = state;
    (void)uses;
    return tw_steihaug_fits(scope, problem, s->hessian, s->preconditioner);
}

static tw_status init(void *state, tw_run *run)
{
    newton_cg *s = state;
    s->d = tw_vector(run);
    TW_TRY(tw_steihaug_open(run, s->hessian, s->preconditioner, s->precondition, &s->model));
    return tw_search_open(run, s->search, &s->searcher);
}

static tw_status descend(newton_cg *s, tw_run *run, const tw_point *at, tw_point *next)
{
    tw_line line = {.direction = s->d, .step = 1};
    double gradient;
    TW_TRY(tw_steihaug_update(s->model, at, &gradient));
    TW_TRY(tw_progress_check(&s->progress, run, at, gradient));
    TW_TRY(tw_steihaug_solve(s->model, INFINITY, s->d, &(tw_region_step){0}));
    TW_TRY(tw_search(&s->searcher, run, at, &line, next));
    tw_progress_note(&s->progress, run, at, next);
    return TW_OK;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    newton_cg *s = state;
    tw_status status = descend(s, run, at, next);
    if (status == TW_STALLED)
        status = tw_steihaug_leave_saddle(s->model, next);
    return tw_line_outcome(run, status, at, next);
}

TW_OPTIMIZER(newton_cg, .name = "newton-cg",
             .doc = "Newton's method for any number of variables: conjugate gradients find each "
                    "step from Hessian-vector products, and no matrix is formed.",
             .needs = TW_GRADIENT, .options = options, .fits = fits, .init = init, .step = step);

/* Truncated Newton with a line search: Nocedal and Wright, Numerical Optimization, 7.1. */
#include <talweg/kit/steihaug.h>

typedef struct {
    const tw_node *hessian, *preconditioner, *search;
    bool precondition;

    tw_instance searcher;
    krylov krylov;
    progress progress;
    double *d; /* [n] */
    tw_point *spare;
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
    return krylov_fits(scope, problem, s->hessian, s->preconditioner);
}

static tw_status init(void *state, tw_run *run)
{
    newton_cg *s = state;
    s->d = tw_vector(run);
    s->spare = tw_point_new(run);
    TW_TRY(krylov_init(&s->krylov, run, s->hessian, s->preconditioner, s->precondition));
    return tw_search_open(run, s->search, &s->searcher);
}

static tw_status descend(newton_cg *s, tw_run *run, const tw_point *at, tw_point *next)
{
    tw_line line = {.direction = s->d, .step = 1};
    region_step model;
    TW_TRY(progress_check(&s->progress, run, at, s->krylov.gradient));
    TW_TRY(krylov_solve(&s->krylov, INFINITY, s->d, &model));
    TW_TRY(tw_search(&s->searcher, run, at, &line, next));
    progress_note(&s->progress, run, at, next);
    return TW_OK;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    newton_cg *s = state;
    TW_TRY(krylov_update(&s->krylov, at));
    tw_status status = descend(s, run, at, next);
    if (status == TW_STALLED)
        status = krylov_leave_saddle(&s->krylov, s->spare, next);
    return line_outcome(run, status, at, next);
}

TW_OPTIMIZER(newton_cg, .name = "newton-cg",
             .doc = "Newton's method for any number of variables: conjugate gradients find each "
                    "step from Hessian-vector products, and no matrix is formed.",
             .needs = TW_GRADIENT, .options = options, .fits = fits, .init = init, .step = step);

/* Newton's method in a trust region: Conn, Gould and Toint, Trust-Region Methods, 6.1. */
#include <talweg/kit/region.h>

enum { BY_SIZE, EXACT, KRYLOV };

/* The constants are empirical. */
enum {
    MOST_EXACT = 400, /* variables */
    PATIENCE = 4,     /* underestimated steps in a row, after which steps are doubled */
    MOST_DOUBLINGS = 8
};
/* The most that a variable's scale falls in a step, as at an inflection. */
#define SCALE_MEMORY 0.5

typedef struct {
    int solver;
    const tw_node *hessian, *preconditioner;
    bool precondition;

    tw_quadratic *exact; /* one of these two */
    tw_steihaug *krylov;
    tw_region region;
    double *d; /* [n] */
    tw_point *spare;
    unsigned underestimates; /* steps in a row that did better than predicted */
} trust_region;

static const tw_option options[] = {
    TW_OPTION(trust_region, solver, TW_CHOICE, auto, "auto|exact|krylov",
              "`exact` factors the Hessian; `krylov` needs only products. `auto` is `exact` up to "
              "400 variables, unless a preconditioner is named."),
    TW_OPTION(trust_region, hessian, TW_PLUGIN, exact, "hessian", "The estimator of the Hessian."),
    TW_OPTION(trust_region, preconditioner, TW_PLUGIN, TW_UNSET, "hessian",
              "An estimator that preconditions `krylov` and shapes its region. By default, the "
              "problem's own preconditioner, or else the diagonal of a sparse Hessian."),
    TW_OPTION(trust_region, precondition, TW_BOOL, true, NULL, "`false` turns that default off."),
    {0},
};

static bool is_exact(const trust_region *t, size_t n)
{
    return t->solver == EXACT || (t->solver == BY_SIZE && n <= MOST_EXACT && !t->preconditioner);
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const trust_region *t = state;
    (void)uses;
    if (t->solver == EXACT && t->preconditioner)
        return tw_refuse(scope, t->preconditioner,
                         "`solver: exact` takes no preconditioner; use `solver: krylov`");
    return is_exact(t, problem->n)
               ? tw_quadratic_fits(scope, problem, t->hessian)
               : tw_steihaug_fits(scope, problem, t->hessian, t->preconditioner);
}

static tw_status init(void *state, tw_run *run)
{
    trust_region *t = state;
    t->d = tw_vector(run);
    t->spare = tw_point_new(run);
    if (is_exact(t, run->n))
        return tw_quadratic_open(run, t->hessian, SCALE_MEMORY, &t->exact);
    if (!t->preconditioner && t->precondition && !tw_extension(run->problem, TW_PRECONDITIONER) &&
        tw_has_sparse_hessian(run->problem))
        TW_TRY(tw_parse(run->scope, "diagonal", &t->preconditioner));
    return tw_steihaug_open(run, t->hessian, t->preconditioner, t->precondition, &t->krylov);
}

static tw_status propose(trust_region *t, tw_region_step *proposal)
{
    tw_region *r = &t->region;
    if (t->exact)
        return tw_quadratic_within(t->exact, &r->radius, t->d, proposal);
    TW_TRY(tw_steihaug_solve(t->krylov, r->radius > 0 ? r->radius : INFINITY, t->d, proposal));
    r->radius = r->radius > 0 ? r->radius : proposal->length;
    return TW_OK;
}

static tw_status descend(trust_region *t, tw_run *run, const tw_point *at, tw_point *next)
{
    double gradient;
    tw_status status;
    TW_TRY(t->exact ? tw_quadratic_update(t->exact, at, &gradient, NULL)
                    : tw_steihaug_update(t->krylov, at, &gradient));
    TW_TRY(tw_progress_check(&t->region.progress, run, at, gradient));
    do {
        tw_region_step proposal;
        TW_TRY(propose(t, &proposal));
        if (!(proposal.predicted > 0))
            return TW_STALLED;
        status = tw_place_step(run, at, t->d, next);
        if (status == TW_OK)
            status = tw_evaluate(run, next);
        status = tw_region_update(&t->region, run, at, next, status, proposal);
    } while (status == TW_UNDEFINED);
    return status;
}

/* On x^4 or exp(x), each Newton step covers the same share of the distance, and exceeds its
 * prediction by a fifth. Doubling it costs gradients, not Hessians, and passes an inflection. */
static tw_status lengthen(trust_region *t, tw_run *run, const tw_point *at, tw_point *next)
{
    t->underestimates = t->region.ratio > 1.1 && t->region.ratio < 1.4 ? t->underestimates + 1 : 0;
    for (int k = 0; t->underestimates >= PATIENCE && k < MOST_DOUBLINGS; k++) {
        if (tw_dot(run->n, next->g, t->d) > 0 && k > 0)
            break;
        tw_scale(run->n, k ? 2 : 2.5, t->d, t->d);
        tw_status status = tw_place_step(run, at, t->d, t->spare);
        if (status == TW_OK)
            status = tw_evaluate(run, t->spare);
        TW_TRY(tw_allow_undefined(status));
        if (status != TW_OK || !(t->spare->f < next->f)) {
            t->underestimates = k ? t->underestimates : 0;
            break;
        }
        tw_point_copy(run, next, t->spare);
    }
    return TW_OK;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    trust_region *t = state;
    tw_status status = descend(t, run, at, next);
    if (status == TW_OK && !run->batch)
        return lengthen(t, run, at, next);
    if (status == TW_STALLED) {
        t->region = (tw_region){.progress = t->region.progress};
        if (t->krylov)
            status = tw_steihaug_leave_saddle(t->krylov, next);
    }
    return tw_line_outcome(run, status, at, next);
}

TW_OPTIMIZER(trust_region, .name = "trust-region",
             .doc = "Newton's method within a region where its model has proved good. It is the "
                    "most reliable choice for smooth problems that are not convex.",
             .needs = TW_GRADIENT, .options = options, .fits = fits, .init = init, .step = step);

/* Newton's method in a trust region: Conn, Gould and Toint, Trust-Region Methods, 6.1. */
#include <talweg/kit/quadratic.h>
#include <talweg/kit/steihaug.h>

enum { BY_SIZE, EXACT, KRYLOV };
enum { MOST_EXACT = 400, PATIENCE = 4, MOST_DOUBLINGS = 8 };

/* A variable's scale falls by at most this factor a step, so one flat spot does not let it loose.
 */
#define SCALE_MEMORY 0.5

typedef struct {
    int solver;
    const tw_node *hessian, *preconditioner;
    bool precondition;

    tw_estimator *estimator; /* NULL for the Krylov solver */
    quadratic model;
    krylov krylov;
    region region;
    double *d; /* [n] */
    tw_point *spare;
    unsigned shortfalls; /* steps in a row that did better than predicted */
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
    return is_exact(t, problem->n) ? quadratic_fits(scope, problem, t->hessian)
                                   : krylov_fits(scope, problem, t->hessian, t->preconditioner);
}

static tw_status init(void *state, tw_run *run)
{
    trust_region *t = state;
    t->d = tw_vector(run);
    t->spare = tw_point_new(run);
    if (is_exact(t, run->n)) {
        TW_TRY(tw_estimator_open(run, t->hessian, TW_USE_MATRIX, &t->estimator));
        return quadratic_init(&t->model, run, SCALE_MEMORY);
    }
    if (!t->preconditioner && t->precondition && !tw_extension(run->problem, TW_PRECONDITIONER) &&
        has_sparse_hessian(run->problem))
        TW_TRY(tw_parse(run->scope, "diagonal", &t->preconditioner));
    return krylov_init(&t->krylov, run, t->hessian, t->preconditioner, t->precondition);
}

static tw_status propose(trust_region *t, region_step *proposal)
{
    region *r = &t->region;
    if (t->estimator) {
        r->radius = r->radius > 0 ? r->radius : quadratic_first_radius(&t->model);
        return quadratic_within(&t->model, r->radius, t->d, proposal);
    }
    TW_TRY(krylov_solve(&t->krylov, r->radius > 0 ? r->radius : INFINITY, t->d, proposal));
    r->radius = r->radius > 0 ? r->radius : proposal->length;
    return TW_OK;
}

static tw_status descend(trust_region *t, tw_run *run, const tw_point *at, tw_point *next)
{
    const double gradient = t->estimator ? tw_norm(run->n, t->model.g) : t->krylov.gradient;
    tw_status status;
    TW_TRY(progress_check(&t->region.progress, run, at, gradient));
    do {
        region_step proposal;
        TW_TRY(propose(t, &proposal));
        if (!(proposal.predicted > 0))
            return TW_STALLED;
        status = place_step(run, at, t->d, next);
        if (status == TW_OK)
            status = tw_evaluate(run, next);
        status = region_judge(&t->region, run, at, next, status, proposal);
    } while (status == TW_UNDEFINED);
    return status;
}

/* On x^4 or exp(x), each Newton step covers the same share of the way, and beats its prediction by
 * a fifth. Doubling it costs gradients in place of Hessians, and carries past an inflection. */
static tw_status lengthen(trust_region *t, tw_run *run, const tw_point *at, tw_point *next)
{
    t->shortfalls = t->region.ratio > 1.1 && t->region.ratio < 1.4 ? t->shortfalls + 1 : 0;
    for (int k = 0; t->shortfalls >= PATIENCE && k < MOST_DOUBLINGS; k++) {
        if (tw_dot(run->n, next->g, t->d) > 0 && k > 0)
            break;
        tw_scale(run->n, k ? 2 : 2.5, t->d, t->d);
        tw_status status = place_step(run, at, t->d, t->spare);
        if (status == TW_OK)
            status = tw_evaluate(run, t->spare);
        if (status != TW_OK && status != TW_UNDEFINED)
            return status;
        if (status != TW_OK || !(t->spare->f < next->f)) {
            t->shortfalls = k ? t->shortfalls : 0;
            break;
        }
        tw_point_copy(run, next, t->spare);
    }
    return TW_OK;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    trust_region *t = state;
    TW_TRY(t->estimator ? quadratic_update(&t->model, t->estimator, at)
                        : krylov_update(&t->krylov, at));
    tw_status status = descend(t, run, at, next);
    if (status == TW_OK && !run->batch)
        return lengthen(t, run, at, next);
    if (status == TW_STALLED) {
        t->region = (region){.progress = t->region.progress};
        if (!t->estimator)
            status = krylov_leave_saddle(&t->krylov, t->spare, next);
    }
    return line_outcome(run, status, at, next);
}

TW_OPTIMIZER(trust_region, .name = "trust-region",
             .doc = "Newton's method within a region where its model has proved good. It is the "
                    "most reliable choice for smooth problems that are not convex.",
             .needs = TW_GRADIENT, .options = options, .fits = fits, .init = init, .step = step);

/* NLopt's local methods. Their tolerances are at rounding, so that the verdict ends a run. */
#include "common/external.h"

#include <float.h>
#include <limits.h>
#include <nlopt.h>

enum { INEQUALITIES = 1, EQUALITIES = 2 };
enum { AUTO, LBFGS, SLSQP };

/* Left alone, lbfgs, tnewton and var2 first clear 1310720 / n updates, or at least 10 (MEMAVAIL in
 * NLopt's luksan.h). That takes far longer than solving a small problem, which needs few. */
enum { DEFAULT_ENTRIES = 1310720, MOST_UPDATES = 100 };

static const struct method {
    nlopt_algorithm algorithm;
    unsigned honours;
    double matrices; /* about how many of n x n it keeps */
} methods[] = {
    [LBFGS] = {NLOPT_LD_LBFGS, 0, 0},
    [SLSQP] = {NLOPT_LD_SLSQP, INEQUALITIES | EQUALITIES, 12},
    {NLOPT_LD_TNEWTON_PRECOND_RESTART, 0, 0},
    {NLOPT_LD_VAR2, 0, 0},
    {NLOPT_LD_MMA, INEQUALITIES, 0},
    {NLOPT_LD_CCSAQ, INEQUALITIES, 0},
    {NLOPT_LN_COBYLA, INEQUALITIES | EQUALITIES, 5},
    {NLOPT_LN_BOBYQA, 0, 10},
    {NLOPT_LN_NELDERMEAD, 0, 1},
    {NLOPT_LN_SBPLX, 0, 0},
};

/* sign (c[row] - bound), which NLopt holds at or below zero. */
typedef struct {
    size_t row;
    double sign, bound;
} side;

typedef struct nlopt nlopt;

typedef struct {
    nlopt *owner;
    side *sides;
    unsigned count;
} side_list;

struct nlopt {
    int method;

    external e;
    nlopt_opt solver;
    side_list inequalities, equalities;
    double *x, *entries, *jacobian; /* the Jacobian in its pattern, and dense by rows */
};

static const tw_option options[] = {
    TW_OPTION(nlopt, method, TW_CHOICE, auto,
              "auto|lbfgs|slsqp|tnewton|var2|mma|ccsaq|cobyla|bobyqa|neldermead|sbplx",
              "`auto` is slsqp under constraints, else lbfgs. All honour bounds; slsqp and cobyla "
              "any constraints, mma and ccsaq inequalities. The last four use values alone."),
    {0},
};

static const struct method *choose(const nlopt *o, size_t constraints)
{
    return &methods[o->method != AUTO ? o->method : constraints ? SLSQP : LBFGS];
}

static double objective(unsigned n, const double *x, double *gradient, void *state)
{
    nlopt *o = state;
    const bool defined = external_evaluate(&o->e, x, gradient != NULL);
    for (size_t i = 0; gradient && i < n; i++)
        gradient[i] = defined ? o->e.latest->g[i] : 0;
    if (defined && external_keep(&o->e))
        external_check(&o->e, tw_advance(o->e.run, o->e.best));
    if (!tw_finite(n, x) || o->e.status != TW_OK)
        nlopt_force_stop(o->solver);
    return defined ? o->e.latest->f : external_undefined(&o->e);
}

static bool take_jacobian(nlopt *o)
{
    tw_run *run = o->e.run;
    const tw_pattern *pattern = &run->problem->constraints->jacobian_pattern;
    tw_fill(run->m * run->n, 0, o->jacobian);
    if (!external_check(&o->e, tw_jacobian(run, o->e.latest, o->entries)))
        return false;
    for (size_t k = 0; k < pattern->count; k++)
        o->jacobian[pattern->rows[k] * run->n + pattern->columns[k]] += o->entries[k];
    return true;
}

static void constraints(unsigned count, double *c, unsigned n, const double *x, double *gradients,
                        void *data)
{
    const side_list *list = data;
    nlopt *o = list->owner;
    const bool defined =
        external_evaluate(&o->e, x, gradients != NULL) && (!gradients || take_jacobian(o));
    for (size_t k = 0; k < count; k++) {
        const side *s = list->sides + k;
        c[k] = defined ? s->sign * (o->e.latest->c[s->row] - s->bound) : external_undefined(&o->e);
        if (gradients)
            tw_scale(n, s->sign, o->jacobian + s->row * n, gradients + k * n);
    }
    if (o->e.status != TW_OK)
        nlopt_force_stop(o->solver);
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const tw_constraints *set = problem->constraints;
    const size_t m = set ? set->count : 0;
    const struct method *method = choose(state, m);
    const double n = (double)problem->n;
    size_t equalities = 0;
    (void)uses;
    for (size_t i = 0; i < m; i++)
        equalities += set->lower[i] == set->upper[i];
    if ((equalities && !(method->honours & EQUALITIES)) || (m && !method->honours))
        return tw_unfit(scope, "this method of NLopt's cannot honour %s; slsqp and cobyla can",
                        method->honours ? "equalities" : "constraints");
    if (equalities > problem->n)
        return tw_unfit(scope, "NLopt takes no more equalities than variables");
    const double entries = (method->matrices * n + 8.0 * m) * n;
    if (entries > INT_MAX)
        return tw_unfit(scope, "the dense matrices are too large for NLopt; use kkt or lagrangian");
    return tw_room(scope, entries * sizeof(double), "NLopt's dense matrices",
                   "use kkt or lagrangian");
}

static tw_status check(tw_run *run, nlopt_result result)
{
    if (result == NLOPT_OUT_OF_MEMORY)
        return TW_NO_MEMORY;
    return result > 0 ? TW_OK : tw_fail(run->scope, "NLopt refused the problem");
}

static tw_status add_constraints(nlopt *o, tw_run *run)
{
    const tw_constraints *set = run->problem->constraints;
    side_list *in = &o->inequalities, *equal = &o->equalities;
    double *tolerances = tw_doubles(run->scope, 2 * run->m);
    *in = (side_list){.owner = o, .sides = TW_NEW(run->scope, side, 2 * run->m)};
    *equal = (side_list){.owner = o, .sides = TW_NEW(run->scope, side, run->m)};
    o->entries = tw_doubles(run->scope, set->jacobian_pattern.count);
    o->jacobian = tw_doubles(run->scope, run->m * run->n);
    TW_TRY(tw_allocated(run->scope));
    tw_fill(2 * run->m, EXTERNAL_FEASIBLE, tolerances);
    for (size_t i = 0; i < run->m; i++) {
        side_list *list = set->lower[i] == set->upper[i] ? equal : in;
        if (isfinite(set->upper[i]))
            list->sides[list->count++] = (side){i, 1, set->upper[i]};
        if (isfinite(set->lower[i]) && list == in)
            list->sides[list->count++] = (side){i, -1, set->lower[i]};
    }
    TW_TRY(check(
        run, nlopt_add_inequality_mconstraint(o->solver, in->count, constraints, in, tolerances)));
    return check(run, nlopt_add_equality_mconstraint(o->solver, equal->count, constraints, equal,
                                                     tolerances));
}

static void release(void *solver)
{
    nlopt_destroy(solver);
}

static tw_status init(void *state, tw_run *run)
{
    nlopt *o = state;
    o->x = tw_vector(run);
    TW_TRY(external_init(&o->e, run));
    o->solver = nlopt_create(choose(o, run->m)->algorithm, (unsigned)run->n);
    if (!o->solver)
        return TW_NO_MEMORY;
    TW_TRY(tw_defer(run->scope, release, o->solver));
    TW_TRY(check(run, nlopt_set_min_objective(o->solver, objective, o)));
    if (DEFAULT_ENTRIES / run->n > MOST_UPDATES)
        TW_TRY(check(run, nlopt_set_vector_storage(o->solver, MOST_UPDATES)));
    TW_TRY(check(run, nlopt_set_xtol_rel(o->solver, 4 * DBL_EPSILON)));
    TW_TRY(check(run, nlopt_set_ftol_rel(o->solver, DBL_EPSILON)));
    if (run->lower) {
        TW_TRY(check(run, nlopt_set_lower_bounds(o->solver, run->lower)));
        TW_TRY(check(run, nlopt_set_upper_bounds(o->solver, run->upper)));
    }
    return run->m ? add_constraints(o, run) : TW_OK;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    nlopt *o = state;
    double f;
    external_begin(&o->e, at);
    tw_copy(run->n, at->x, o->x);
    const nlopt_result result = nlopt_optimize(o->solver, o->x, &f);
    if (result == NLOPT_OUT_OF_MEMORY)
        return TW_NO_MEMORY;
    tw_outcome outcome = {.stop = TW_STOP_STALLED}; /* for the core to judge */
    if (result == NLOPT_INVALID_ARGS)
        outcome = (tw_outcome){.stop = TW_STOP_FAILED, .message = "NLopt refused the problem."};
    return external_conclude(&o->e, NULL, &outcome, next);
}

TW_OPTIMIZER(nlopt,
             .doc = "NLopt's local methods, as baselines under the same counters and verdict. An "
                    "iteration is an evaluation that finds a better point.",
             .needs = TW_ALL_ROWS, .honours = TW_CONSTRAINTS, .options = options, .fits = fits,
             .init = init, .step = step);

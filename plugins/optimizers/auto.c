/* Picks methods from the problem's size and abilities, and runs them until one settles it. */
#include "support/krylov.h"

#include <stdio.h>

enum {
    MOST_DENSE = 400,    /* variables for a dense Hessian at each step */
    MOST_FACTORED = 2000 /* variables for a Jacobian's QR */
};

#define MOST_FULL_BATCH 2e7 /* weights x rows */

typedef struct {
    bool fallback;
} automatic;

static const tw_option options[] = {
    TW_OPTION(automatic, fallback, TW_BOOL, true, NULL,
              "Try another method when the first ends without an answer."),
    {0},
};

typedef struct {
    const char *spec;  /* NULL ends a plan */
    bool afresh;       /* from the start, and not from the best point so far */
    size_t iterations; /* at most; 0 for the default */
} method;

/* The methods that do not fit the problem are passed over. */
typedef struct {
    const char *reason;
    method methods[5];
} plan;

static plan plan_constrained(const tw_problem *p)
{
    if (p->rows && p->n > MOST_DENSE)
        return (plan){"the problem has constraints, and a Hessian too large to factor",
                      {{.spec = "projected-gd"}, {.spec = "lagrangian"}}};
    if (p->n > MOST_FACTORED && !has_sparse_hessian(p))
        return (plan){"the problem has constraints, and a Hessian too large to factor",
                      {{.spec = "projected-gd"}, {.spec = "lagrangian"}}};
    if (p->n > MOST_DENSE)
        return (plan){"the problem has constraints", {{.spec = "kkt"}, {"lagrangian", true, 0}}};
    return (plan){"the problem has constraints",
                  {{.spec = "kkt"}, {"sqp", true, 0}, {"lagrangian", true, 0}}};
}

static plan plan_residuals(const tw_problem *p)
{
    const char *newton = p->lower ? "kkt" : "trust-region";
    if (p->quadratic)
        return (plan){"this is linear least squares",
                      {{.spec = "levenberg-marquardt"}, {.spec = newton}}};
    return (plan){"the objective is a sum of squares",
                  {{.spec = "levenberg-marquardt"},
                   {.spec = newton},
                   {"{use: levenberg-marquardt, scale: columns}", true, 0},
                   {newton, true, 0}}};
}

static plan plan_network(const tw_problem *p)
{
    const char *lbfgs = "{use: lbfgs, memory: 30}"; /* a pass costs more than the memory does */
    if (p->convex)
        return (plan){"the model is linear and its loss convex",
                      {{.spec = lbfgs}, {.spec = "newton-cg"}}};
    if ((double)p->n * p->rows > MOST_FULL_BATCH && p->rows >= 1000 && !p->lower)
        return (plan){"the network is too large to train on all rows at once; it takes batches of "
                      "128 rows",
                      {{.spec = "{use: adam, batch: 128}"}}};
    return (plan){"the network is small enough to train on all rows at once", {{.spec = lbfgs}}};
}

static plan plan_general(const tw_problem *p)
{
    const bool small = p->n <= MOST_DENSE, curvature = p->hessian || p->product || p->hessian_entries;
    if (p->lower && small && curvature)
        return (plan){"the problem is small and has bounds",
                      {{.spec = "kkt"}, {"sqp", true, 0}, {.spec = "lbfgs"}}};
    if (p->lower)
        return (plan){"the problem has bounds", {{.spec = "lbfgs"}, {.spec = "kkt"}}};
    if (small && curvature)
        return (plan){"the problem is small and has second derivatives",
                      {{.spec = "trust-region"}, {.spec = "bfgs"}, {"newton", true, 0}}};
    if (small)
        return (plan){"the problem is small and has no second derivatives",
                      {{.spec = "bfgs"}, {.spec = "trust-region"}}};
    if (curvature)
        return (plan){"the problem is large and has second derivatives",
                      {{.spec = "trust-region"}, {.spec = "lbfgs"}}};
    return (plan){"the problem is large and has no second derivatives",
                  {{.spec = "lbfgs"}, {.spec = "newton-cg"}}};
}

static plan choose(const tw_problem *p, bool batch)
{
    if (batch)
        return (plan){"the gradients come from minibatches",
                      {{.spec = "adam"}, {.spec = "projected-gd"}}};
    if (p->constraints && p->constraints->count)
        return plan_constrained(p);
    if (p->residual_count && p->n <= MOST_FACTORED)
        return plan_residuals(p);
    return p->rows ? plan_network(p) : plan_general(p);
}

static double violation(const tw_run *run, const tw_point *point)
{
    double worst = 0;
    for (size_t j = 0; j < run->m; j++) {
        const tw_constraints *set = run->problem->constraints;
        worst = fmax(worst, fmax(set->lower[j] - point->c[j], point->c[j] - set->upper[j]));
    }
    return worst;
}

static bool settles(const tw_outcome *outcome)
{
    return outcome->stop == TW_STOP_CONVERGED || outcome->stop == TW_STOP_UNBOUNDED ||
           outcome->stop == TW_STOP_INTERRUPTED || outcome->requested;
}

/* A point that has converged yields only to a feasible one that is lower by more than rounding. */
static bool improves(const tw_run *run, const tw_point *point, const tw_outcome *outcome,
                     const tw_point *best, double first_f)
{
    const double epsilon = run->problem->epsilon;
    const double off = violation(run, point), best_off = violation(run, best);
    if (outcome->stop == TW_STOP_CONVERGED || outcome->stop == TW_STOP_UNBOUNDED)
        return best_off > off || point->f <= best->f + sqrt(epsilon) * fabs(best->f) +
                                                 epsilon * epsilon * fabs(first_f);
    return best_off > 0 || off > 0 ? off < best_off / 2 : point->f < best->f;
}

static const char *name_of(const tw_node *spec)
{
    return spec->text ? spec->text : tw_node_get(spec, "use")->text;
}

typedef struct {
    const tw_point *start;
    tw_point *best, *trial;
    tw_outcome outcome; /* the best point's */
    const char *winner; /* the method that found it, or NULL before the first */
} contest;

static tw_status try_again(tw_run *run, contest *c, const tw_nested *nested, bool afresh)
{
    static const char *const endings[] = {
#define ENDING(code, text) text,
        TW_STOPS(ENDING)
#undef ENDING
    };
    const char *name = name_of(nested->optimizer);
    tw_outcome outcome;
    const tw_status status = tw_minimize(run, nested, afresh ? c->start : c->best, c->trial, &outcome);
    if (status != TW_STOPPED)
        TW_TRY(status);
    const bool better = improves(run, c->trial, &outcome, c->best, c->start->f);
    tw_note(run->scope, "As %s ended `%s`, auto tried %s from %s, and kept the %s result.", c->winner,
            endings[c->outcome.stop], name, afresh ? "the start" : "there",
            better ? "new" : "earlier");
    if (better) {
        tw_point_copy(run, c->best, c->trial);
        c->outcome = outcome;
        c->winner = name;
    }
    return status;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    const automatic *a = state;
    const plan chosen = choose(run->problem, run->batch);
    tw_point *start = tw_point_new(run); /* `at` follows the nested runs */
    contest c = {.start = start, .best = next};
    if (!start)
        return TW_NO_MEMORY;
    tw_point_copy(run, start, at);

    for (const method *m = chosen.methods; m->spec; m++) {
        tw_nested nested = {.size = sizeof nested, .iterations = m->iterations};
        TW_TRY(tw_parse(run->scope, m->spec, &nested.optimizer));
        if (tw_fits(run->scope, TW_KIND_OPTIMIZER, nested.optimizer, run->problem, 0) != TW_OK)
            continue;
        if (!c.winner) {
            c.winner = name_of(nested.optimizer);
            tw_note(run->scope, "auto chose %s, as %s.", c.winner, chosen.reason);
            TW_TRY(tw_minimize(run, &nested, start, next, &c.outcome));
        } else {
            c.trial = c.trial ? c.trial : tw_point_new(run);
            TW_TRY(c.trial ? try_again(run, &c, &nested, m->afresh) : TW_NO_MEMORY);
        }
        if (settles(&c.outcome) || !a->fallback || run->batch)
            break;
    }
    if (!c.winner)
        return tw_fail(run->scope, "no method fits: %s", tw_error(run->scope));
    return tw_conclude(run, &c.outcome);
}

TW_OPTIMIZER(automatic, .name = "auto",
             .doc = "Picks a method from the problem's size and abilities, says which, and tries "
                    "another if that one ends without an answer.",
             .honours = TW_CONSTRAINTS, .options = options, .step = step);

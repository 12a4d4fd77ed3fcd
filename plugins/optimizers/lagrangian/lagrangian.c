/* The min-max of the Lagrangian, augmented: Nocedal and Wright, Numerical Optimization, 17.3, with
 * the safeguards of Birgin and Martínez, Practical Augmented Lagrangian Methods, 2014.
 *
 * A step minimizes A in x with a nested optimizer, then ascends in the multipliers. The weight of
 * constraint i is rho_i = penalty F / C_i^2, where F and C_i are how much f and c_i change when
 * each variable moves by its own size, so that no unit matters. */
#include "augmented.h"

#include <float.h>

typedef struct {
    const tw_node *optimizer;
    double penalty;
    size_t inner_iterations;

    augmented a;
    double *size, *gradient; /* [n] */
    double *reach, *w;       /* [m] C, and room for weights */
    double f_reach;          /* F */
    double error;            /* the largest |r_i| / C_i after the last step */
    double least_error, least_gradient;
    unsigned idle;   /* steps since either of those fell */
    unsigned nudges; /* away from a stationary point of the violation */
    bool stuck;      /* at one now */
} lagrangian;

static const tw_option options[] = {
    TW_OPTION(lagrangian, optimizer, TW_PLUGIN, "{use: lbfgs, memory: 30}", "optimizer",
              "Minimizes in x. It may have a `batch` and a `stop`, and must honour any bounds."),
    TW_OPTION(lagrangian, penalty, TW_DOUBLE, 10, "(0, inf)",
              "The first weight of the squared violations, with the objective and each constraint "
              "scaled to 1. It grows while they fall too slowly."),
    TW_OPTION(lagrangian, inner_iterations, TW_SIZE, 2000, "[1, inf)",
              "The most steps in x between two in the multipliers."),
    {0},
};

static const double GROWTH = 10, LARGEST_PENALTY = 1e20;
static const double INNER_REDUCTION = 1e-3; /* of the gradient, in one minimization */
enum { PATIENCE = 6, NUDGES = 2 };

static bool is_constrained(const tw_problem *problem)
{
    return problem->constraints && problem->constraints->count;
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const lagrangian *l = state;
    const tw_problem outline = augmented_outline(problem);
    return tw_fits(scope, TW_KIND_OPTIMIZER, l->optimizer,
                   is_constrained(problem) ? &outline : problem, uses);
}

static tw_status init(void *state, tw_run *run)
{
    lagrangian *l = state;
    if (!run->m)
        return TW_OK;
    l->size = tw_vector(run);
    l->gradient = tw_vector(run);
    l->reach = tw_doubles(run->scope, run->m);
    l->w = tw_doubles(run->scope, run->m);
    l->error = l->least_error = l->least_gradient = INFINITY;
    return augmented_init(&l->a, run);
}

static double violation(const augmented *a, size_t i)
{
    const double c = a->point->c[i];
    return c - fmax(a->set->lower[i], fmin(c, a->set->upper[i]));
}

static bool presses_on_bound(const tw_run *run, const double *x, const double *g, size_t j)
{
    return run->lower && x[j] == (g[j] > 0 ? run->lower[j] : run->upper[j]);
}

static void set_weights(lagrangian *l)
{
    for (size_t i = 0; i < l->a.run->m; i++)
        l->a.rho[i] = l->penalty * l->f_reach / l->reach[i] / l->reach[i];
}

/* A variable at zero borrows the mean size of the others. */
static void measure_sizes(lagrangian *l, const tw_run *run, const double *x)
{
    const double mean = tw_norm(run->n, x) / sqrt((double)run->n);
    for (size_t j = 0; j < run->n; j++) {
        l->size[j] = fabs(x[j]) > 1e-8 * mean ? fabs(x[j]) : mean > 0 ? mean : 1;
        if (run->lower)
            l->size[j] = fmin(l->size[j], run->upper[j] - run->lower[j]);
    }
}

static void measure_reach(lagrangian *l, const tw_run *run)
{
    const augmented *a = &l->a;
    const tw_pattern *pattern = &a->set->jacobian_pattern;
    measure_sizes(l, run, a->point->x);
    for (size_t j = 0; j < run->n; j++)
        l->gradient[j] = a->point->g[j] * l->size[j];
    const double by_slope = tw_norm(run->n, l->gradient), by_value = fabs(a->point->f);
    l->f_reach = by_slope > 0 ? by_slope : by_value > 0 ? by_value : 1;

    for (size_t i = 0; i < run->m; i++)
        l->reach[i] = fabs(violation(a, i));
    for (size_t k = 0; k < pattern->count; k++) {
        double *reach = l->reach + pattern->rows[k];
        *reach = hypot(*reach, a->jacobian[k] * l->size[pattern->columns[k]]);
    }
    for (size_t i = 0; i < run->m; i++) { /* one that is flat here has only its slack to go by */
        const double c = a->point->c[i];
        const double slack = fmin(c - a->set->lower[i], a->set->upper[i] - c);
        l->reach[i] = fmax(l->reach[i], isfinite(slack) ? slack : 0);
        l->reach[i] = l->reach[i] > 0 ? l->reach[i] : 1;
    }
    set_weights(l);
}

static double scaled_error(const lagrangian *l)
{
    double error = 0;
    for (size_t i = 0; i < l->a.run->m; i++)
        error = fmax(error, fabs(l->a.r[i]) / l->reach[i]);
    return error;
}

/* The largest entry of A's gradient that no bound absorbs. */
static double free_gradient(lagrangian *l, const tw_run *run)
{
    double largest = 0;
    augmented_update(&l->a, l->gradient);
    for (size_t j = 0; j < run->n; j++)
        if (!presses_on_bound(run, l->a.point->x, l->gradient, j))
            largest = fmax(largest, fabs(l->gradient[j]));
    return largest;
}

/* Whether the weighted squares of the violations would hardly change if a variable moved by its
 * own size. */
static bool violation_is_stationary(lagrangian *l, const tw_run *run)
{
    const double *x = l->a.point->x;
    double squares = 0, change = 0;
    for (size_t i = 0; i < run->m; i++) {
        l->w[i] = violation(&l->a, i) / l->reach[i] / l->reach[i];
        squares += l->w[i] * violation(&l->a, i);
    }
    tw_fill(run->n, 0, l->gradient);
    augmented_add_rows(&l->a, l->w, l->gradient);
    for (size_t j = 0; j < run->n; j++)
        if (!presses_on_bound(run, x, l->gradient, j))
            change = fmax(change, fabs(l->gradient[j]) * fmax(l->size[j], fabs(x[j])));
    return squares > 1e-16 && change <= 1e-6 * squares;
}

/* A stationary violation may be at its maximum or a saddle, as where a constraint is flat. */
static tw_status nudge(lagrangian *l, tw_run *run, const tw_point *at, tw_point *next)
{
    for (size_t j = 0; j < run->n; j++)
        next->x[j] = at->x[j] + 0.1 * l->size[j] * tw_normal(run->random);
    tw_clamp(run, next->x);
    const tw_status status = tw_evaluate(run, next);
    if (status == TW_UNDEFINED)
        tw_point_copy(run, next, at);
    l->nudges++;
    l->stuck = false;
    return status == TW_UNDEFINED ? TW_OK : status;
}

/* Takes `next` from the start of a minimization to its end. */
static tw_status minimize(lagrangian *l, tw_run *run, tw_point *next, tw_outcome *outcome)
{
    const tw_nested inner = {.size = sizeof inner,
                             .optimizer = l->optimizer,
                             .problem = &l->a.problem,
                             .gradient = fmax(INNER_REDUCTION * free_gradient(l, run), DBL_MIN),
                             .iterations = l->inner_iterations};
    TW_TRY(tw_minimize(run, &inner, next, next, outcome));
    next->batch = (tw_batch){0};
    TW_TRY(tw_evaluate(run, next));
    return augmented_adopt(&l->a, next);
}

/* A weak penalty may not hold x against an objective that falls steeply outside the feasible set.
 * The minimization is then made again with a stronger one. */
static tw_status descend(lagrangian *l, tw_run *run, const tw_point *at, tw_point *next,
                         tw_outcome *outcome)
{
    for (;;) {
        if (l->stuck)
            TW_TRY(nudge(l, run, at, next));
        else
            tw_point_copy(run, next, at);
        TW_TRY(augmented_adopt(&l->a, next));
        if (run->steps == 0)
            measure_reach(l, run);
        TW_TRY(minimize(l, run, next, outcome));
        augmented_update(&l->a, NULL);
        const bool escaped = scaled_error(l) > 1e3 && !(scaled_error(l) < 10 * l->error && run->steps);
        if (!escaped || l->penalty >= LARGEST_PENALTY)
            return TW_OK;
        l->penalty *= GROWTH;
        set_weights(l);
    }
}

static void give_multipliers(lagrangian *l, const tw_run *run, tw_point *next)
{
    tw_copy(run->m, l->a.point->y, next->y);
    for (size_t j = 0; run->lower && j < run->n; j++)
        next->z[j] = presses_on_bound(run, next->x, l->gradient, j) ? -l->gradient[j] : 0;
    next->has_multipliers = true;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    lagrangian *l = state;
    tw_outcome outcome = {0};
    if (!run->m) {
        const tw_nested whole = {.size = sizeof whole, .optimizer = l->optimizer};
        TW_TRY(tw_minimize(run, &whole, at, next, &outcome));
        return tw_conclude(run, &outcome);
    }
    if (l->idle >= PATIENCE)
        return TW_STALLED;

    TW_TRY(descend(l, run, at, next, &outcome));
    const double gradient = free_gradient(l, run), error = scaled_error(l);
    give_multipliers(l, run, next);
    if (outcome.stop == TW_STOP_UNBOUNDED || (outcome.stop == TW_STOP_FAILED && !outcome.iterations))
        return tw_conclude(run, &outcome);

    const bool slow = error > l->error / 4 && error > 100 * DBL_EPSILON;
    l->stuck = slow && violation_is_stationary(l, run);
    if (l->stuck && l->nudges >= NUDGES)
        return tw_conclude(run, &(tw_outcome){.stop = TW_STOP_INFEASIBLE,
                                              .message = "The violation is at a local minimum."});

    /* After a minimization that was cut short, a slow fall is little evidence against the penalty. */
    const bool cut_short = outcome.stop == TW_STOP_LIMIT && gradient > 0;
    const bool raise = slow && l->penalty < LARGEST_PENALTY && !(cut_short && error < l->error);
    const bool progress = error < 0.9 * l->least_error || gradient < 0.5 * l->least_gradient;
    l->idle = progress || (raise && error > 1e-8) ? 0 : l->idle + 1;
    l->least_error = fmin(l->least_error, error);
    l->least_gradient = fmin(l->least_gradient, gradient);
    l->error = error;
    tw_copy(run->m, next->y, l->a.y);
    l->penalty *= !raise ? 1 : cut_short ? 2 : GROWTH;
    set_weights(l);
    return TW_OK;
}

TW_OPTIMIZER(lagrangian,
             .doc = "The augmented Lagrangian method, for any constraints at any size: another "
                    "optimizer minimizes in x, and each step then ascends in the multipliers.",
             .needs = TW_GRADIENT | TW_ALL_ROWS, .honours = TW_CONSTRAINTS, .options = options,
             .fits = fits, .init = init, .step = step);

/* Gauss-Newton steps in a trust region, with geodesic acceleration: Transtrum and
 * Sethna, Improvements to the Levenberg-Marquardt algorithm, 2012. A step that the region does not
 * cut short is not accelerated, and costs one pass over the data. */
#include "linear.h"

enum { BOTH, COLUMNS, SIZES };

/* The longest acceleration, relative to the step, that is accepted: the paper's alpha. */
#define MOST_ACCELERATION 0.75

/* A column's remembered length falls by at most this factor a step (empirical). */
#define SCALE_MEMORY 0.9

typedef struct {
    int scale;
    bool acceleration;

    linear linear;
    tw_region region;
    tw_point *here;                 /* `at` with its gradient */
    double *triangle, *qtr;         /* of the trial */
    double *d, *a;                  /* [n] the step, and its acceleration */
    double *longest;                /* [n] the columns' lengths, as remembered */
    double *r, *shifted, *jacobian; /* for a problem without `bend` */
    bool differenced;               /* r and the Jacobian are those of `here` */
} marquardt;

static const tw_option options[] = {
    TW_OPTION(marquardt, scale, TW_CHOICE, both, "both|columns|sizes",
              "What measures a variable's step: its effect on the residuals (`columns`), its own "
              "size (`sizes`), or whichever allows less."),
    TW_OPTION(marquardt, acceleration, TW_BOOL, true, NULL,
              "Correct the steps for the residuals' curvature (geodesic acceleration)."),
    {0},
};

static double jacobian_bytes(const marquardt *m, const tw_problem *problem)
{
    const bool differences = m->acceleration && !problem->bend && !problem->quadratic;
    return differences ? (problem->n + 2.0) * problem->residual_count * sizeof(double) : 0;
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const double n = problem->n;
    (void)uses;
    return tw_room(scope, 5 * n * n * sizeof(double) + jacobian_bytes(state, problem),
                   "factoring the Jacobian", "use newton-cg or lbfgs");
}

static tw_status init(void *state, tw_run *run)
{
    marquardt *m = state;
    const size_t n = run->n, rows = run->problem->residual_count;
    m->here = tw_point_new(run);
    m->triangle = tw_doubles(run->scope, n * n);
    m->qtr = tw_vector(run);
    m->d = tw_vector(run);
    m->a = tw_vector(run);
    m->longest = tw_vector(run);
    if (jacobian_bytes(m, run->problem) > 0) {
        m->r = tw_doubles(run->scope, rows);
        m->shifted = tw_doubles(run->scope, rows);
        m->jacobian = tw_doubles(run->scope, rows * n);
    }
    return linear_init(&m->linear, run);
}

/* By columns alone, a variable with little effect may step to where it has none, and stay.
 * So a change by its own size counts as much as removing the whole residual. */
static void choose_scale(marquardt *m, const tw_run *run)
{
    linear *l = &m->linear;
    const double residual = sqrt(2 * m->here->f);
    for (size_t i = 0; i < run->n; i++) {
        l->lengths[i] = tw_norm(i + 1, l->triangle + i * run->n);
        const double size = tw_typical_size(m->here->x[i], run->start[i], 0);
        const double by_size = size > 0 && m->scale != COLUMNS ? residual / size : 0;
        m->longest[i] = fmax(SCALE_MEMORY * m->longest[i], l->lengths[i]);
        l->scale[i] = m->scale == SIZES && by_size > 0 ? by_size : fmax(m->longest[i], by_size);
        if (run->problem->quadratic)
            l->scale[i] = l->lengths[i];
    }
}

/* J' r_vv, with r_vv = 2 (r(x + h d) - r - h J d) / h^2. */
static tw_status curvature_by_difference(marquardt *m, tw_run *run, tw_point *spare)
{
    const size_t n = run->n, rows = run->problem->residual_count;
    const double h = 0.1; /* as in the paper */
    if (!m->differenced)
        TW_TRY(tw_residuals(run, m->here, m->r, m->jacobian));
    m->differenced = true;
    tw_along(n, m->here->x, h, m->d, spare->x);
    tw_clamp(run, spare->x);
    TW_TRY(tw_residuals(run, spare, m->shifted, NULL));
    tw_axpy(rows, -1, m->r, m->shifted);
    tw_gemv('N', rows, n, -h, m->jacobian, rows, m->d, 1, m->shifted);
    tw_gemv('T', rows, n, 2 / (h * h), m->jacobian, rows, m->shifted, 0, m->a);
    return TW_OK;
}

/* Adds half the acceleration to the step, and gives its length relative to the step's. */
static tw_status accelerate(marquardt *m, tw_run *run, double length, tw_point *spare,
                            double *ratio)
{
    const tw_problem *problem = run->problem;
    if (problem->bend)
        TW_TRY(tw_charge(run, TW_PRODUCTS, 1, 1));
    const tw_status status = problem->bend ? problem->bend(problem->self, m->here, m->d, m->a)
                                           : curvature_by_difference(m, run, spare);
    if (status != TW_OK || !tw_finite(run->n, m->a))
        return tw_allow_undefined(status);
    linear_resolve(&m->linear, m->a);
    *ratio = linear_length(&m->linear, m->a) / length;
    tw_axpy(run->n, 0.5, m->a, m->d);
    return TW_OK;
}

/* Rounding may leave x + (bound - x) just short of the bound. */
static void land_on_bounds(const tw_run *run, const double *x, double *d)
{
    for (size_t i = 0; run->lower && i < run->n; i++)
        if (d[i] == run->lower[i] - x[i] || d[i] == run->upper[i] - x[i])
            d[i] *= 2;
}

/* Returns as tw_region_update. */
static tw_status attempt(marquardt *m, tw_run *run, tw_point *next)
{
    linear *l = &m->linear;
    const tw_region_step proposal = linear_solve(l, run, m->here, m->region.radius, m->d);
    if (!(proposal.predicted > 0))
        return TW_STALLED;
    if (m->acceleration && !run->problem->quadratic && l->damping > 0 && !l->blocked) {
        double ratio = 0;
        TW_TRY(accelerate(m, run, proposal.length, next, &ratio));
        if (ratio > MOST_ACCELERATION)
            return tw_region_shrink(&m->region, proposal.length,
                                    fmax(0.2, 0.7 * MOST_ACCELERATION / ratio));
    }
    land_on_bounds(run, m->here->x, m->d);
    tw_status status = tw_place_step(run, m->here, m->d, next);
    if (status == TW_OK)
        status = tw_factor(run, next, m->triangle, m->qtr);
    return tw_region_update(&m->region, run, m->here, next, status, proposal);
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    marquardt *m = state;
    linear *l = &m->linear;
    tw_point_copy(run, m->here, at);
    if (run->steps == 0)
        TW_TRY(tw_factor(run, m->here, l->triangle, l->qtr));
    choose_scale(m, run);
    const double reducible = linear_reducible(l, run, m->here);
    if (run->steps == 0)
        m->region.radius =
            run->problem->quadratic ? 1e300 : fmax(linear_length(l, at->x), reducible) / 2;
    TW_TRY(tw_progress_check(&m->region.progress, run, m->here, reducible));

    tw_status status;
    m->differenced = false;
    do
        status = attempt(m, run, next);
    while (status == TW_UNDEFINED);
    TW_TRY(status);
    tw_copy(run->n * run->n, m->triangle, l->triangle);
    tw_copy(run->n, m->qtr, l->qtr);
    return TW_OK;
}

TW_OPTIMIZER(marquardt, .name = "levenberg-marquardt",
             .doc = "For least squares, with or without bounds. It works on the Jacobian's QR "
                    "factors, and so stays accurate where Newton's method cannot.",
             .needs = TW_RESIDUALS | TW_ALL_ROWS, .honours = TW_BOUNDS, .options = options,
             .fits = fits, .init = init, .step = step);

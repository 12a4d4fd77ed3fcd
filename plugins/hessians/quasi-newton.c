/* The inverse P that BFGS builds from the steps s of an optimizer and the changes y in its
 * gradient: Nocedal and Wright, Numerical Optimization, 6.1. */
#include <talweg/kit/dense.h>
#include <talweg/kit/secant.h>
#include <talweg/plugin.h>

/* For the line searches of an analysis; empirical. */
#define RESTART_FRACTION 1e-3 /* of the model's gradient, at which it starts from a new offset */
#define LEAST_CONJUGATE 1e-6  /* of a step that must be left after conjugation */

typedef struct {
    size_t n;
    double *p;               /* [n x n] */
    double *b;               /* [n x n] P^-1, updated beside it; NULL unless it will be asked for */
    double *x, *g;           /* [n] at the previous point */
    double *s, *y;           /* [n] */
    double *work;            /* [n] */
    double *steps, *changes; /* [n x n] in an analysis: each s and y so far, scaled to s'y = 1 */
    bool started, scaled;
} quasi_newton;

static bool needs_b(unsigned uses)
{
    return uses & (TW_USE_PRODUCT | TW_USE_MATRIX | TW_USE_DIAGONAL);
}

static tw_status check_memory(tw_scope *scope, size_t n, double matrices)
{
    return tw_room(scope, 8 * matrices * n * n, "the quasi-Newton matrix",
                   "use the optimizer `lbfgs`, or the estimator `diagonal` or `kronecker`");
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    (void)state;
    return check_memory(scope, problem->n, 1 + needs_b(uses));
}

static tw_status init(void *state, tw_scope *scope, tw_run *run, unsigned uses)
{
    quasi_newton *q = state;
    const size_t n = q->n = run->n;
    if (run->analysing) {
        TW_TRY(check_memory(scope, n, 3 + needs_b(uses)));
        q->steps = tw_doubles(scope, n * n);
        q->changes = tw_doubles(scope, n * n);
    }
    q->p = tw_doubles(scope, n * n);
    q->b = needs_b(uses) ? tw_doubles(scope, n * n) : NULL;
    q->x = tw_doubles(scope, n);
    q->g = tw_doubles(scope, n);
    q->s = tw_doubles(scope, n);
    q->y = tw_doubles(scope, n);
    q->work = tw_doubles(scope, n);
    return tw_allocated(scope);
}

static void reset(quasi_newton *q, double scale)
{
    tw_bfgs_reset(q->n, q->p, scale);
    if (q->b)
        tw_bfgs_reset(q->n, q->b, 1 / scale);
}

/* The update for q->s and q->y. The first pair also scales the initial matrix, by (6.20). */
static bool add_pair(quasi_newton *q)
{
    const size_t n = q->n;
    const double sy = tw_dot(n, q->s, q->y), scale = sy / tw_dot(n, q->y, q->y);
    if (!q->scaled && scale > 0 && isfinite(scale)) {
        reset(q, scale);
        q->scaled = true;
    }
    if (!tw_bfgs_update(n, q->p, q->s, q->y, q->work))
        return false;
    if (q->b) { /* B <- B - B s s' B / s'Bs + y y' / s'y */
        double *bs = q->work;
        tw_gemv('T', n, n, 1, q->b, n, q->s, 0, bs);
        const double sbs = tw_dot(n, q->s, bs), removed = sbs > 0 ? 1 / sbs : 0, added = 1 / sy;
        for (size_t j = 0; j < n; j++)
            for (size_t i = 0; i < n; i++)
                q->b[i + j * n] += q->y[i] * q->y[j] * added - bs[i] * bs[j] * removed;
    }
    return true;
}

/* Exact line searches make the steps conjugate; this undoes what rounding does to that. Returns the
 * fraction of the step's length that is left. */
static double conjugate(quasi_newton *q, size_t taken)
{
    const size_t n = q->n;
    const double length = tw_norm(n, q->s);
    for (int pass = 0; taken && pass < 2; pass++) {
        tw_gemv('T', n, taken, 1, q->changes, n, q->s, 0, q->work);
        tw_gemv('N', n, taken, -1, q->steps, n, q->work, 1, q->s);
    }
    return tw_norm(n, q->s) / length;
}

static void draw_step(quasi_newton *q, tw_run *run, size_t taken)
{
    for (size_t i = 0; i < q->n; i++)
        q->s[i] = tw_normal(run->random);
    conjugate(q, taken);
}

/* Without an optimizer's steps, BFGS minimizes the quadratic model around the point by n exact line
 * searches. One product gives a search both its length and y. It starts from a random offset, and
 * takes a new one, conjugate to the steps so far, before the gradient is lost in rounding. */
static tw_status minimize_model(quasi_newton *q, tw_run *run, const tw_point *at)
{
    const size_t n = q->n;
    size_t taken = 0;
    double largest_product = 0, restart_norm = INFINITY;
    reset(q, 1);
    q->scaled = false;
    for (size_t k = 0; k < n; k++) {
        if (tw_norm(n, q->g) <= restart_norm) {
            draw_step(q, run, taken);
            TW_TRY(tw_product(run, at, q->s, q->g));
            restart_norm = RESTART_FRACTION * tw_norm(n, q->g);
        }
        tw_gemv('T', n, n, 1, q->p, n, q->g, 0, q->s);
        if (!(conjugate(q, taken) > LEAST_CONJUGATE))
            draw_step(q, run, taken);
        tw_scale(n, 1 / tw_norm(n, q->s), q->s, q->s);
        TW_TRY(tw_product(run, at, q->s, q->y));
        const double curvature = tw_dot(n, q->s, q->y);
        largest_product = fmax(largest_product, tw_norm(n, q->y));
        if (!(curvature > 8 * run->problem->epsilon * largest_product) || !add_pair(q)) {
            restart_norm = INFINITY;
            continue;
        }
        tw_scale(n, 1 / sqrt(curvature), q->s, q->steps + taken * n);
        tw_scale(n, 1 / sqrt(curvature), q->y, q->changes + taken++ * n);
        tw_axpy(n, -tw_dot(n, q->g, q->s) / curvature, q->y, q->g);
    }
    tw_note(
        run->scope,
        "`quasi-newton` had no steps to learn from, so BFGS made %zu exact line searches on the "
        "quadratic model around the point; %zu found no positive curvature and were skipped.",
        n, n - taken);
    return TW_OK;
}

static tw_status update(void *state, tw_run *run, const tw_point *at)
{
    quasi_newton *q = state;
    const size_t n = q->n;
    if (run->analysing)
        return minimize_model(q, run, at);
    if (q->started) {
        tw_along(n, at->x, -1, q->x, q->s);
        tw_along(n, at->g, -1, q->g, q->y);
        add_pair(q);
    } else {
        const double norm = tw_norm(n, at->g);
        reset(q, norm > 1e-100 ? 1 / norm : 1); /* a first step of length 1 */
    }
    q->started = true;
    tw_copy(n, at->x, q->x);
    tw_copy(n, at->g, q->g);
    return TW_OK;
}

static tw_status product(void *state, tw_run *run, const tw_point *at, const double *v, double *bv)
{
    const quasi_newton *q = state;
    (void)at;
    tw_gemv('T', run->n, run->n, 1, q->b, run->n, v, 0, bv);
    return TW_OK;
}

static tw_status matrix(void *state, tw_run *run, const tw_point *at, double *b)
{
    const quasi_newton *q = state;
    (void)at;
    tw_copy(run->n * run->n, q->b, b);
    return TW_OK;
}

static tw_status solve(void *state, tw_run *run, const tw_point *at, const double *v, double *out)
{
    const quasi_newton *q = state;
    (void)at;
    tw_gemv('T', run->n, run->n, 1, q->p, run->n, v, 0, out);
    return TW_OK;
}

static tw_status inverse(void *state, tw_run *run, const tw_point *at, double *p)
{
    const quasi_newton *q = state;
    (void)at;
    tw_copy(run->n * run->n, q->p, p);
    return TW_OK;
}

TW_HESSIAN(quasi_newton, .name = "quasi-newton",
           .doc = "The inverse that BFGS builds from an optimizer's steps. In an analysis it is "
                  "built by n exact line searches around the point.",
           .fits = fits, .init = init, .update = update, .product = product, .matrix = matrix,
           .solve = solve, .inverse = inverse);

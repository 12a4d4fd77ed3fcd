/* Nonlinear conjugate gradients, d <- -g + beta d, with the beta of Dai and Kou (SIAM J. Optim. 23,
 * 2013). It is Hestenes and Stiefel's after an exact search, and descends after an inexact one. */
#include <talweg/kit/line.h>

#define WOLFE_CURVATURE 0.01 /* conjugacy needs an accurate search (empirical) */
#define ETA 0.5              /* Dai and Kou's truncation of beta */

typedef struct {
    const tw_node *search;

    tw_instance searcher;
    double *d, *w;    /* [n] the direction, and the gradient's weights in it: ones until a stall */
    double beta;      /* 0 to start afresh */
    double curvature; /* d'Hd / d'W^-1 d along the last step, or 0 */
} cg;

static const tw_option options[] = {
    TW_OPTION(cg, search, TW_PLUGIN, "strong-wolfe", "search", "The line search."),
    {0},
};

static tw_status init(void *state, tw_run *run)
{
    cg *c = state;
    c->d = tw_vector(run);
    c->w = tw_vector(run);
    TW_TRY(tw_allocated(run->scope));
    tw_fill(run->n, 1, c->w);
    return tw_search_open(run, c->search, &c->searcher);
}

static void update_beta(cg *c, size_t n, const double *before, const double *g, double length)
{
    double gy = 0, dy = 0, yy = 0, gd = 0, dd = 0;
#pragma omp simd reduction(+ : gy, dy, yy, gd, dd)
    for (size_t i = 0; i < n; i++) {
        const double y = g[i] - before[i], d = c->d[i];
        gy += g[i] * c->w[i] * y;
        dy += d * y;
        yy += y * c->w[i] * y;
        gd += g[i] * d;
        dd += d * d / c->w[i];
    }
    const double beta = fmax(gy / dy - yy / dy * (gd / dy), ETA * gd / dd);
    c->beta = dy > 0 && isfinite(beta) ? beta : 0;
    c->curvature = dy / dd / length;
}

static tw_status descend(cg *c, tw_run *run, const tw_point *at, tw_point *next)
{
    const size_t n = run->n;
    double slope = 0, dd = 0;
#pragma omp simd reduction(+ : slope, dd)
    for (size_t i = 0; i < n; i++) {
        const double d = c->d[i] = c->beta * c->d[i] - c->w[i] * at->g[i];
        slope += at->g[i] * d;
        dd += d * d / c->w[i];
    }
    const double guess = -slope / dd / c->curvature;
    tw_line line = {.direction = c->d, .step = guess, .curvature = WOLFE_CURVATURE};
    if (!(guess > 0 && isfinite(guess)))
        line.step = tw_line_first_step(run, at, c->d);
    TW_TRY(tw_search(&c->searcher, run, at, &line, next));
    update_beta(c, n, at->g, next->g, line.step);
    return TW_OK;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    cg *c = state;
    tw_status status = descend(c, run, at, next);
    for (int attempt = 0; status == TW_STALLED && attempt < TW_LINE_RESTARTS; attempt++) {
        c->beta = c->curvature = 0;
        tw_line_restart_weights(run->n, at->x, attempt, c->w);
        status = descend(c, run, at, next);
    }
    return tw_line_outcome(run, status, at, next);
}

TW_OPTIMIZER(cg,
             .doc = "Nonlinear conjugate gradients. It keeps a single vector, and takes more "
                    "evaluations than `lbfgs`.",
             .needs = TW_GRADIENT, .options = options, .init = init, .step = step);

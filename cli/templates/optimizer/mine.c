/* Gradient descent with the step length of Barzilai and Borwein, cut back until f falls. */
#include <talweg/plugin.h>

typedef struct {
    double shrink; /* an option: checked and set before the first step */
    double length; /* the rest starts as zero; arrays would come from tw_vector, in an `init` */
} descent;

static const tw_option options[] = {
    TW_OPTION(descent, shrink, TW_DOUBLE, 0.5, "(0, 1)", "Shortens a step that fails."),
    {0},
};

/* Reads `at`, writes next->x and evaluates it. The core counts, times and decides when to stop. */
static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    descent *d = state;
    const double gg = tw_dot(run->n, at->g, at->g);
    double t = d->length > 0 ? d->length : 1 / sqrt(1 + gg);
    for (int tries = 0; tries < 100; tries++, t *= d->shrink) {
        tw_along(run->n, at->x, -t, at->g, next->x); /* x - t g */
        const tw_status status = tw_evaluate(run, next);
        if (status != TW_OK && status != TW_UNDEFINED)
            return status; /* such as TW_STOPPED, when the budget is spent */
        if (status == TW_OK && next->f < at->f - 1e-4 * t * gg) {
            const double flattening = gg - tw_dot(run->n, at->g, next->g);
            d->length = flattening > 0 ? t * gg / flattening : 2 * t;
            return TW_OK;
        }
    }
    return TW_STALLED;
}

/* To take bounds too, keep x inside them with tw_clamp, and add .honours = TW_BOUNDS. */
TW_OPTIMIZER(descent, .name = "mine", .doc = "Gradient descent with secant step lengths.",
             .options = options, .needs = TW_GRADIENT | TW_ALL_ROWS, .step = step);

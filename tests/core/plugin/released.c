/* An optimizer as the manual of version 0.2 has it written, in C that is C++ too. Never change it:
 * such sources must compile against all later headers. */
#include <talweg/plugin.h>

typedef struct {
    const tw_node *then;
    double shrink;
    tw_point *trial;
} released;

static const tw_option options[] = {
    TW_OPTION(released, then, TW_PLUGIN, lbfgs, "optimizer", "Takes over after one step."),
    TW_OPTION(released, shrink, TW_DOUBLE, 0.5, "(0, 1)", "The length of that step."),
    {0},
};

static tw_status init(void *state, tw_run *run)
{
    released *r = (released *)state;
    r->trial = tw_point_new(run);
    return r->trial ? TW_OK : TW_NO_MEMORY;
}

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    const released *r = (const released *)state;
    const tw_nested nested = {.size = sizeof nested, .optimizer = r->then};
    tw_outcome outcome;
    tw_along(run->n, at->x, -r->shrink, at->g, r->trial->x);
    TW_TRY(tw_minimize(run, &nested, r->trial, next, &outcome));
    return tw_conclude(run, &outcome);
}

TW_OPTIMIZER(released, .doc = "A gradient step, and then another optimizer.", .options = options,
             .needs = TW_GRADIENT | TW_ALL_ROWS, .init = init, .step = step);

/* Clipped gradient steps, shorter in the layers that have more inputs. */
#include <talweg/plugin.h>

typedef struct {
    int halvings;
} layerwise;

static tw_status step(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    layerwise *l = state;
    /* The kernels work on whole arrays, in the widest instructions of this CPU. */
    tw_kernels_get(run->scope)->f64->tanh(run->n, at->g, next->x);

    /* The layers' shapes. A problem that is not a network has none. */
    const tw_blocks *layers = tw_extension(run->problem, TW_BLOCKS);
    for (size_t k = 0; layers && k < layers->count; k++) {
        const tw_block *b = &layers->blocks[k];
        tw_scale(b->size, 1 / sqrt((double)b->inputs), next->x + b->offset, next->x + b->offset);
    }
    tw_along(run->n, at->x, -ldexp(1, -l->halvings), next->x, next->x);

    /* `next` comes with the next batch. Two values compare only on the same rows. */
    const tw_batch following = next->batch;
    next->batch = at->batch;
    TW_TRY(tw_value(run, next));
    l->halvings += next->f > at->f;
    next->batch = following;
    return tw_evaluate(run, next);
}

TW_OPTIMIZER(layerwise, .doc = "Clipped steps, scaled by layer.", .needs = TW_GRADIENT,
             .step = step);

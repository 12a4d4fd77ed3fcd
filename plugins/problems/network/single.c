/* The float32 engine: the float64 engine's sources over another tw_real, and adapters that let it
 * run a layer or a loss that has only float64 functions. */
#define TW_SINGLE
// NOLINTBEGIN(bugprone-suspicious-include): compiled a second time on purpose
#include "engine.c"
#include "input.c"
#include "load.c"
#include "pass.c"
#include "tile.c"
#include "weights.c"
#include "wide.c"
// NOLINTEND(bugprone-suspicious-include)

/* Stands for the plugin's state. */
typedef struct adapter {
    const network *net;
    const layer *layer;
    const tw_kernels_f64 *kernels;
    tw_layer_functions layer_functions;
    tw_loss_functions loss_functions;
} adapter;

/* Takes `count` doubles from the scratch at *spare, and fills them unless `from` is NULL. */
static double *widen(double **spare, size_t count, const float *from)
{
    double *to = *spare;
    for (size_t i = 0; from && i < count; i++)
        to[i] = from[i];
    *spare += count;
    return to;
}

static void narrow(size_t count, const double *from, float *to)
{
    if (to)
        weights_convert(count, from, to);
}

static void adapt_activate(const void *state, const tw_real_kernels *kernels, size_t count,
                           const float *x, float *y, float *slope, float *bend)
{
    (void)kernels;
    enum { RUN = 256 };
    const adapter *a = state;
    double wide[4][RUN];
    for (size_t i = 0; i < count; i += RUN) {
        const size_t run = tw_smaller(RUN, count - i);
        widen(&(double *){wide[0]}, run, x + i);
        a->layer->plugin->f64->activate(a->layer->instance.state, a->kernels, run, wide[0], wide[1],
                                        slope ? wide[2] : NULL, bend ? wide[3] : NULL);
        narrow(run, wide[1], y + i);
        narrow(run, wide[2], slope ? slope + i : NULL);
        narrow(run, wide[3], bend ? bend + i : NULL);
    }
}

/* A layer's tile in float64, with what is left of the scratch. */
typedef struct wide_layer {
    tw_layer_tile_f64 tile;
    const tw_layer_functions_f64 *run;
    const void *state;
    size_t parameters, inputs, outputs; /* the lengths of w, x and y */
    double *spare;
} wide_layer;

static wide_layer widen_layer(const adapter *a, const tw_layer_tile *t)
{
    const layer *l = a->layer;
    wide_layer w = {
        {.kernels = a->kernels, .rows = t->rows, .inputs = t->inputs, .outputs = t->outputs},
        l->plugin->f64,
        l->instance.state,
        l->shape.parameters,
        t->inputs * t->rows,
        t->outputs * t->rows,
        (void *)t->scratch};
    w.tile.w = widen(&w.spare, w.parameters, t->w);
    w.tile.x = widen(&w.spare, w.inputs, t->x);
    w.tile.y = widen(&w.spare, w.outputs, t->y);
    w.tile.ones = widen(&w.spare, t->rows, t->ones);
    w.tile.scratch = widen(&w.spare, l->shape.scratch * t->rows, NULL);
    return w;
}

static void adapt_forward(const void *state, const tw_layer_tile *t)
{
    const wide_layer w = widen_layer(state, t);
    w.run->forward(w.state, &w.tile);
    narrow(w.outputs, w.tile.y, t->y);
}

static void adapt_backward(const void *state, const tw_layer_tile *t, const float *dy, float *dx,
                           float *dw)
{
    wide_layer w = widen_layer(state, t);
    double *wide_dx = widen(&w.spare, w.inputs, NULL), *wide_dw = widen(&w.spare, w.parameters, dw);
    w.run->backward(w.state, &w.tile, widen(&w.spare, w.outputs, dy), wide_dx, dw ? wide_dw : NULL);
    narrow(w.inputs, wide_dx, dx);
    narrow(w.parameters, wide_dw, dw);
}

static void adapt_forward_tangent(const void *state, const tw_layer_tile *t, const float *rw,
                                  const float *rx, float *ry)
{
    wide_layer w = widen_layer(state, t);
    const double *wide_rw = widen(&w.spare, w.parameters, rw),
                 *wide_rx = widen(&w.spare, w.inputs, rx);
    w.run->forward_tangent(w.state, &w.tile, wide_rw, wide_rx, w.spare);
    narrow(w.outputs, w.spare, ry);
}

static void adapt_backward_tangent(const void *state, const tw_layer_tile *t, const float *rw,
                                   const float *rx, const float *dy, float *dx, float *dw)
{
    wide_layer w = widen_layer(state, t);
    const double *wide_rw = widen(&w.spare, w.parameters, rw),
                 *wide_rx = widen(&w.spare, w.inputs, rx);
    double *wide_dx = widen(&w.spare, w.inputs, dx), *wide_dw = widen(&w.spare, w.parameters, dw);
    w.run->backward_tangent(w.state, &w.tile, wide_rw, wide_rx, widen(&w.spare, w.outputs, dy),
                            wide_dx, wide_dw);
    narrow(w.inputs, wide_dx, dx);
    narrow(w.parameters, wide_dw, dw);
}

static tw_loss_tile_f64 widen_loss(const adapter *a, const tw_loss_tile *t, double **spare)
{
    const size_t count = t->outputs * t->rows;
    tw_loss_tile_f64 wide = {.kernels = a->kernels, .rows = t->rows, .outputs = t->outputs};
    *spare = (void *)t->scratch;
    wide.z = widen(spare, count, t->z);
    wide.targets = widen(spare, count, t->targets);
    wide.curvature = widen(spare, count, t->curvature);
    wide.scratch = widen(spare, count, NULL);
    return wide;
}

static void adapt_evaluate(const void *state, const tw_loss_tile *t, float *loss, float *slope)
{
    const network *net = ((const adapter *)state)->net;
    double *spare = NULL;
    const tw_loss_tile_f64 wide = widen_loss(state, t, &spare);
    net->likelihood->f64->evaluate(net->unit.state, &wide, spare, spare + t->rows);
    narrow(t->rows, spare, loss);
    narrow(t->outputs * t->rows, spare + t->rows, slope);
    narrow(t->outputs * t->rows, wide.curvature, t->curvature);
}

static void adapt_predict(const void *state, const tw_loss_tile *t, float *out)
{
    const network *net = ((const adapter *)state)->net;
    double *spare = NULL;
    const tw_loss_tile_f64 wide = widen_loss(state, t, &spare);
    net->likelihood->f64->predict(net->unit.state, &wide, spare);
    narrow(t->outputs * t->rows, spare, out);
}

static void adapt_product(const void *state, const tw_loss_tile *t, const float *v, float *out)
{
    const network *net = ((const adapter *)state)->net;
    double *spare = NULL;
    const tw_loss_tile_f64 wide = widen_loss(state, t, &spare);
    const double *wide_v = widen(&spare, t->outputs * t->rows, v);
    net->likelihood->f64->product(net->unit.state, &wide, wide_v, spare);
    narrow(t->outputs * t->rows, spare, out);
}

/* The scratch grows by two floats for each double that the adapters take. */
tw_status engine_adapt(engine *e)
{
    const network *net = e->net;
    adapter *adapters = TW_NEW(net->scope, adapter, net->depth + 1);
    if (!adapters)
        return TW_NO_MEMORY;
    for (size_t i = 0; i <= net->depth; i++)
        adapters[i] = (adapter){.net = net, .kernels = tw_kernels_get(net->scope)->f64};
    for (size_t i = 0; i < net->depth; i++) {
        stage *s = &e->stages[i];
        const tw_shape *shape = &s->layer->shape;
        const bool activation = s->layer->plugin->f64->activate;
        if (s->run)
            continue;
        adapters[i].layer = s->layer;
        adapters[i].layer_functions = (tw_layer_functions){sizeof(tw_layer_functions),
                                                           activation ? adapt_activate : NULL,
                                                           adapt_forward,
                                                           adapt_backward,
                                                           adapt_forward_tangent,
                                                           adapt_backward_tangent};
        s->run = &adapters[i].layer_functions;
        s->state = &adapters[i];
        e->scratch = tw_larger(e->scratch,
                               2 * (3 * shape->inputs + 2 * shape->outputs + 1 + shape->scratch));
        e->more_scratch = tw_larger(e->more_scratch, 6 * shape->parameters);
    }
    if (!e->loss) {
        adapter *a = &adapters[net->depth];
        a->loss_functions = (tw_loss_functions){
            sizeof(tw_loss_functions), adapt_evaluate,
            net->likelihood->f64->predict ? adapt_predict : NULL, adapt_product, NULL};
        e->loss = &a->loss_functions;
        e->loss_state = a;
        e->scratch = tw_larger(e->scratch, 12 * net->outputs);
    }
    return TW_OK;
}

/* Compiled once for each precision. */
#include "cli/check/tiles.h"

#include <float.h>

enum { FENCE = 64, MOST_LOANS = 12 };
#define FENCE_MARK ((tw_real)-12345.5)

/* The arrays that one call works on. */
typedef struct loans {
    tw_scope *scope;
    size_t count;
    struct loan {
        const char *name;
        tw_real *array;
        size_t length;
        double *back; /* where the result goes, or NULL */
    } items[MOST_LOANS];
} loans;

/* A copy of `from`, or with NULL of NaNs. */
static tw_real *lend(loans *l, const char *name, size_t length, const double *from, double *back)
{
    tw_real *array = l->scope ? TW_NEW(l->scope, tw_real, length + FENCE) : NULL;
    if (!array)
        trial_abandon("out of memory");
    for (size_t i = 0; i < length + FENCE; i++)
        array[i] = i >= length ? FENCE_MARK : from ? (tw_real)from[i] : NAN;
    l->items[l->count++] = (struct loan){name, array, length, back};
    return array;
}

static void collect(loans *l, const char *function)
{
    for (const struct loan *each = l->items; each < l->items + l->count; each++) {
        for (size_t i = each->length; i < each->length + FENCE; i++)
            if (each->array[i] != FENCE_MARK)
                trial_abandon("`%s` wrote to %s[%zu], but %s has %zu entries", function, each->name,
                              i, each->name, each->length);
        for (size_t i = 0; each->back && i < each->length; i++)
            each->back[i] = each->array[i];
    }
}

static void forward(loans *l, const layer_call *c, const tw_layer_functions *f,
                    const tw_layer_tile *t)
{
    const size_t count = t->outputs * t->rows;
    const char *name = f->activate ? "activate" : "forward";
    trial_calling(name);
    if (f->activate)
        f->activate(c->layer->state, t->kernels, count, t->x, t->y,
                    c->slope ? lend(l, "slope", count, NULL, c->slope) : NULL,
                    c->bend ? lend(l, "bend", count, NULL, c->bend) : NULL);
    else
        f->forward(c->layer->state, t);
    collect(l, name);
}

static void differentiate(loans *l, const layer_call *c, const tw_layer_functions *f,
                          const tw_layer_tile *t, layer_function function)
{
    static const char *const names[] = {"", "backward", "forward_tangent", "backward_tangent"};
    const size_t p = c->shape.parameters, inputs = t->inputs * t->rows;
    const size_t outputs = t->outputs * t->rows;
    const void *state = c->layer->state;
    const bool with = !c->without_parameters, tangent = function != CALL_BACKWARD;
    const tw_real *rw = tangent && with ? lend(l, "rw", p, c->ru, NULL) : NULL;
    const tw_real *rx = tangent ? lend(l, "rx", inputs, c->ru + p, NULL) : NULL;
    for (size_t i = 0; i < c->shape.scratch * t->rows; i++)
        t->scratch[i] = NAN;
    trial_calling(names[function]);
    if (function == CALL_FORWARD_TANGENT) {
        f->forward_tangent(state, t, rw, rx, lend(l, "ry", outputs, NULL, c->ry));
    } else {
        const tw_real *dy = lend(l, "dy", outputs, c->dy, NULL);
        tw_real *dx = lend(l, "dx", inputs, tangent ? c->du + p : NULL, c->du + p);
        tw_real *dw = with ? lend(l, "dw", p, c->du, c->du) : NULL;
        if (tangent)
            f->backward_tangent(state, t, rw, rx, dy, dx, dw);
        else
            f->backward(state, t, dy, dx, dw);
    }
    collect(l, names[function]);
}

static void call_layer(const layer_call *c, layer_function function)
{
    const tw_layer_functions *f = ((const tw_layer_plugin *)c->layer->plugin)->TW_PRECISION;
    const tw_shape *shape = &c->shape;
    loans l = {.scope = tw_scope_open(c->layer->scope)};
    tw_real *ones = lend(&l, "ones", c->rows, NULL, NULL);
    for (size_t r = 0; r < c->rows; r++)
        ones[r] = 1;
    tw_layer_tile t = {.kernels = tw_kernels_get(l.scope)->TW_PRECISION,
                       .rows = c->rows,
                       .inputs = shape->inputs,
                       .outputs = shape->outputs,
                       .ones = ones};
    t.w = lend(&l, "w", shape->parameters, c->u, NULL);
    t.x = lend(&l, "x", shape->inputs * c->rows, c->u + shape->parameters, NULL);
    t.y = lend(&l, "y", shape->outputs * c->rows, NULL, c->y);
    t.scratch = lend(&l, "scratch", shape->scratch * c->rows, NULL, NULL);
    forward(&l, c, f, &t);
    if (function != CALL_FORWARD)
        differentiate(&l, c, f, &t, function);
    tw_scope_close(l.scope);
}

static void call_loss(const loss_call *c)
{
    const tw_loss_plugin *plugin = c->loss->plugin;
    const tw_loss_functions *f = plugin->TW_PRECISION;
    const size_t count = c->outputs * c->rows;
    const void *state = c->loss->state;
    loans l = {.scope = tw_scope_open(c->loss->scope)};
    tw_loss_tile t = {.rows = c->rows, .outputs = c->outputs};
    t.z = lend(&l, "z", count, c->z, NULL);
    t.kernels = tw_kernels_get(l.scope)->TW_PRECISION;
    t.targets = lend(&l, "targets", plugin->target == TW_TARGET_NUMBERS ? count : c->rows,
                     c->targets, NULL);
    t.curvature = lend(&l, "curvature", count, NULL, c->curvature);
    t.scratch = lend(&l, "scratch", count, NULL, NULL);
    tw_real *values = lend(&l, "loss", c->rows, NULL, c->values);
    trial_calling("evaluate");
    f->evaluate(state, &t, values, lend(&l, "slope", count, NULL, c->slope));
    collect(&l, "evaluate");

    const char *name = c->predicted ? "predict" : c->product ? "product" : "factor";
    double *back = c->predicted ? c->predicted : c->product ? c->product : c->factor;
    tw_real *out = lend(&l, "out", count, NULL, back);
    for (size_t i = 0; i < count; i++)
        t.scratch[i] = NAN;
    t.targets = c->predicted ? NULL : t.targets;
    trial_calling(name);
    if (c->predicted)
        f->predict(state, &t, out);
    else if (c->product)
        f->product(state, &t, lend(&l, "v", count, c->v, NULL), out);
    else if (c->factor)
        f->factor(state, &t, c->column, out);
    collect(&l, name);
    tw_scope_close(l.scope);
}

const precision TW_REAL(precision) = {sizeof(tw_real) == sizeof(float) ? FLT_EPSILON : DBL_EPSILON,
                                      call_layer, call_loss};

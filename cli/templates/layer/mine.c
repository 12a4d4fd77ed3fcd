/* y = x + w sin x, with a weight w for each unit. Unit i of row r is at i * rows + r.
 * A layer without parameters needs only `activate`: see talweg/layer.h. */
#include <talweg/plugin.h>
#include <tgmath.h> /* sin and cos in tw_real's precision */

static tw_status init(void *state, tw_scope *scope, tw_shape *shape)
{
    (void)state, (void)scope;
    shape->parameters = shape->inputs; /* they start at zero, unless a `draw` sets them */
    return TW_OK;
}

static void forward(const void *state, const tw_layer_tile *t)
{
    (void)state;
    for (size_t i = 0; i < t->inputs; i++)
        for (size_t k = i * t->rows; k < (i + 1) * t->rows; k++)
            t->y[k] = t->x[k] + t->w[i] * sin(t->x[k]);
}

/* From the loss's gradient in y: writes that in x, and adds to that in w. */
static void backward(const void *state, const tw_layer_tile *t, const tw_real *dy, tw_real *dx,
                     tw_real *dw)
{
    (void)state;
    for (size_t i = 0; i < t->inputs; i++)
        for (size_t k = i * t->rows; k < (i + 1) * t->rows; k++) {
            dx[k] = dy[k] * (1 + t->w[i] * cos(t->x[k]));
            dw[i] += dy[k] * sin(t->x[k]);
        }
}

/* Optional, for exact Hessian products: the derivatives of those two along (rw, rx). */
static void forward_tangent(const void *state, const tw_layer_tile *t, const tw_real *rw,
                            const tw_real *rx, tw_real *ry)
{
    (void)state;
    for (size_t i = 0; i < t->inputs; i++)
        for (size_t k = i * t->rows; k < (i + 1) * t->rows; k++)
            ry[k] = rx[k] * (1 + t->w[i] * cos(t->x[k])) + rw[i] * sin(t->x[k]);
}

static void backward_tangent(const void *state, const tw_layer_tile *t, const tw_real *rw,
                             const tw_real *rx, const tw_real *dy, tw_real *dx, tw_real *dw)
{
    (void)state;
    for (size_t i = 0; i < t->inputs; i++)
        for (size_t k = i * t->rows; k < (i + 1) * t->rows; k++) {
            dx[k] += dy[k] * (rw[i] * cos(t->x[k]) - t->w[i] * sin(t->x[k]) * rx[k]);
            dw[i] += dy[k] * cos(t->x[k]) * rx[k];
        }
}

TW_LAYER_FUNCTIONS(.forward = forward, .backward = backward, .forward_tangent = forward_tangent,
                   .backward_tangent = backward_tangent);
TW_LAYER(tw_stateless, .name = "mine", .doc = "x + w sin x, with a weight for each unit.",
         .init = init);

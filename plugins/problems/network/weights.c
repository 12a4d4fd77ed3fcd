/* Parameters on their way from the optimizer's doubles to the tiles, and gradients on their way
 * back. Each thread handles the part of x that it has in an optimizer's `parallel for`, and so in
 * its own cache.
 *
 * For sparse rows the first layer has another form. W is transposed, so that an entry of data
 * multiplies a contiguous run of weights. The rows' shift s moves into the biases: b - W s. */
#include "engine.h"

TW_VECTORIZED void weights_convert(size_t count, const double *x, tw_real *w)
{
    for (size_t i = 0; i < count; i++)
        w[i] = (tw_real)x[i];
}

TW_VECTORIZED void weights_finish(size_t count, const tw_real *sum, double scale, double l2,
                                  const double *x, double *out)
{
    if (l2 > 0)
        for (size_t i = 0; i < count; i++)
            out[i] = scale * sum[i] + l2 * x[i];
    else
        for (size_t i = 0; i < count; i++)
            out[i] = scale * sum[i];
}

TW_VECTORIZED static void add_sums(size_t count, const tw_real *from, tw_real *to)
{
    for (size_t i = 0; i < count; i++)
        to[i] += from[i];
}

static span share_from(thread_team team, size_t first, size_t n)
{
    const span mine = team_share(team, n - first);
    return (span){first + mine.first, first + mine.end};
}

/* The part of `count` things from `first` that lies in `within`; it may be empty. */
static span overlap(span within, size_t first, size_t count)
{
    const size_t start = tw_larger(within.first, first);
    return (span){start, tw_larger(start, tw_smaller(within.end, first + count))};
}

enum { COLUMN_BLOCK = 64 }; /* of W, which stay in cache while they are transposed */

static void transpose_first_layer(const tile *t, thread_team team, const double *x, tw_real *w)
{
    const size_t inputs = t->data->columns, outputs = t->engine->stages->layer->shape.outputs;
    const span columns = team_share(team, inputs), units = team_share(team, outputs);
    for (size_t left = columns.first; left < columns.end; left += COLUMN_BLOCK)
        for (size_t i = 0; i < outputs; i++)
            for (size_t j = left; j < tw_smaller(left + COLUMN_BLOCK, columns.end); j++)
                w[j * outputs + i] = (tw_real)x[i * inputs + j];
    for (size_t i = units.first; i < units.end; i++) {
        const double moved = t->data->shift ? tw_dot(inputs, x + i * inputs, t->data->shift) : 0;
        w[inputs * outputs + i] = (tw_real)(x[inputs * outputs + i] - moved);
    }
}

const tw_real *weights_prepare(const tile *t, thread_team team, size_t first, const double *x,
                               tw_real *buffer)
{
#ifndef TW_SINGLE
    if (!t->sparse)
        return x;
#endif
    if (t->sparse) {
        transpose_first_layer(t, team, x, buffer);
        first = t->engine->stages->layer->shape.parameters;
    }
    const span mine = share_from(team, first, t->engine->net->n);
    weights_convert(mine.end - mine.first, x + mine.first, buffer + mine.first);
    return buffer;
}

double weights_squares(const network *net, thread_team team, const double *x)
{
    double sum = 0;
    for (const layer *l = net->stack; net->l2 > 0 && l < net->stack + net->depth; l++) {
        const span part = overlap(team_share(team, net->n), l->offset, l->shape.weights);
        sum += tw_dot(part.end - part.first, x + part.first, x + part.first);
    }
    return sum;
}

/* The inverse transformation, on the gradient that `sums` holds whole. */
static void restore_first_layer(const tile *t, thread_team team, const tw_real *sums, double scale,
                                const double *x, double *out)
{
    const tw_shape *shape = &t->engine->stages->layer->shape;
    const size_t inputs = shape->inputs, outputs = shape->outputs;
    const double *shift = t->data->shift, l2 = t->engine->net->l2;
    const span columns = team_share(team, inputs);
    for (size_t left = columns.first; left < columns.end; left += COLUMN_BLOCK)
        for (size_t i = 0; i < outputs; i++) {
            const double db = sums[inputs * outputs + i];
            for (size_t j = left; j < tw_smaller(left + COLUMN_BLOCK, columns.end); j++) {
                const size_t k = i * inputs + j;
                out[k] = scale * (sums[j * outputs + i] - (shift ? db * shift[j] : 0)) + l2 * x[k];
            }
        }
}

void weights_collect(const tile *t, thread_team team, size_t first, size_t rows, const double *x,
                     double *out)
{
    const engine *e = t->engine;
    const network *net = e->net;
    const double scale = 1.0 / rows;
    tw_real *sums = e->workers->dw;
    span mine = share_from(team, first, net->n);
    for (size_t other = 1; other < team.size; other++)
        add_sums(mine.end - mine.first, e->workers[other].dw + mine.first, sums + mine.first);
    if (t->sparse) {
        team_wait(team);
        restore_first_layer(t, team, sums, scale, x, out);
        mine = overlap(mine, net->stack->shape.weights, net->n);
    }
    for (const layer *l = net->stack; l < net->stack + net->depth; l++) {
        const size_t weights = l->shape.weights, rest = l->shape.parameters - weights;
        const span w = overlap(mine, l->offset, weights),
                   b = overlap(mine, l->offset + weights, rest);
        if (w.first < w.end)
            weights_finish(w.end - w.first, sums + w.first, scale, net->l2, x + w.first,
                           out + w.first);
        if (b.first < b.end)
            weights_finish(b.end - b.first, sums + b.first, scale, 0, x + b.first, out + b.first);
    }
}

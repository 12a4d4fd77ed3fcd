/* A small batch through a wide first layer. Moving that layer's weights and gradients between the
 * cores would cost as much as using them, so the threads split its units, not the rows: each reads
 * only its own part of x and writes only its own part of g, a few units at a time while they are in
 * cache. The layers above are split by rows, as usual. */
#include "engine.h"

static void copy_columns(size_t units, size_t rows, const tw_real *from, size_t from_step,
                         tw_real *to, size_t to_step)
{
    for (size_t i = 0; i < units; i++)
        memcpy(to + i * to_step, from + i * from_step, rows * sizeof *to);
}

/* The weights of the units after those from i, to be prefetched. */
static byte_matrix weights_after(const pass *p, size_t i, span units)
{
    const size_t inputs = p->tile.data->columns, next = tw_smaller(i + WIDE_UNITS, units.end);
    return (byte_matrix){(const uint8_t *)(p->x + next * inputs), NULL, 1,
                         tw_smaller(WIDE_UNITS, units.end - next) * inputs * sizeof *p->x};
}

static void wide_forward(const pass *p, const tile *batch, span units)
{
    const engine *e = batch->engine;
    const size_t inputs = batch->data->columns, outputs = e->net->stack->shape.outputs;
    tw_real *w = batch->worker->units, *bias = w + WIDE_UNITS * inputs;
    const byte_matrix next_batch = batch->worker->ahead;
    for (size_t i = units.first; i < units.end; i += WIDE_UNITS) {
        const size_t count = tw_smaller(WIDE_UNITS, units.end - i);
        weights_convert(count * inputs, p->x + i * inputs, w);
        weights_convert(count, p->x + outputs * inputs + i, bias);
        batch->worker->ahead = weights_after(p, i, units);
        input_multiply(batch, false, count, w, bias, false, e->wide_y + i * p->rows);
    }
    batch->worker->ahead = next_batch;
}

static void wide_backward(const pass *p, const tile *batch, span units)
{
    const engine *e = batch->engine;
    const tw_shape *shape = &e->net->stack->shape;
    const size_t inputs = shape->inputs, rows = p->rows;
    tw_real *dw = batch->worker->units, *db = dw + WIDE_UNITS * inputs;
    input_pack_backward(batch);
    for (size_t i = units.first; i < units.end; i += WIDE_UNITS) {
        const size_t count = tw_smaller(WIDE_UNITS, units.end - i);
        const size_t w = i * inputs, b = shape->weights + i;
        const tw_real *dy = e->wide_dy + i * rows;
        input_multiply(batch, true, count, dy, NULL, false, dw);
        sum_rows(batch, count, dy, false, db);
        weights_finish(count * inputs, dw, 1.0 / rows, e->net->l2, p->x + w, p->out + w);
        weights_finish(count, db, 1.0 / rows, 0, p->x + b, p->out + b);
    }
}

void wide_evaluate(void *the_pass, thread_team team)
{
    const pass *p = the_pass;
    const engine *e = p->tile.engine;
    const tw_shape *shape = &e->net->stack->shape;
    const span units = team_share(team, shape->outputs);
    tile t = pass_join(p, team, shape->parameters), batch = t;
    batch.rows = p->rows;
    input_load(&batch);
    wide_forward(p, &batch, units);
    t.worker->totals.squares = weights_squares(e->net, team, p->x);
    team_wait(team);

    tw_real *y = primal(&t, e->stages->y), *dy = primal(&t, e->stages->dy);
    while (pass_next(p, team, &t)) {
        copy_columns(shape->outputs, t.rows, e->wide_y + t.first, p->rows, y, t.rows);
        pass_evaluate_tile(p, &t);
        if (p->out)
            copy_columns(shape->outputs, t.rows, dy, t.rows, e->wide_dy + t.first, p->rows);
    }
    if (p->out) {
        team_wait(team);
        wide_backward(p, &batch, units);
        weights_collect(&t, team, shape->parameters, p->rows, p->x, p->out);
    }
}

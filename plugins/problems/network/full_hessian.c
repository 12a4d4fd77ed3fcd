/* The Hessian and the outer-product matrix, from matrix products over the rows.
 *
 * Write a = W h + b for an affine layer, d for the loss's gradient in a, and R for the derivative
 * in a_i, the output of one of its units. One tangent pass gives R d and R h in all the layers from
 * that one up, and with them the unit's rows of the matrix:
 *
 *     H[W_ip, W'_jq] = mean of h_p (R d'_j h'_q + d'_j R h'_q),
 *
 * where primes mark the same layer or a later one, and a bias has h = 1. The outer-product matrix
 * drops the terms in d. Within a layer R h = 0, so each pair of units has a symmetric block, of
 * which half is computed. The upper triangle is built by rows, and then mirrored. */
#include "engine.h"
#include <talweg/kit/dense.h>

enum {
    STRIP = 6,                /* rows of a triangle at a time: the product's register tile */
    COLUMNS = 96,             /* of a later layer's parameters at a time */
    THREAD_WORK = 1000000,    /* entries of the matrix times rows, that repay a thread; empirical */
    CACHED_ENTRIES = 65536,   /* in a matrix small enough to copy for each thread */
    COPIES_BYTES = 256 << 20, /* at most, for such copies */
};

typedef struct builder {
    pass pass;
    bool by_units;  /* threads split the units; or else the rows, each with a matrix of its own */
    double *copies; /* those matrices, but for the first */
    double *work;
    size_t work_size; /* for each thread */
} builder;

/* One layer of one tile. */
typedef struct layer_tile {
    const tile *tile;
    const stage *stage;
    tw_matrix units;   /* h, as inputs x rows, with contiguous rows */
    tw_matrix samples; /* and transposed, with contiguous and aligned rows */
    double *work;
    double *h;
    double scale; /* from sums to means */
    bool exact;
} layer_tile;

static size_t padded(size_t count)
{
    return (count + 7) / 8 * 8;
}

/* Each of `count` rows of x, times w. */
TW_VECTORIZED static void scale_rows(size_t count, size_t rows, const double *x, const double *w,
                                     double *restrict out)
{
    for (size_t i = 0; i < count; i++)
        for (size_t r = 0; r < rows; r++)
            out[i * rows + r] = x[i * rows + r] * w[r];
}

TW_VECTORIZED static void add_scaled_rows(size_t count, size_t rows, const double *x,
                                          const double *w, double *restrict out)
{
    for (size_t i = 0; i < count; i++)
        for (size_t r = 0; r < rows; r++)
            out[i * rows + r] += x[i * rows + r] * w[r];
}

static double *unit_rows(const layer_tile *s, size_t i)
{
    const layer *l = s->stage->layer;
    return s->h + (l->offset + i * l->shape.inputs) * s->tile->engine->net->n;
}

/* Adds h g' to unit i's weights' rows and the sums of g to its bias's, in `count` columns from
 * `left`. */
static void add_columns(const layer_tile *s, size_t i, const double *g, size_t left, size_t count)
{
    const engine *e = s->tile->engine;
    const layer *l = s->stage->layer;
    const size_t n = e->net->n, rows = s->tile->rows, bias = l->offset + l->shape.weights + i;
    e->kernels->multiply(l->shape.inputs, count, rows, s->units, tw_by_columns(g, rows), NULL, true,
                         unit_rows(s, i) + left, n);
    sum_rows(s->tile, count, g, true, s->h + bias * n + left);
}

static void add_own_layer(const layer_tile *s, size_t i)
{
    const tile *t = s->tile;
    const layer *l = s->stage->layer;
    const size_t n = t->engine->net->n, inputs = l->shape.inputs, rows = t->rows;
    const double *rd = tangent(t, s->stage->dy);
    for (size_t j = i; j < l->shape.outputs; j++) {
        double *block = unit_rows(s, i) + l->offset + j * inputs;
        for (size_t p = 0; p < inputs; p += STRIP) {
            const size_t height = tw_smaller(STRIP, inputs - p), left = p - p % 8;
            scale_rows(height, rows, s->units.at + p * rows, rd + j * rows, s->work);
            t->engine->kernels->multiply(height, inputs - left, rows, tw_by_rows(s->work, rows),
                                         tw_by_rows(s->samples.at + left, s->samples.down), NULL,
                                         true, block + p * n + left, n);
        }
    }
    add_columns(s, i, rd, l->offset + l->shape.weights, l->shape.outputs);
}

static void add_later_layer(const layer_tile *s, size_t i, const stage *later)
{
    const tile *t = s->tile;
    const layer *l = later->layer;
    const size_t inputs = l->shape.inputs, rows = t->rows;
    const double *h = primal(t, later->x), *d = primal(t, later->dy);
    const double *rh = tangent(t, later->x);
    const double *rd = tangent(t, later->dy);
    for (size_t left = 0; left < l->shape.weights; left += COLUMNS) {
        const size_t end = tw_smaller(left + COLUMNS, l->shape.weights);
        for (size_t k = left, run = 0; k < end; k += run) {
            const size_t j = k / inputs, q = k % inputs;
            double *g = s->work + (k - left) * rows;
            run = tw_smaller(inputs - q, end - k);
            scale_rows(run, rows, h + q * rows, rd + j * rows, g);
            if (s->exact)
                add_scaled_rows(run, rows, rh + q * rows, d + j * rows, g);
        }
        add_columns(s, i, s->work, l->offset + left, end - left);
    }
    add_columns(s, i, rd, l->offset + l->shape.weights, l->shape.outputs);
}

static void add_unit(const layer_tile *s, size_t i)
{
    const tile *t = s->tile;
    const engine *e = t->engine;
    double *seed = tangent(t, s->stage->y);
    tw_fill(s->stage->layer->shape.outputs * t->rows, 0, seed);
    tw_fill(t->rows, 1, seed + i * t->rows);
    tile_product(t, (size_t)(s->stage - e->stages) + 1, NULL, s->exact, NULL);
    add_own_layer(s, i);
    for (const stage *later = s->stage->next_affine; later; later = later->next_affine)
        add_later_layer(s, i, later);
}

/* Copies the layer's inputs and their transpose to the start of `work`. */
static void load_inputs(layer_tile *s, double *work)
{
    const tile *t = s->tile;
    const size_t inputs = s->stage->layer->shape.inputs, step = padded(inputs), rows = t->rows;
    double *samples = work, *units = samples + step * t->engine->capacity;
    s->units = curvature_inputs(t, s->stage);
    if (reads_rows(t, s->stage)) {
        t->engine->kernels->transpose(rows, inputs, t->inputs, inputs, units, rows);
        s->units = tw_by_rows(units, rows);
    }
    t->engine->kernels->transpose(inputs, rows, s->units.at, rows, samples, step);
    s->samples = tw_by_rows(samples, step);
    s->work = units + step * t->engine->capacity;
}

/* Later units have fewer blocks, so the threads take units in alternating order. */
static bool has_unit(thread_team team, size_t i)
{
    const size_t turn = i % (2 * team.size);
    return turn == team.member || turn == 2 * team.size - 1 - team.member;
}

/* Completes the unit's symmetric blocks from their upper triangles, and turns sums into means. */
static void finish_unit(const layer_tile *s, size_t i)
{
    const layer *l = s->stage->layer;
    const size_t n = s->tile->engine->net->n, inputs = l->shape.inputs;
    const size_t first = l->offset + i * inputs, bias = l->offset + l->shape.weights + i;
    for (size_t row = first; row < first + inputs; row++)
        tw_scale(n - first, s->scale, s->h + row * n + first, s->h + row * n + first);
    tw_scale(n - bias, s->scale, s->h + bias * (n + 1), s->h + bias * (n + 1));
    for (size_t j = i + 1; j < l->shape.outputs; j++) {
        double *block = unit_rows(s, i) + l->offset + j * inputs;
        for (size_t p = 1; p < inputs; p++)
            for (size_t q = 0; q < p; q++)
                block[p * n + q] = block[q * n + p];
    }
}

static void build(void *the_builder, thread_team all)
{
    const builder *b = the_builder;
    const pass *p = &b->pass;
    const size_t n = p->tile.engine->net->n;
    const thread_team on_units = b->by_units ? all : TEAM_OF_ONE,
                      on_rows = b->by_units ? TEAM_OF_ONE : all;
    tile t = pass_join(p, all, n);
    layer_tile s = {.tile = &t, .exact = p->exact, .scale = 1.0 / p->rows};
    s.h = on_rows.member ? b->copies + (on_rows.member - 1) * n * n : p->out;
    const span part = team_share(on_units, n * n);
    tw_fill(part.end - part.first, 0, s.h + part.first);
    team_wait(on_units);
    while (pass_next(p, on_rows, &t)) {
        tile_linearize(&t);
        for (s.stage = t.engine->first_affine; s.stage; s.stage = s.stage->next_affine) {
            load_inputs(&s, b->work + all.member * b->work_size);
            for (size_t i = 0; i < s.stage->layer->shape.outputs; i++)
                if (has_unit(on_units, i))
                    add_unit(&s, i);
        }
    }
    for (s.stage = t.engine->first_affine; s.stage; s.stage = s.stage->next_affine)
        for (size_t i = 0; i < s.stage->layer->shape.outputs; i++)
            if (has_unit(on_units, i))
                finish_unit(&s, i);
    team_wait(on_rows);
    const span mine = team_share(on_rows, n * n);
    for (size_t other = 1; other < on_rows.size; other++)
        tw_axpy(mine.end - mine.first, 1, b->copies + (other - 1) * n * n + mine.first,
                p->out + mine.first);
}

static tw_status from_layers(network *net, const tw_point *at, bool exact, double *h)
{
    builder b = {0};
    TW_TRY(curvature_pass(net, &net->train, at, &b.pass));
    const engine *e = b.pass.tile.engine;
    b.pass.exact = exact;
    b.pass.out = h;

    size_t widest = 0;
    const tw_shape *largest = &net->stack->shape;
    for (const layer *l = net->stack; l < net->stack + net->depth; l++) {
        widest = tw_larger(widest, padded(l->shape.inputs));
        largest = l->shape.parameters > largest->parameters ? &l->shape : largest;
    }
    const double entries = (double)net->n * net->n;
    size_t threads = (size_t)fmin(e->threads, 1 + entries * b.pass.rows / THREAD_WORK);
    const bool copies_fit = entries * threads * sizeof *h < COPIES_BYTES;
    b.by_units = !copies_fit || (largest->outputs >= 4 * threads && entries > CACHED_ENTRIES);
    b.work_size = (2 * widest + COLUMNS) * padded(e->capacity);

    const size_t copies = b.by_units ? 0 : (threads - 1) * net->n * net->n;
    b.work = tw_doubles(net->scope, threads * b.work_size + copies);
    if (!b.work)
        return TW_NO_MEMORY;
    b.copies = b.work + threads * b.work_size;
    team_run(threads, build, &b);
    tw_release(net->scope, b.work);
    tw_mirror_lower(net->n, h);
    for (size_t i = 0; i < net->n; i++)
        h[i + i * net->n] += net->curvature.penalty[i];
    return TW_OK;
}

tw_status hessian_exact(void *self, const tw_point *at, double *h)
{
    return from_layers(self, at, true, h);
}

tw_status hessian_outer_product(void *self, const tw_point *at, double *h)
{
    network *net = self;
    if (net->structured)
        return from_layers(net, at, false, h);
    double *unit = tw_doubles(net->scope, net->n);
    tw_status status = unit ? TW_OK : TW_NO_MEMORY;
    for (size_t i = 0; status == TW_OK && i < net->n; i++) {
        unit[i] = 1;
        status = net->arithmetic->product(net->engine, at, unit, false, h + i * net->n);
        unit[i] = 0;
    }
    tw_release(net->scope, unit);
    tw_mirror_lower(net->n, h);
    return status;
}

/* Passes over a batch. Each thread takes a fixed run of tiles, and the threads' sums are added in a
 * fixed order, so the same thread count gives the same bits. */
#include "engine.h"

enum {
    THREAD_WORK = 100000,   /* multiply-adds in a forward pass that are worth waking a thread for */
    ROW_WORK = 50,          /* the loss and the rest, for each row, in the same units */
    KEPT_BYTES = 256 << 20, /* for tiles between products; the rest are computed again */
};

static void add_carefully(careful_sum *s, double term)
{
    const double sum = s->sum + term;
    if (isfinite(sum))
        s->error += fabs(s->sum) >= fabs(term) ? (s->sum - sum) + term : (term - sum) + s->sum;
    s->sum = sum;
}

void pass_add_losses(const tile *t)
{
    double lanes[8] = {0};
    const tw_real *losses = t->worker->losses;
    size_t r = 0;
    for (; r + 8 <= t->rows; r += 8)
        for (size_t k = 0; k < 8; k++)
            lanes[k] += losses[r + k];
    for (; r < t->rows; r++)
        lanes[r % 8] += losses[r];
    for (size_t k = 0; k < 8; k += 2)
        add_carefully(&t->worker->loss, lanes[k] + lanes[k + 1]);
}

static double mean_loss(const pass *p, size_t members)
{
    const worker *workers = p->tile.engine->workers;
    careful_sum total = {0};
    for (size_t i = 0; i < members; i++) {
        add_carefully(&total, workers[i].loss.sum);
        total.error += workers[i].loss.error;
    }
    return (total.sum + total.error) / p->rows;
}

pass pass_over(const engine *e, const tw_dataset *data, const tw_point *at)
{
    return (pass){
        .tile = {.engine = e,
                 .data = data,
                 .order = at->batch.rows,
                 .known = at->batch.rows ? at->batch.count + at->batch.upcoming : data->rows,
                 .sparse = e->direct && data->row_starts,
                 .packed = e->bytes && data->element == TW_U8 && !data->row_starts},
        .rows = at->batch.rows ? at->batch.count : data->rows,
        .x = at->x};
}

static size_t threads_for(const pass *p)
{
    const engine *e = p->tile.engine;
    const tw_dataset *data = p->tile.data;
    const tw_shape *first = &e->net->stack->shape;
    double each = ROW_WORK + (double)e->net->n;
    if (p->tile.sparse)
        each -=
            first->outputs * (first->inputs - (double)data->row_starts[data->rows] / data->rows);
    const double worth = each * p->rows / THREAD_WORK;
    return worth < e->threads ? tw_larger(1, (size_t)worth) : e->threads;
}

/* Tiles are smaller than they could be where that gives each member one. */
size_t pass_tile_rows(const pass *p, thread_team team)
{
    const size_t lanes = 64 / sizeof(tw_real), share = (p->rows + team.size - 1) / team.size;
    return tw_smaller(p->tile.engine->capacity, (share + lanes - 1) / lanes * lanes);
}

bool pass_next(const pass *p, thread_team team, tile *t)
{
    const size_t rows = pass_tile_rows(p, team);
    const span tiles = team_share(team, (p->rows + rows - 1) / rows);
    t->first = t->rows ? t->first + rows : tiles.first * rows;
    t->rows = t->first < tiles.end * rows ? tw_smaller(rows, p->rows - t->first) : 0;
    return t->rows > 0;
}

tile pass_join(const pass *p, thread_team team, size_t first)
{
    const engine *e = p->tile.engine;
    tile t = p->tile;
    t.worker = &e->workers[team.member];
    t.memory = t.worker->memory;
    t.w = weights_prepare(&t, team, first, p->x, e->w);
    t.worker->loss = (careful_sum){0};
    if (p->out)
        memset(t.worker->dw + first, 0, (e->net->n - first) * sizeof(tw_real));
    return t;
}

static bool uses_turned(const pass *p)
{
    return p->tile.engine->turned && !p->tile.order;
}

static void evaluate_tiles(void *the_pass, thread_team team)
{
    const pass *p = the_pass;
    tile t = pass_join(p, team, 0);
    t.worker->squares = weights_squares(t.engine->net, team, p->x);
    team_wait(team);
    while (pass_next(p, team, &t)) {
        input_load(&t);
        if (uses_turned(p))
            input_turn(&t, t.engine->turned_rows == pass_tile_rows(p, team));
        tile_forward(&t, 0, p->out != NULL);
        tile_loss(&t);
        pass_add_losses(&t);
        if (p->out)
            tile_backward(&t, 0, t.memory, t.worker->dw);
    }
    if (p->out) {
        team_wait(team);
        weights_collect(&t, team, 0, p->rows, p->x, p->out);
    }
}

static void evaluate_batch(void *the_engine, const tw_point *at, double *f, double *g)
{
    engine *e = the_engine;
    pass p = pass_over(e, &e->net->train, at);
    p.out = g;
    const size_t members =
        team_run(threads_for(&p), p.rows <= e->wide_rows ? wide_evaluate : evaluate_tiles, &p);
    if (uses_turned(&p))
        e->turned_rows = pass_tile_rows(&p, (thread_team){0, members});
    double squares = 0;
    for (size_t i = 0; i < members; i++)
        squares += e->workers[i].squares;
    *f = mean_loss(&p, members) + e->net->l2 / 2 * squares;
}

/* Forgets the kept tiles unless they are of this point and batch. */
static tw_status keep_for(engine *e, const pass *p)
{
    const network *net = e->net;
    const size_t *order = p->tile.order, rows = net->train.rows;
    kept_tiles *kept = &e->kept;
    if (!kept->memory) {
        const size_t numbers = e->height * e->capacity;
        kept->room =
            tw_smaller(KEPT_BYTES / sizeof(tw_real) / numbers, rows / e->capacity + e->threads);
        kept->x = tw_doubles(net->scope, net->n);
        kept->rows = TW_NEW(net->scope, size_t, rows);
        kept->memory =
            kept->x && kept->rows ? TW_NEW(net->scope, tw_real, kept->room * numbers) : NULL;
        if (!kept->memory)
            return TW_NO_MEMORY;
    }
    if (p->rows == kept->count && (order != NULL) == kept->listed &&
        memcmp(kept->x, p->x, net->n * sizeof *p->x) == 0 &&
        (!order || memcmp(kept->rows, order, p->rows * sizeof *order) == 0))
        return TW_OK;
    kept->tile_rows = 0;
    kept->count = p->rows <= rows ? p->rows : 0;
    kept->listed = order != NULL;
    tw_copy(net->n, p->x, kept->x);
    if (order)
        memcpy(kept->rows, order, kept->count * sizeof *order);
    return TW_OK;
}

static void multiply_tiles(void *the_pass, thread_team team)
{
    const pass *p = the_pass;
    const engine *e = p->tile.engine;
    const size_t rows = pass_tile_rows(p, team);
    tile t = pass_join(p, team, 0);
    const tw_real *v = weights_prepare(&t, team, 0, p->v, e->v);
    team_wait(team);
    while (pass_next(p, team, &t)) {
        const size_t index = t.first / rows;
        const bool has_room = index < e->kept.room;
        t.memory = has_room ? tile_array(&t, e->kept.memory, index * e->height) : t.worker->memory;
        input_load(&t);
        t.tolerance = 0;
        if (!has_room || e->kept.tile_rows != rows)
            tile_linearize(&t);
        t.tolerance = p->tolerance;
        tile_product(&t, 0, v, p->exact, t.worker->dw);
    }
    team_wait(team);
    weights_collect(&t, team, 0, p->rows, p->v, p->out);
}

static tw_status multiply_batch(void *the_engine, const tw_point *at, const double *v, bool exact,
                                double *out)
{
    engine *e = the_engine;
    pass p = pass_over(e, &e->net->train, at);
    p.v = v;
    p.exact = exact;
    p.tolerance = at->tolerance;
    p.out = out;
    TW_TRY(keep_for(e, &p));
    const size_t members = team_run(threads_for(&p), multiply_tiles, &p);
    e->kept.tile_rows = pass_tile_rows(&p, (thread_team){0, members});
    return TW_OK;
}

/* The rows classed rightly, or the sum of squared errors. */
static double tile_quality(const tile *t)
{
    const network *net = t->engine->net;
    const tw_real *predicted = tile_predict(t);
    const tw_real *targets = tile_array(t, t->memory, t->engine->targets);
    double sum = 0;
    if (net->likelihood->target == TW_TARGET_NUMBERS)
        for (size_t i = 0; i < net->outputs * t->rows; i++)
            sum += ((double)predicted[i] - targets[i]) * ((double)predicted[i] - targets[i]);
    else
        for (size_t r = 0; r < t->rows; r++)
            sum += isnan(predicted[r]) ? NAN : tile_class(t, predicted, r) == (size_t)targets[r];
    return sum;
}

static void score_tiles(void *the_pass, thread_team team)
{
    const pass *p = the_pass;
    tile t = pass_join(p, team, 0);
    t.worker->quality = 0;
    team_wait(team);
    while (pass_next(p, team, &t)) {
        input_load(&t);
        tile_forward(&t, 0, 0);
        tile_loss(&t);
        pass_add_losses(&t);
        t.worker->quality += tile_quality(&t);
    }
}

static void score_rows(void *the_engine, const double *x, const tw_dataset *data, double *loss,
                       double *quality)
{
    const engine *e = the_engine;
    pass p = pass_over(e, data, &(tw_point){.x = (double *)x});
    const size_t members = team_run(threads_for(&p), score_tiles, &p);
    double sum = 0;
    for (size_t i = 0; i < members; i++)
        sum += e->workers[i].quality;
    const bool numbers = e->net->likelihood->target == TW_TARGET_NUMBERS;
    *loss = mean_loss(&p, members);
    *quality = numbers ? sqrt(sum / p.rows / e->net->outputs) : sum / p.rows;
}

static tw_status open_engine(const network *net, void **opened)
{
    engine *e = NULL;
    TW_TRY(engine_open(net, 0, &e));
    *opened = e;
    return TW_OK;
}

static void forget_tiles(void *the_engine)
{
    engine *e = the_engine;
    e->kept.tile_rows = e->turned_rows = 0;
}

const arithmetic TW_REAL(arithmetic) = {open_engine, evaluate_batch, multiply_batch, score_rows,
                                        forget_tiles};

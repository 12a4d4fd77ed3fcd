/* A fit's residuals and their Jacobian J, which exists only a block of rows at a time. */
#include "fit.h"
#include <talweg/vector.h>

/* Where a visit puts the blocks' last column, and the others if there are any. */
typedef struct destination {
    size_t n, first;
    double *values, *jacobian;
    size_t row_stride, column_stride;
} destination;

static void copy_block(void *context, int thread, size_t first, size_t count, double *block)
{
    (void)thread;
    const destination *to = context;
    const size_t row = first - to->first, n = to->jacobian ? to->n : 0;
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < count; i++)
            to->jacobian[(row + i) * to->row_stride + j * to->column_stride] =
                block[j * TAPE_BLOCK + i];
    tw_copy(count, block + n * TAPE_BLOCK, to->values + row);
}

static tw_status residuals(void *self, const tw_point *at, double *r, double *jacobian)
{
    const fit *f = self;
    double total;
    destination to = {f->n, 0, r, jacobian, 1, f->rows};
    tape_visit(jacobian ? f->linearized : f->residual, at->x, &total,
               &(tape_visitor){copy_block, &to, 0, f->rows});
    return TW_OK;
}

static tw_status predict(void *self, const double *x, bool test, size_t first, size_t count,
                         double *z, double *jacobian)
{
    const fit *f = self;
    if (first + count > (test ? 0 : f->rows))
        return tw_fail(f->scope, "the fit has no such rows");
    destination to = {f->n, first, z, jacobian, f->n, 1};
    tape_visit(jacobian ? f->sensitivity : f->modelled, x, NULL,
               &(tape_visitor){copy_block, &to, first, count});
    return TW_OK;
}

/* With a gap, so that no two threads write to one cache line. */
static size_t triangle_size(const fit *f)
{
    return (f->n + 1) * (f->n + 1) + 16;
}

static void reduce_block(void *context, int thread, size_t first, size_t count, double *block)
{
    (void)first;
    const fit *f = context;
    const size_t n = f->n;
    for (size_t j = 0; count < TAPE_BLOCK && j <= n; j++)
        tw_fill(TAPE_BLOCK - count, 0, block + j * TAPE_BLOCK + count);
    double *triangle = f->triangles + (size_t)thread * triangle_size(f);
    householder_update(n, triangle, block, triangle + n * (n + 1));
}

/* Another thread's triangle is just n more rows for the first thread's. */
static void merge_triangle(fit *f, const double *other, double *block)
{
    const size_t n = f->n;
    for (size_t first = 0; first < n; first += TAPE_BLOCK) {
        const size_t count = n - first < TAPE_BLOCK ? n - first : TAPE_BLOCK;
        for (size_t j = 0; j <= n; j++)
            for (size_t i = 0; i < count; i++)
                block[j * TAPE_BLOCK + i] = other[(first + i) * (n + 1) + j];
        reduce_block(f, 0, first, count, block);
    }
}

static tw_status factor(void *self, const tw_point *at, double *value, double *g, double *triangle,
                        double *qtr)
{
    fit *f = self;
    const size_t n = f->n, threads = (size_t)tape_threads(f->linearized), size = triangle_size(f);
    tw_fill(threads * size, 0, f->triangles);
    tape_visit(f->linearized, at->x, value, &(tape_visitor){reduce_block, f, 0, f->rows});
    for (size_t thread = 1; thread < threads; thread++)
        merge_triangle(f, f->triangles + thread * size, f->triangles + threads * size);
    tw_fill(n, 0, g);
    for (size_t i = 0; i < n; i++) {
        const double *row = f->triangles + i * (n + 1);
        qtr[i] = row[n];
        tw_axpy(n, row[n], row, g); /* J'r = R'Q'r */
        for (size_t j = 0; j < n; j++)
            triangle[i + j * n] = row[j];
    }
    return TW_OK;
}

static tw_status bend(void *self, const tw_point *at, const double *v, double *out)
{
    const fit *f = self;
    tw_fill(f->n, 0, out);
    tape_run(f->bend, at->x, v, out, NULL);
    return TW_OK;
}

static const void *extension(void *self, const char *id)
{
    const fit *f = self;
    return strcmp(id, TW_PREDICTIONS) == 0 ? &f->predictions : NULL;
}

/* Adds to `outputs` the columns of t's first n derivatives, all or none, and then of t itself. */
static tape *compile_columns(fit *f, tape_outputs *outputs, term t, size_t n)
{
    graph *g = &f->language.graph;
    const size_t first = outputs->count;
    for (size_t j = 0; j <= n; j++)
        GRAPH_APPEND(g, *outputs,
                     (tape_output){.action = OP_COPY,
                                   .value = j < n ? TERM_ZERO : t,
                                   .loop = f->language.rows,
                                   .map.offset = (ptrdiff_t)j});
    slope_list slopes = {0};
    if (n)
        derive_local(g, t, TERM_ONE, &slopes);
    for (size_t k = 0; k < slopes.count && g->status == TW_OK; k++)
        outputs->items[first + node_of(g, slopes.items[k].input)->base].value =
            slopes.items[k].value;
    tw_release(f->scope, slopes.items);
    return tape_compile(g, outputs);
}

static tape *compile_bend(fit *f, term residual)
{
    graph *g = &f->language.graph;
    slope curvature = {.value = residual};
    derive_along(g, &curvature, 1);
    derive_along(g, &curvature, 1);
    slope_list slopes = {0};
    tape_outputs outputs = {0};
    derive_total(g, residual, curvature.value, f->language.rows, &slopes);
    tape_scatter(g, &outputs, &slopes);
    tw_release(f->scope, slopes.items);
    return tape_compile(g, &outputs);
}

tw_status fit_compile(fit *f, term residual, term modelled, term total, tw_problem *problem)
{
    graph *g = &f->language.graph;
    tape_outputs outputs = {0};
    tape_store(g, &outputs, total, 0, ARRAY_ASIDE, 0);
    f->linearized = compile_columns(f, &outputs, residual, f->n);
    f->residual = compile_columns(f, &outputs, residual, 0);
    f->sensitivity = compile_columns(f, &outputs, modelled, f->n);
    f->modelled = compile_columns(f, &outputs, modelled, 0);
    f->bend = compile_bend(f, residual);
    TW_TRY(graph_check(g, f->model));

    /* The triangles, and then a block for merging them. */
    f->triangles = tw_doubles(f->scope, (size_t)tape_threads(f->linearized) * triangle_size(f) +
                                            (f->n + 1) * TAPE_BLOCK);
    f->predictions = (tw_predictions){.outputs = 1,
                                      .train_rows = f->rows,
                                      .weight = 1,
                                      .gaussian = f->loss == LOSS_SQUARED,
                                      .noise_known = f->sigma != NULL,
                                      .predict = predict};
    problem->residual_count = f->rows;
    problem->residuals = residuals;
    problem->factor = factor;
    problem->bend = bend;
    problem->extension = extension;
    return tw_allocated(f->scope);
}

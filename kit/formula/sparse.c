/* With the sums s taken for further variables, u = (x, s), every derivative is local: a band of
 * entries, one for each point of a loop. With P = du/dx, the Jacobian is (dc/du) P, and the Hessian
 * is P' W P, where W is the Hessian in u of f plus each sum's body times the sum's adjoint. Bands
 * that involve no sum are the result's entries as they stand; only the others meet P. */
#include "sparse.h"
#include <stdlib.h>

#define MAX_BANDS (GRAPH_MAX_NODES / 2) /* each needs nodes of its own */

typedef struct band {
    term row, column, value;
    uint32_t order;
} band;

typedef GRAPH_LIST(band) band_list;

typedef struct assembly {
    graph *graph;
    sparse_derivative *result;
    size_t n, extended; /* the sizes of x and of u */
    bool symmetric;
    band_list bands, sums; /* of the derivative in u, and of the sums' own derivatives */
    tape_outputs outputs;
    size_t given; /* values that the tape gives the expansion */
} assembly;

static uint32_t loop_of(const graph *g, band b)
{
    return inner_loop(node_of(g, b.row)->loop, node_of(g, b.column)->loop);
}

static bool is_direct(const graph *g, band b)
{
    return node_of(g, b.row)->op == OP_LOAD && node_of(g, b.column)->op == OP_LOAD;
}

/* Adds the derivatives of weight * body, at the points of `loop`, as those of `row`. */
static void add_bands(graph *g, band_list *bands, term row, term body, term weight, uint32_t loop,
                      bool triangle)
{
    const partial_list partials = twf_gradient(g, body, weight, EACH_POINT);
    for (size_t k = 0; k < partials.count; k++) {
        band b = {row, partials.items[k].input, TERM_ZERO, (uint32_t)bands->count};
        if (!triangle || b.column <= row)
            b.value = twf_sum(g, partials.items[k].value, loop, loop_of(g, b));
        if (b.value != TERM_ZERO)
            GRAPH_APPEND(g, *bands, b);
    }
    tw_release(g->scope, partials.items);
    if (bands->count > MAX_BANDS)
        twf_fail(g, TW_UNFIT);
}

static int by_place(const void *first, const void *second)
{
    const band *p = first, *q = second;
    return ORDER_BY(p->row, q->row,
                    ORDER_BY(p->column, q->column, ORDER_BY(p->order, q->order, 0)));
}

static void merge(graph *g, band_list *bands)
{
    if (!bands->count)
        return;
    qsort(bands->items, bands->count, sizeof(band), by_place);
    band *last = bands->items;
    for (size_t k = 1; k < bands->count; k++)
        if (bands->items[k].row == last->row && bands->items[k].column == last->column)
            last->value = twf_binary(g, OP_ADD, last->value, bands->items[k].value);
        else
            *++last = bands->items[k];
    bands->count = (size_t)(last - bands->items) + 1;
}

/* Differentiates the sums that the bands need, and gives each its place in u, in `derived`. */
static void extend(assembly *a)
{
    graph *g = a->graph;
    term_list nodes = {0};
    for (size_t k = 0; k < a->bands.count; k++) {
        GRAPH_APPEND(g, nodes, a->bands.items[k].row);
        GRAPH_APPEND(g, nodes, a->bands.items[k].column);
    }
    twf_reachable(g, &nodes, depends_on_variables, true);
    size_t sums = 0;
    for (size_t k = 0; k < nodes.count; k++) {
        const graph_node node = *node_of(g, nodes.items[k]);
        if (node.op != OP_SUM || node.degree == 0)
            continue;
        add_bands(g, &a->sums, nodes.items[k], node.a, TERM_ONE, node.b, false);
        nodes.items[sums++] = nodes.items[k];
    }
    a->extended = a->n;
    for (size_t k = 0; k < sums; k++) {
        node_of(g, nodes.items[k])->derived = (uint32_t)a->extended;
        a->extended += loop_size(g, node_of(g, nodes.items[k])->loop);
    }
    if (a->extended - a->n > SPARSE_MAX_ENTRIES)
        twf_fail(g, TW_UNFIT);
    tw_release(g->scope, nodes.items);
}

/* From a band's points to the places of its row or its column. */
typedef struct locator {
    graph_map up, across;
} locator;

static locator locator_of(graph *g, band b, term input)
{
    const graph_node node = *node_of(g, input);
    const graph_map up = twf_ancestors(g, loop_of(g, b), node.loop);
    return (locator){up, node.op == OP_LOAD ? twf_load_map(g, input)
                                            : (graph_map){.offset = node.derived, .stride = 1}};
}

static uint32_t locate(const locator *l, size_t point)
{
    return (uint32_t)map_place(&l->across, map_place(&l->up, point));
}

/* Has the tape compute a band for the expansion, as parts of the rows from `first_row` on. */
static void add_parts(assembly *a, band b, size_t first_row, bool mirrored, expansion_parts *parts)
{
    graph *g = a->graph;
    const locator rows = locator_of(g, b, b.row), columns = locator_of(g, b, b.column);
    twf_tape_store(g, &a->outputs, b.value, loop_of(g, b), ARRAY_OUT2, a->given);
    for (size_t p = 0; p < loop_size(g, loop_of(g, b)) && g->status == TW_OK; p++) {
        const uint32_t row = locate(&rows, p), column = locate(&columns, p);
        const uint32_t value = (uint32_t)a->given++;
        GRAPH_APPEND(g, *parts, (expansion_part){row - (uint32_t)first_row, column, value});
        if (mirrored)
            GRAPH_APPEND(g, *parts, (expansion_part){column, row, value});
    }
}

/* The lower triangle of P' T, where T = W P follows P in the expansion. */
static void add_triangle(assembly *a)
{
    expansion *e = &a->result->expansion;
    expansion_parts parts = {0};
    for (size_t k = 0; k < a->extended && a->graph->status == TW_OK; k++)
        for (size_t j = e->rows.items[k].entry; j < e->rows.items[k + 1].entry; j++)
            GRAPH_APPEND(a->graph, parts,
                         (expansion_part){e->columns.items[j], (uint32_t)(a->extended + k),
                                          (uint32_t)(e->given + j)});
    twf_expansion_add(a->graph, e, a->n, &parts, true);
}

static void expand(assembly *a, size_t m)
{
    graph *g = a->graph;
    expansion *e = &a->result->expansion;
    expansion_parts of_sums = {0}, of_result = {0};
    for (size_t k = 0; k < a->sums.count; k++)
        add_parts(a, a->sums.items[k], a->n, false, &of_sums);
    for (size_t k = 0; k < a->bands.count; k++) {
        const band b = a->bands.items[k];
        if (!is_direct(g, b))
            add_parts(a, b, 0, a->symmetric && b.row != b.column, &of_result);
    }
    twf_expansion_open(g, e, a->n, a->given);
    twf_expansion_add(g, e, a->extended - a->n, &of_sums, false);
    twf_expansion_add(g, e, a->symmetric ? a->extended : m, &of_result, false);
    if (a->symmetric)
        add_triangle(a);
    twf_expansion_close(g, e);
}

static void add_direct(assembly *a, band b, uint32_t *rows, uint32_t *columns)
{
    graph *g = a->graph;
    sparse_derivative *d = a->result;
    const locator down = locator_of(g, b, b.row), across = locator_of(g, b, b.column);
    twf_tape_store(g, &a->outputs, b.value, loop_of(g, b), ARRAY_OUT, d->pattern.count);
    for (size_t p = 0; p < loop_size(g, loop_of(g, b)) && g->status == TW_OK; p++) {
        const uint32_t row = locate(&down, p), column = locate(&across, p);
        const bool above = a->symmetric && row < column;
        if (a->symmetric && row == column && b.row != b.column)
            GRAPH_APPEND(g, d->doubled, (uint32_t)d->pattern.count);
        rows[d->pattern.count] = above ? column : row;
        columns[d->pattern.count++] = above ? row : column;
    }
}

/* The expansion's last m rows are the result's. */
static void lay_out(assembly *a, size_t m)
{
    graph *g = a->graph;
    sparse_derivative *d = a->result;
    const expansion *e = &d->expansion;
    const expansion_row *expanded = e->values ? e->rows.items + (e->rows.count - 1 - m) : NULL;
    const size_t count = d->direct + (expanded ? expanded[m].entry - expanded[0].entry : 0);
    uint32_t *rows = twf_alloc(g, count, sizeof *rows);
    uint32_t *columns = twf_alloc(g, count, sizeof *columns);
    if (!rows || !columns)
        return;
    d->pattern = (tw_pattern){0, rows, columns};
    for (size_t k = 0; k < a->bands.count; k++)
        if (is_direct(g, a->bands.items[k]))
            add_direct(a, a->bands.items[k], rows, columns);
    for (uint32_t row = 0; expanded && row < m; row++)
        for (size_t j = expanded[row].entry; j < expanded[row + 1].entry; j++) {
            rows[d->pattern.count] = row;
            columns[d->pattern.count++] = e->columns.items[j];
        }
}

static void assemble(assembly *a, size_t m)
{
    graph *g = a->graph;
    size_t entries = 0;
    merge(g, &a->bands);
    extend(a);
    for (size_t k = 0; k < a->bands.count; k++) {
        const size_t size = loop_size(g, loop_of(g, a->bands.items[k]));
        a->result->direct += is_direct(g, a->bands.items[k]) ? size : 0;
        entries += size;
    }
    for (size_t k = 0; k < a->sums.count; k++)
        entries += loop_size(g, loop_of(g, a->sums.items[k]));
    if (entries > SPARSE_MAX_ENTRIES)
        twf_fail(g, TW_UNFIT);
    if (a->extended > a->n)
        expand(a, m);
    lay_out(a, m);
    a->result->tape = twf_tape_compile(g, &a->outputs);
    tw_release(g->scope, a->bands.items);
    tw_release(g->scope, a->sums.items);
}

void twf_sparse_jacobian(graph *g, const partial_list *functions, size_t m, size_t n,
                         sparse_derivative *d)
{
    assembly a = {.graph = g, .result = d, .n = n};
    for (size_t k = 0; k < functions->count && g->status == TW_OK; k++) {
        const partial f = functions->items[k];
        add_bands(g, &a.bands, f.input, f.value, TERM_ONE, node_of(g, f.input)->loop, false);
    }
    assemble(&a, m);
}

static void add_curvature(assembly *a, term body, term weight, uint32_t loop)
{
    graph *g = a->graph;
    const partial_list first = twf_gradient(g, body, TERM_ONE, EACH_POINT);
    for (size_t k = 0; k < first.count && g->status == TW_OK; k++)
        add_bands(g, &a->bands, first.items[k].input, first.items[k].value, weight, loop, true);
    tw_release(g->scope, first.items);
}

void twf_sparse_hessian(graph *g, term f, size_t n, sparse_derivative *d)
{
    assembly a = {.graph = g, .result = d, .n = n, .symmetric = true};
    const partial_list adjoints = twf_gradient(g, f, TERM_ONE, 0);
    add_curvature(&a, f, TERM_ONE, 0);
    for (size_t k = 0; k < adjoints.count; k++) {
        const graph_node node = *node_of(g, adjoints.items[k].input);
        if (node.op == OP_SUM)
            add_curvature(&a, node.a, adjoints.items[k].value, node.b);
    }
    tw_release(g->scope, adjoints.items);
    assemble(&a, n);
}

void twf_sparse_run(const sparse_derivative *d, const double *x, const double *v, double *entries)
{
    const expansion *e = &d->expansion;
    twf_tape_run(d->tape, x, v, entries, e->values, NULL);
    for (size_t k = 0; k < d->doubled.count; k++)
        entries[d->doubled.items[k]] *= 2;
    if (!e->values)
        return;
    twf_expansion_run(e);
    const size_t count = d->pattern.count - d->direct;
    memcpy(entries + d->direct, e->values + e->given + e->columns.count - count,
           count * sizeof *entries);
}

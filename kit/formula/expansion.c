/* Row by row through a dense accumulator: Gustavson, ACM TOMS 4, 1978. */
#include "sparse.h"

#define MAX_PRODUCTS 2e10 /* in one evaluation; about a minute */

static void end_row(graph *g, expansion *e)
{
    if (e->columns.count > SPARSE_MAX_ENTRIES)
        twf_fail(g, TW_UNFIT);
    GRAPH_APPEND(g, e->rows,
                 (expansion_row){(uint32_t)e->parts.count, (uint32_t)e->columns.count, 0});
}

void twf_expansion_open(graph *g, expansion *e, size_t n, size_t given)
{
    *e = (expansion){.n = n, .given = given, .seen = twf_alloc(g, n, sizeof(uint32_t))};
    end_row(g, e);
    for (uint32_t k = 0; k < n && g->status == TW_OK; k++) {
        GRAPH_APPEND(g, e->columns, k);
        end_row(g, e);
    }
}

/* A row is at least as long as its longest source, which shows a dense result before it is made. */
static bool is_too_dense(const expansion *e, size_t count, const expansion_part *sorted,
                         const size_t *ends, bool triangle)
{
    double entries = 0, products = 0;
    for (size_t row = 0, k = 0; row < count; row++) {
        size_t longest = 0;
        for (; k < ends[row]; k++) {
            const size_t j = sorted[k].source;
            const size_t size =
                j + 1 < e->rows.count ? e->rows.items[j + 1].entry - e->rows.items[j].entry : 0;
            longest = size > longest ? size : longest;
            products += (double)size;
        }
        entries += (double)longest;
    }
    return entries / (triangle ? 2 : 1) > SPARSE_MAX_ENTRIES || products > MAX_PRODUCTS;
}

static void add_row(graph *g, expansion *e, const expansion_part *parts, size_t count, size_t width)
{
    const uint32_t stamp = (uint32_t)e->rows.count;
    e->rows.items[stamp - 1].width = (uint32_t)width;
    for (size_t k = 0; k < count; k++) {
        const expansion_row *source = &e->rows.items[parts[k].source];
        GRAPH_APPEND(g, e->parts, parts[k]);
        for (size_t entry = source->entry; entry < source[1].entry; entry++) {
            const uint32_t column = e->columns.items[entry];
            if (column < width && e->seen[column] != stamp) {
                e->seen[column] = stamp;
                GRAPH_APPEND(g, e->columns, column);
            }
        }
    }
    end_row(g, e);
}

void twf_expansion_add(graph *g, expansion *e, size_t count, expansion_parts *parts, bool triangle)
{
    expansion_part *sorted = twf_alloc(g, parts->count, sizeof *sorted);
    size_t *ends = twf_alloc(g, count + 1, sizeof *ends);
    if (sorted && ends) {
        /* A counting sort; ends[k] is where the parts of row k end. */
        for (size_t k = 0; k < parts->count; k++)
            ends[parts->items[k].row + 1]++;
        for (size_t k = 0; k < count; k++)
            ends[k + 1] += ends[k];
        for (size_t k = 0; k < parts->count; k++)
            sorted[ends[parts->items[k].row]++] = parts->items[k];
        if (is_too_dense(e, count, sorted, ends, triangle))
            twf_fail(g, TW_UNFIT);
        for (size_t row = 0, first = 0; row < count && g->status == TW_OK; first = ends[row++])
            add_row(g, e, sorted + first, ends[row] - first, triangle ? row + 1 : e->n);
    }
    tw_release(g->scope, sorted);
    tw_release(g->scope, ends);
    tw_release(g->scope, parts->items);
    *parts = (expansion_parts){0};
}

void twf_expansion_close(graph *g, expansion *e)
{
    tw_release(g->scope, e->seen);
    e->values = twf_alloc(g, e->given + e->columns.count, sizeof(double));
    e->dense = twf_alloc(g, e->n, sizeof(double));
    for (size_t k = 0; e->values && k < e->n; k++)
        e->values[e->given + k] = 1;
}

void twf_expansion_run(const expansion *e)
{
    const expansion_row *rows = e->rows.items;
    const uint32_t *columns = e->columns.items;
    double *entries = e->values + e->given;
    for (size_t row = e->n; row + 1 < e->rows.count; row++) {
        for (size_t k = rows[row].part; k < rows[row + 1].part; k++) {
            const expansion_part part = e->parts.items[k];
            const double coefficient = e->values[part.coefficient];
            for (size_t j = rows[part.source].entry; j < rows[part.source + 1].entry; j++)
                if (columns[j] < rows[row].width)
                    e->dense[columns[j]] += chain_product(coefficient, entries[j]);
        }
        for (size_t j = rows[row].entry; j < rows[row + 1].entry; j++) {
            entries[j] = e->dense[columns[j]];
            e->dense[columns[j]] = 0;
        }
    }
}

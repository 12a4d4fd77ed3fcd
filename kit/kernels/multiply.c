/* The matrix product, as tiles of C that stay in registers. Neither operand is packed unless B
 * must be transposed. There are two forms:
 *
 *   outer  B's rows are contiguous. An entry of A is broadcast against vectors of a row of B.
 *   inner  A's rows and B's columns are contiguous. Each entry of C is a dot product, whose lanes
 *          are added at the end. No lane is wasted, however few rows and columns C has.
 *
 * A tile's shape is a constant wherever its function is inlined, so its loops unroll. */
#include "lanes.h"

enum {
    HEIGHT = 6,                           /* rows of an outer tile */
    WIDTH = REGISTERS / 8,                /* and its vectors across */
    PANEL = WIDTH * LANES,                /* and its columns */
    PANEL_DEPTH = 128,                    /* rows of B that are transposed at a time */
    INNER_HEIGHT = REGISTERS / 16 * 3,    /* rows of an inner tile */
    INNER_WIDTH = 4,                      /* and its columns */
    INNER_DEPTH = 3200 / sizeof(tw_real), /* so that its rows of A stay in the first cache */
    PAGE_BYTES = 4096,
};

typedef struct product {
    size_t m, n, k;
    tw_matrix a, b;
    const tw_real *bias;
    bool add;
    tw_real *c;
    size_t step;
} product;

/* Rows from `top`, and all of a product at most PANEL wide; `ragged` if its last vector is. */
TW_INLINE void outer_tile(const product *p, size_t top, size_t height, size_t width, bool ragged)
{
    const size_t part = p->n - (width - 1) * LANES, down = p->a.down, step = p->step;
    const tw_real *a = p->a.at + top * down, *b = p->b.at;
    tw_real *c = p->c + top * step;
    vector sum[HEIGHT][WIDTH], row[WIDTH];
    TW_UNROLLED_FOR (size_t i = 0; i < height; i++) {
        const vector first = splat(p->bias ? p->bias[top + i] : 0);
        TW_UNROLLED_FOR (size_t j = 0; j < width; j++) {
            sum[i][j] = first;
            __builtin_prefetch(c + i * step + j * LANES, 1);
        }
    }
    for (size_t left = p->k; left; left--, a += p->a.across, b += p->b.down) {
        TW_UNROLLED_FOR (size_t j = 0; j < width; j++)
            row[j] =
                ragged && j == width - 1 ? load_part(b + j * LANES, part) : load(b + j * LANES);
        TW_UNROLLED_FOR (size_t i = 0; i < height; i++)
            TW_UNROLLED_FOR (size_t j = 0; j < width; j++)
                sum[i][j] += a[i * down] * row[j];
    }
    /* All loads come first: one that overlaps a masked store of the row above would wait for it. */
    if (p->add)
        TW_UNROLLED_FOR (size_t i = 0; i < height; i++)
            TW_UNROLLED_FOR (size_t j = 0; j < width; j++) {
                const tw_real *from = c + i * step + j * LANES;
                sum[i][j] += ragged && j == width - 1 ? load_part(from, part) : load(from);
            }
    TW_UNROLLED_FOR (size_t i = 0; i < height; i++)
        TW_UNROLLED_FOR (size_t j = 0; j < width; j++) {
            tw_real *to = c + i * step + j * LANES;
            if (ragged && j == width - 1)
                store_part(to, sum[i][j], part);
            else
                store(to, sum[i][j]);
        }
}

TW_INLINE void outer_tiles(const product *p, size_t width, bool ragged)
{
    size_t top = 0;
    /* Eight rows are better cut in half: a tile of few rows is bound by latency. */
    for (; top + HEIGHT <= p->m && top + 8 != p->m; top += HEIGHT)
        outer_tile(p, top, HEIGHT, width, ragged);
    for (; top + 4 <= p->m; top += 4)
        outer_tile(p, top, 4, width, ragged);
    for (; top < p->m; top++)
        outer_tile(p, top, 1, width, ragged);
}

static void outer_panel(const product *p)
{
    TW_UNROLLED_FOR (size_t width = 1; width <= WIDTH; width++) {
        if (p->n == width * LANES)
            outer_tiles(p, width, false);
        else if (p->n / LANES == width - 1 && p->n % LANES)
            outer_tiles(p, width, true);
    }
}

/* The part of a product that makes `count` columns from `left`. */
static product columns_of(const product *whole, size_t left, size_t count)
{
    product p = *whole;
    p.n = tw_smaller(count, whole->n - left);
    p.b.at += left * p.b.across;
    p.c += left;
    return p;
}

/* The part that adds `count` terms from `first`, to those before. */
static product terms_of(const product *whole, size_t first, size_t count)
{
    product p = *whole;
    p.k = tw_smaller(count, whole->k - first);
    p.a.at += first * p.a.across;
    p.b.at += first * p.b.down;
    p.add |= first > 0;
    p.bias = first ? NULL : p.bias;
    return p;
}

static void outer(const product *whole)
{
    for (size_t left = 0; left < whole->n; left += PANEL) {
        const product p = columns_of(whole, left, PANEL);
        outer_panel(&p);
    }
}

static void outer_transposing(const product *whole)
{
    _Alignas(vector) tw_real panel[PANEL_DEPTH * PANEL];
    for (size_t left = 0; left < whole->n; left += PANEL) {
        const product columns = columns_of(whole, left, PANEL);
        for (size_t first = 0; first < whole->k; first += PANEL_DEPTH) {
            product p = terms_of(&columns, first, PANEL_DEPTH);
            TRANSPOSE(p.n, p.k, p.b.at, p.b.across, panel, PANEL);
            p.b = tw_by_rows(panel, PANEL);
            outer_panel(&p);
        }
    }
}

/* Adds `count` terms, at most a vector's worth, to each sum. */
TW_INLINE void inner_terms(const tw_real *a, size_t down, const tw_real *const *b, size_t first,
                           size_t count, size_t height, vector *sum)
{
    vector rows[INNER_HEIGHT];
    TW_UNROLLED_FOR (size_t i = 0; i < height; i++)
        rows[i] =
            count < LANES ? load_part(a + i * down + first, count) : load(a + i * down + first);
    TW_UNROLLED_FOR (size_t j = 0; j < INNER_WIDTH; j++) {
        const vector column = count < LANES ? load_part(b[j] + first, count) : load(b[j] + first);
        TW_UNROLLED_FOR (size_t i = 0; i < height; i++)
            sum[i * INNER_WIDTH + j] += rows[i] * column;
    }
}

/* The whole vectors of one row's sums. This is bound by memory, which gives columns of B that
 * share a page much faster one after another than side by side. */
TW_INLINE void inner_in_turn(const tw_real *a, const tw_real *const *b, size_t k, vector *sum)
{
    TW_UNROLLED_FOR (size_t j = 0; j < INNER_WIDTH; j++)
        for (size_t first = 0; first + LANES <= k; first += LANES)
            sum[j] += load(a + first) * load(b[j] + first);
}

/* Leaves the sum of vector i's lanes in entry i of the array. */
TW_INLINE void add_lanes(vector *sum, size_t count)
{
    TW_UNROLLED_FOR (size_t round = 0; round < HALVINGS; round++) {
        TW_UNROLLED_FOR (size_t i = 0; i < INNER_HEIGHT * INNER_WIDTH; i += 2)
            if (i < count) {
                const vector next = sum[i + 1 < count ? i + 1 : i];
                sum[i / 2] = evens(sum[i], next) + odds(sum[i], next);
            }
        count = (count + 1) / 2;
    }
}

TW_INLINE void inner_tiles(const product *p, size_t top, size_t height)
{
    typedef tw_real tile_row __attribute__((vector_size(INNER_WIDTH * sizeof(tw_real))));
    const size_t k = p->k, down = p->a.down;
    const tw_real *a = p->a.at + top * down;
    const bool in_turn = height == 1 && p->b.across * sizeof(tw_real) < PAGE_BYTES;
    for (size_t left = 0; left < p->n; left += INNER_WIDTH) {
        const size_t width = tw_smaller(INNER_WIDTH, p->n - left);
        const tw_real *b[INNER_WIDTH]; /* the last column is repeated beyond the matrix */
        TW_UNROLLED_FOR (size_t j = 0; j < INNER_WIDTH; j++)
            b[j] = p->b.at + (left + tw_smaller(j, width - 1)) * p->b.across;
        vector sum[INNER_HEIGHT * INNER_WIDTH];
        TW_UNROLLED_FOR (size_t i = 0; i < height * INNER_WIDTH; i++)
            sum[i] = splat(0);
        if (in_turn)
            inner_in_turn(a, b, k, sum);
        for (size_t first = 0; !in_turn && first + LANES <= k; first += LANES)
            inner_terms(a, down, b, first, LANES, height, sum);
        if (k % LANES)
            inner_terms(a, down, b, k - k % LANES, k % LANES, height, sum);
        add_lanes(sum, height * INNER_WIDTH);

        tw_real totals[INNER_HEIGHT * INNER_WIDTH + LANES];
        TW_UNROLLED_FOR (size_t i = 0; i < height * INNER_WIDTH; i += LANES)
            store(totals + i, sum[i / LANES]);
        for (size_t i = 0; i < height; i++) {
            const tw_real bias = p->bias ? p->bias[top + i] : 0;
            tw_real *c = p->c + (top + i) * p->step + left;
            if (width < INNER_WIDTH) {
                for (size_t j = 0; j < width; j++)
                    c[j] = totals[i * INNER_WIDTH + j] + bias + (p->add ? c[j] : 0);
                continue;
            }
            tile_row total, before = {0};
            memcpy(&total, totals + i * INNER_WIDTH, sizeof total);
            if (p->add)
                memcpy(&before, c, sizeof before);
            total = total + bias + before;
            memcpy(c, &total, sizeof total);
        }
    }
}

static void inner(const product *whole)
{
    for (size_t first = 0; first < whole->k; first += INNER_DEPTH) {
        const product p = terms_of(whole, first, INNER_DEPTH);
        size_t top = 0;
        for (; top + INNER_HEIGHT <= p.m && top + INNER_HEIGHT + 1 != p.m; top += INNER_HEIGHT)
            inner_tiles(&p, top, INNER_HEIGHT);
        for (; INNER_HEIGHT > 4 && top + 4 <= p.m; top += 4)
            inner_tiles(&p, top, INNER_HEIGHT * 2 / 3);
        for (; top + 2 <= p.m; top += 2)
            inner_tiles(&p, top, 2);
        if (top < p.m)
            inner_tiles(&p, top, 1);
    }
}

void MULTIPLY(size_t m, size_t n, size_t k, tw_matrix a, tw_matrix b, const tw_real *bias, bool add,
              tw_real *c, size_t step)
{
    const product p = {m, n, k, a, b, bias, add, c, step};
    /* Adding lanes costs about 4 operations for each entry of C, and transposing about
     * HALVINGS + 2 for each vector of B. */
    const bool long_sums = k * (HALVINGS + 2) >= 4 * m * LANES || 2 * n <= LANES;
    if (b.down == 1 && a.across == 1 && k > 1 && long_sums)
        inner(&p);
    else if (b.across == 1 || k == 0)
        outer(&p);
    else
        outer_transposing(&p);
}

TW_INLINE void transpose_square(size_t m, size_t n, const tw_real *a, size_t a_step, tw_real *b,
                                size_t b_step)
{
    vector rows[LANES];
    TW_UNROLLED_FOR (size_t i = 0; i < LANES; i++) {
        const tw_real *from = a + tw_smaller(i, m - 1) * a_step;
        rows[i] = n < LANES ? load_part(from, n) : load(from);
    }
    transpose_lanes(rows);
    TW_UNROLLED_FOR (size_t j = 0; j < LANES; j++) {
        if (j < n && m < LANES)
            store_part(b + j * b_step, rows[j], m);
        else if (j < n)
            store(b + j * b_step, rows[j]);
    }
}

void TRANSPOSE(size_t m, size_t n, const tw_real *a, size_t a_step, tw_real *b, size_t b_step)
{
    for (size_t i = 0; i < m; i += LANES)
        for (size_t j = 0; j < n; j += LANES) {
            const tw_real *from = a + i * a_step + j;
            tw_real *to = b + j * b_step + i;
            if (i + LANES <= m && j + LANES <= n)
                transpose_square(LANES, LANES, from, a_step, to, b_step);
            else
                transpose_square(tw_smaller(LANES, m - i), tw_smaller(LANES, n - j), from, a_step,
                                 to, b_step);
        }
}

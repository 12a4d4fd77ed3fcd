/* Rows of data, and an affine first layer on them. The data keeps its compact form; a tile's rows
 * are converted when they are used, and not at all where they can be read in place. No gradient
 * flows back into them. */
#include "engine.h"

enum { CACHE_LINE = 64, LONG_ROW = 256, PREFETCH_BYTES = 3072 };

static size_t element_size(const dataset *data)
{
    return data->element == DATASET_F64   ? sizeof(double)
           : data->element == DATASET_F32 ? sizeof(float)
                                          : 1;
}

double input_entry(const dataset *data, size_t k)
{
    if (data->element == DATASET_F64)
        return ((const double *)data->values)[k];
    if (data->element == DATASET_F32)
        return ((const float *)data->values)[k];
    return data->scale * ((const uint8_t *)data->values)[k];
}

static void prefetch_row(const tile *t, size_t r)
{
    if (t->first + r >= t->known)
        return;
    const dataset *data = t->data;
    const size_t row = tile_row(t, r), bytes = data->columns * element_size(data);
    const char *values = (const char *)data->values + row * data->step * element_size(data);
    for (size_t at = 0; at < bytes; at += CACHE_LINE)
        __builtin_prefetch(values + at);
    __builtin_prefetch(values + bytes - 1);
    __builtin_prefetch(data->targets + row * data->target_width);
    __asm__ volatile(""); /* or GCC drops the calls of a function that has no effect */
}

static bool has_long_rows(const dataset *data)
{
    return data->columns * element_size(data) > LONG_ROW;
}

void input_prefetch(const tile *t, size_t part, size_t parts)
{
    if (!t->order || t->data->row_starts || has_long_rows(t->data))
        return;
    const size_t each = (t->rows + parts - 1) / parts;
    for (size_t r = part * each; r < (part + 1) * each; r++)
        prefetch_row(t, t->rows + r);
}

TW_VECTORIZED static void convert_rows(const tile *t, tw_real *restrict out)
{
    const dataset *data = t->data;
    const size_t columns = data->columns, bytes = columns * element_size(data);
    const size_t ahead = t->order && has_long_rows(data) ? PREFETCH_BYTES / bytes : 0;
    const tw_real scale = (tw_real)data->scale;
    const char *values = data->values;
    for (size_t r = 0; r < t->rows; r++, out += columns) {
        if (ahead)
            prefetch_row(t, r + ahead);
        const void *row = values + tile_row(t, r) * data->step * element_size(data);
        if (data->element == DATASET_U8) {
            t->engine->kernels->from_bytes(columns, row, scale, out);
        } else if (data->element == DATASET_F32) {
            for (size_t j = 0; j < columns; j++)
                out[j] = ((const float *)row)[j];
        } else {
            for (size_t j = 0; j < columns; j++)
                out[j] = (tw_real)((const double *)row)[j];
        }
    }
}

static void spread_rows(const tile *t, tw_real *out)
{
    const dataset *data = t->data;
    for (size_t r = 0; r < t->rows; r++, out += data->columns) {
        const size_t row = tile_row(t, r);
        for (size_t j = 0; j < data->columns; j++)
            out[j] = data->shift ? (tw_real)-data->shift[j] : 0;
        for (size_t k = data->row_starts[row]; k < data->row_starts[row + 1]; k++)
            out[data->indices[k]] += (tw_real)input_entry(data, k);
    }
}

static tw_bytes bytes_from(const tile *t, size_t first)
{
    const size_t columns = t->data->columns, rows = tw_smaller(t->rows, t->known - first);
    const uint8_t *values = t->data->values;
    return t->order ? (tw_bytes){values, t->order + first, rows, columns}
                    : (tw_bytes){values + first * columns, NULL, rows, columns};
}

static void pack_rows(const tile *t)
{
    const tw_bytes x = bytes_from(t, t->first);
    t->engine->bytes->pack_transposed(&x, t->worker->packed);
    t->worker->ahead = bytes_from(t, t->first + t->rows);
}

void input_turn_back(const tile *t)
{
    if (!t->packed)
        return;
    const tw_bytes x = bytes_from(t, t->first);
    t->engine->bytes->pack(&x, t->worker->packed);
}

void input_load(tile *t)
{
    const dataset *data = t->data;
    t->inputs = t->worker->inputs;
    t->step = data->columns;
    if (t->sparse)
        return;
    if (t->packed)
        pack_rows(t);
    else if (data->row_starts)
        spread_rows(t, t->worker->inputs);
    else if (!t->order && data->element == DATASET_U8)
        t->engine->kernels->from_bytes(t->rows * data->columns,
                                       (const uint8_t *)data->values + t->first * data->columns,
                                       (tw_real)data->scale, t->worker->inputs);
    else if (t->order || element_size(data) != sizeof(tw_real) ||
             (t->gapless && data->step > t->step))
        convert_rows(t, t->worker->inputs);
    else
        t->inputs = (const tw_real *)data->values + t->first * (t->step = data->step);
}

void input_turn(tile *t, bool ready)
{
    const size_t columns = t->data->columns;
    tw_real *turned = t->engine->turned + t->first * columns;
    if (!ready)
        t->engine->kernels->transpose(t->rows, columns, t->inputs, t->step, turned, t->rows);
    t->turned = turned;
}

/* y is by rows here. */
TW_VECTORIZED static void sparse_forward(const tile *t, size_t outputs, const tw_real *w,
                                         tw_real *restrict y)
{
    const dataset *data = t->data;
    for (size_t r = 0; r < t->rows; r++, y += outputs) {
        const size_t *entries = data->row_starts + tile_row(t, r);
        memcpy(y, w + data->columns * outputs, outputs * sizeof *y);
        if (outputs == 1) {
            tw_real sum = *y;
            for (size_t k = entries[0]; k < entries[1]; k++)
                sum += (tw_real)input_entry(data, k) * w[data->indices[k]];
            *y = sum;
            continue;
        }
        for (size_t k = entries[0]; k < entries[1]; k++) {
            const tw_real entry = (tw_real)input_entry(data, k);
            const tw_real *column = w + data->indices[k] * outputs;
            for (size_t i = 0; i < outputs; i++)
                y[i] += entry * column[i];
        }
    }
}

TW_VECTORIZED static void sparse_backward(const tile *t, size_t outputs, const tw_real *dy,
                                          tw_real *restrict dw)
{
    const dataset *data = t->data;
    for (size_t r = 0; r < t->rows; r++, dy += outputs) {
        const size_t *entries = data->row_starts + tile_row(t, r);
        for (size_t k = entries[0]; k < entries[1]; k++) {
            const tw_real entry = (tw_real)input_entry(data, k);
            tw_real *column = dw + data->indices[k] * outputs;
            if (outputs == 1)
                *column += entry * *dy;
            else
                for (size_t i = 0; i < outputs; i++)
                    column[i] += entry * dy[i];
        }
    }
}

/* c (+)= a x + bias, where x is the tile's inputs by columns or, on the way `back`, by rows. */
static void multiply_inputs(const tile *t, bool back, size_t units, const tw_real *a,
                            const tw_real *bias, bool add, tw_real *c)
{
    const size_t inputs = t->data->columns;
    const size_t n = back ? inputs : t->rows, k = back ? t->rows : inputs;
#ifdef TW_SINGLE
    if (t->packed) {
        t->engine->bytes->multiply(&(tw_byte_product){units, n, k, a, k, t->worker->packed,
                                                      (float)t->data->scale, bias, add,
                                                      t->tolerance, c, n, &t->worker->ahead});
        return;
    }
#endif
    const tw_matrix x = back        ? tw_by_rows(t->inputs, t->step)
                        : t->turned ? tw_by_rows(t->turned, t->rows)
                                    : tw_by_columns(t->inputs, t->step);
    t->engine->kernels->multiply(units, n, k, tw_by_rows(a, k), x, bias, add, c, n);
}

void input_apply(const tile *t, size_t units, const tw_real *w, const tw_real *bias, tw_real *y)
{
    multiply_inputs(t, false, units, w, bias, false, y);
}

void input_outer(const tile *t, size_t units, const tw_real *dy, bool add, tw_real *dw)
{
    multiply_inputs(t, true, units, dy, NULL, add, dw);
}

void input_forward(const tile *t, const tw_real *w, tw_real *y)
{
    const tw_real_kernels *kernels = t->engine->kernels;
    const size_t inputs = t->data->columns, outputs = t->engine->stages->layer->shape.outputs;
    if (t->sparse) {
        sparse_forward(t, outputs, w, t->worker->scratch);
        kernels->transpose(t->rows, outputs, t->worker->scratch, outputs, y, t->rows);
    } else {
        input_apply(t, outputs, w, w + outputs * inputs, y);
    }
}

void input_backward(const tile *t, const tw_real *dy, tw_real *dw)
{
    const tw_real_kernels *kernels = t->engine->kernels;
    const size_t inputs = t->data->columns, outputs = t->engine->stages->layer->shape.outputs;
    if (t->sparse) {
        kernels->transpose(outputs, t->rows, dy, t->rows, t->worker->scratch, outputs);
        sparse_backward(t, outputs, t->worker->scratch, dw);
    } else {
        input_turn_back(t);
        input_outer(t, outputs, dy, true, dw);
    }
    kernels->multiply(1, outputs, t->rows, tw_by_rows(t->engine->ones, t->rows),
                      tw_by_columns(dy, t->rows), NULL, true, dw + outputs * inputs, outputs);
}

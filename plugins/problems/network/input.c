/* Rows of data, and an affine first layer on them. The data keeps its compact form; a tile's rows
 * are converted when they are used, and not at all where they can be read in place. No gradient
 * flows back into them. */
#include "engine.h"

enum { CACHE_LINE = 64, PREFETCH_BYTES = 3072 };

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

/* Shuffled rows are far apart, so those that come next are asked for ahead of time. */
TW_VECTORIZED static void convert_rows(const tile *t, tw_real *restrict out)
{
    const dataset *data = t->data;
    const size_t columns = data->columns, bytes = columns * element_size(data);
    const size_t ahead = t->order ? PREFETCH_BYTES / larger(bytes, CACHE_LINE) : 0;
    const tw_real scale = (tw_real)data->scale;
    const char *values = data->values;
    for (size_t r = 0, asked = 0; r < t->rows; r++, out += columns) {
        for (; ahead && asked < t->rows && asked <= r + ahead; asked++) {
            const char *next = values + tile_row(t, asked) * bytes;
            for (size_t at = 0; at < bytes; at += CACHE_LINE)
                __builtin_prefetch(next + at);
            __builtin_prefetch(next + bytes - 1);
            __builtin_prefetch(data->targets + tile_row(t, asked) * data->target_width);
        }
        const void *row = values + tile_row(t, r) * bytes;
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

void input_load(tile *t)
{
    const dataset *data = t->data;
    t->inputs = t->worker->inputs;
    if (t->sparse)
        return;
    if (data->row_starts)
        spread_rows(t, t->worker->inputs);
    else if (!t->order && data->element == DATASET_U8)
        t->engine->kernels->from_bytes(t->rows * data->columns,
                                       (const uint8_t *)data->values + t->first * data->columns,
                                       (tw_real)data->scale, t->worker->inputs);
    else if (t->order || element_size(data) != sizeof(tw_real))
        convert_rows(t, t->worker->inputs);
    else
        t->inputs = (const tw_real *)data->values + t->first * data->columns;
}

void input_turn(tile *t, bool ready)
{
    const size_t columns = t->data->columns;
    tw_real *turned = t->engine->turned + t->first * columns;
    if (!ready)
        t->engine->kernels->transpose(t->rows, columns, t->inputs, columns, turned, t->rows);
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

void input_forward(const tile *t, const tw_real *w, tw_real *y)
{
    const tw_real_kernels *kernels = t->engine->kernels;
    const size_t inputs = t->data->columns, outputs = t->engine->stages->layer->shape.outputs;
    if (t->sparse) {
        sparse_forward(t, outputs, w, t->worker->scratch);
        kernels->transpose(t->rows, outputs, t->worker->scratch, outputs, y, t->rows);
    } else {
        const tw_matrix x =
            t->turned ? tw_by_rows(t->turned, t->rows) : tw_by_columns(t->inputs, inputs);
        kernels->multiply(outputs, t->rows, inputs, tw_by_rows(w, inputs), x, w + outputs * inputs,
                          false, y, t->rows);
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
        kernels->multiply(outputs, inputs, t->rows, tw_by_rows(dy, t->rows),
                          tw_by_rows(t->inputs, inputs), NULL, true, dw, inputs);
    }
    kernels->multiply(1, outputs, t->rows, tw_by_rows(t->engine->ones, t->rows),
                      tw_by_columns(dy, t->rows), NULL, true, dw + outputs * inputs, outputs);
}

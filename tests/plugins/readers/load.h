/* Loads data as a problem would, for the tests of the readers and of the kit's data sets. */
#ifndef TESTS_READERS_LOAD_H
#define TESTS_READERS_LOAD_H

#include "support/harness.h"
#include <talweg/kit/dataset.h>

#include <zlib.h>

static const tw_dataset_request all_inputs = {.target = TW_DATASET_NO_TARGET};
static const tw_dataset_request regression = {.target = TW_DATASET_NUMBERS};
static const tw_dataset_request classification = {.target = TW_DATASET_CLASSES};
static const tw_dataset_request compact_classification = {.target = TW_DATASET_CLASSES,
                                                          .compact = true};

typedef struct loaded {
    tw_dataset train, test;
} loaded;

/* `data` and `test` are the options' YAML; `test` may be NULL. */
static inline tw_status try_load(const char *data, const char *test,
                                 const tw_dataset_request *request, loaded *sets)
{
    tw_scope *scope = test_scope();
    const tw_node *data_node, *test_node = NULL;
    tw_dataset_source source = {0};
    TW_TRY(tw_parse(scope, *data == '{' ? data : tw_format(scope, "{path: %s}", data), &data_node));
    if (test)
        TW_TRY(tw_parse(scope, test, &test_node));
    TW_TRY(tw_read_options(scope, data_node, tw_dataset_options, &source));
    return tw_dataset_load_split(scope, &source, data_node, test_node, request, &sets->train,
                                 &sets->test);
}

static inline loaded load_both(const char *data, const char *test,
                               const tw_dataset_request *request)
{
    loaded sets;
    const tw_status status = try_load(data, test, request, &sets);
    ck_assert_msg(status == TW_OK, "%s", tw_error(test_scope()));
    return sets;
}

static inline tw_dataset load(const char *data, const tw_dataset_request *request)
{
    return load_both(data, NULL, request).train;
}

static inline const char *load_refusal(const char *data, const char *test,
                                       const tw_dataset_request *request)
{
    loaded sets;
    ck_assert_msg(try_load(data, test, request, &sets) != TW_OK, "%s was accepted", data);
    return tw_error(test_scope());
}

/* The whole message, with its place. */
static inline const char *placed_refusal(const char *data)
{
    return refusal("problem: {use: least-squares, data: %s}", data);
}

static inline double input_at(const tw_dataset *data, size_t row, size_t column)
{
    size_t at = row * data->step + column;
    const double shift = data->shift ? data->shift[column] : 0;
    if (data->row_starts) {
        for (at = data->row_starts[row]; at < data->row_starts[row + 1]; at++)
            if (data->indices[at] == column)
                break;
        if (at == data->row_starts[row + 1])
            return -shift;
    }
    const double stored = data->element == TW_F64   ? ((const double *)data->values)[at]
                          : data->element == TW_F32 ? (double)((const float *)data->values)[at]
                                                    : ((const uint8_t *)data->values)[at];
    return data->scale * stored - shift;
}

static inline void check_inputs(const tw_dataset *data, size_t rows, size_t columns,
                                const double *want, double tolerance)
{
    ck_assert_uint_eq(data->rows, rows);
    ck_assert_uint_eq(data->columns, columns);
    for (size_t k = 0; k < rows * columns; k++) {
        const double got = input_at(data, k / columns, k % columns);
        if (!(fabs(got - want[k]) <= tolerance))
            ck_abort_msg("input (%zu, %zu) is %.17g, expected %.17g", k / columns, k % columns, got,
                         want[k]);
    }
}

#define assert_inputs(data, rows, columns, tolerance, ...)                                         \
    check_inputs(data, rows, columns, (const double[]){__VA_ARGS__}, tolerance)

static inline void write_gzip(const char *name, const void *bytes, size_t size)
{
    gzFile file = gzopen(name, "wb1");
    ck_assert_uint_eq(gzfwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(gzclose(file), Z_OK);
}

static inline size_t pick(tw_random *random, size_t count)
{
    return (size_t)(tw_uniform(random) * count);
}

#endif

/* What the readers' fuzz targets share. The plugins are found through TALWEG_PLUGIN_PATH. */
#ifndef TESTS_FUZZ_DATA_H
#define TESTS_FUZZ_DATA_H

#include "base/context.h"
#include <talweg/kit/dataset.h>

#include <stdlib.h>
#include <sys/mman.h>
#include <talweg/talweg.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* What a problem relies on: every entry is there and finite, and indices and classes in range. */
static void check_dataset(const tw_dataset *data)
{
    const size_t entries =
        data->row_starts ? data->row_starts[data->rows] : data->rows * data->columns;
    for (size_t k = 0; k < entries; k++) {
        require(!data->row_starts || data->indices[k] < data->columns);
        require(isfinite(data->element == TW_F64   ? ((const double *)data->values)[k]
                         : data->element == TW_F32 ? (double)((const float *)data->values)[k]
                                                   : ((const uint8_t *)data->values)[k]));
    }
    for (size_t k = 0; k < data->rows * data->target_width; k++)
        require(data->classes ? data->targets[k] < data->classes : isfinite(data->targets[k]));
}

/* The options follow from the size, so that any data file serves as a seed. */
static int fuzz_reader(const char *format, const char *const *options, size_t option_count,
                       const uint8_t *bytes, size_t size)
{
    const int file = memfd_create("data", 0);
    require(file >= 0 && write(file, bytes, size) == (ssize_t)size);
    tw_context *context = tw_context_new();
    require(context);
    tw_scope *scope = context->scope;

    const size_t choice = size / option_count;
    const char *path = tw_format(scope, "/dev/fd/%d", file);
    const char *yaml =
        tw_format(scope, "{path: %s, format: %s, %s}", path, format, options[size % option_count]);
    const tw_node *data, *test;
    tw_dataset_source source = {0};
    require(tw_parse(scope, yaml, &data) == TW_OK &&
            tw_parse(scope, choice % 2 ? "0.3" : path, &test) == TW_OK &&
            tw_read_options(scope, data, tw_dataset_options, &source) == TW_OK);

    const tw_dataset_request request = {
        .target = (tw_dataset_target)(choice % 3), .compact = true, .single = choice % 5 == 0};
    tw_dataset train, held;
    if (tw_dataset_load_split(scope, &source, data, test, &request, &train, &held) == TW_OK) {
        check_dataset(&train);
        check_dataset(&held);
    }
    tw_context_free(context);
    close(file);
    return 0;
}

#endif

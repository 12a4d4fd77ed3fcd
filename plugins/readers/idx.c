/* IDX, the format of MNIST: two zero bytes, the type, the number of axes, each axis's length in 32
 * bits, then the entries by rows. All is big-endian. */
#include "common/array.h"

#include <arpa/inet.h>

static const struct {
    uint8_t code;
    char kind;
    size_t bytes;
} types[] = {{0x08, 'u', 1}, {0x09, 'i', 1}, {0x0B, 'i', 2},
             {0x0C, 'i', 4}, {0x0D, 'f', 4}, {0x0E, 'f', 8}};

static tw_status read_table(void *state, tw_scope *scope, const tw_reading *reading,
                            tw_table *table)
{
    (void)state;
    tw_stream *in;
    uint8_t magic[4];
    TW_TRY(tw_stream_open(scope, reading->path, &in));
    TW_TRY(tw_stream_read(in, magic, sizeof magic));

    array_form form = {.big_endian = true, .axes = magic[3]};
    for (size_t k = 0; k < TW_COUNT(types); k++)
        if (types[k].code == magic[2]) {
            form.kind = types[k].kind;
            form.bytes = types[k].bytes;
        }
    if (magic[0] || magic[1] || !form.kind || !form.axes || form.axes > ARRAY_AXES)
        return tw_refuse(scope, TW_IN_FILE(reading->path, 0, 0),
                         "this is not an IDX file, as it starts with the bytes %02X %02X %02X "
                         "%02X; set `format` to what it is",
                         magic[0], magic[1], magic[2], magic[3]);

    uint32_t shape[ARRAY_AXES];
    TW_TRY(tw_stream_read(in, shape, form.axes * sizeof *shape));
    for (size_t axis = 0; axis < form.axes; axis++)
        form.shape[axis] = ntohl(shape[axis]);
    return array_read(scope, in, &form, reading, table);
}

TW_READER(char, .name = "idx",
          .doc = "The IDX files of MNIST and similar data sets, with a row for each image.",
          .read = read_table);

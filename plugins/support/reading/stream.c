#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <talweg/vector.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 1 << 16,
    PIECE_BYTES = 1 << 18,
    PARALLEL_BYTES = 1 << 21,
    DEFLATE_RATIO = 1032, /* the format's best: 258 bytes in two bits */
};

static void close_file(void *file)
{
    gzclose(file);
}

tw_status stream_open(tw_scope *scope, const char *path, stream *in)
{
    *in = (stream){.scope = scope, .path = path, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (in->descriptor < 0)
        return tw_refuse(scope, IN_FILE(path, 0, 0), "cannot be read: %s", strerror(errno));
    in->file = gzdopen(in->descriptor, "rb");
    if (!in->file) {
        close(in->descriptor);
        return TW_REPORT(TW_NO_MEMORY, scope, IN_FILE(path, 0, 0), "out of memory");
    }
    TW_TRY(tw_defer(scope, close_file, in->file));
    gzbuffer(in->file, BUFFER_BYTES);

    struct stat status;
    const bool regular = fstat(in->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    in->plain = regular && gzdirect(in->file);
    in->most = !regular ? INFINITY : (double)status.st_size * (in->plain ? 1 : DEFLATE_RATIO);
    return TW_OK;
}

tw_status stream_read_some(stream *in, void *bytes, size_t size, size_t *got)
{
    *got = gzfread(bytes, 1, size, in->file);
    const int system_error = errno;
    const tw_node *file = IN_FILE(in->path, 0, 0);
    int code;
    gzerror(in->file, &code);
    if (code == Z_ERRNO)
        return tw_refuse(in->scope, file, "cannot be read: %s", strerror(system_error));
    if (code == Z_MEM_ERROR)
        return TW_REPORT(TW_NO_MEMORY, in->scope, file, "out of memory");
    if (code != Z_OK)
        return tw_refuse(in->scope, file, "the gzip stream is %s; copy or download the file again",
                         code == Z_BUF_ERROR ? "cut short" : "damaged");
    return TW_OK;
}

TW_VECTORIZED static bool floats_finite(size_t count, const float *values)
{
    int faults = 0;
    for (size_t k = 0; k < count; k++)
        faults |= !isfinite(values[k]);
    return !faults;
}

TW_VECTORIZED static bool doubles_finite(size_t count, const double *values)
{
    return tw_finite(count, values);
}

bool elements_finite(tw_element element, const void *values, size_t size)
{
    return element == TW_U8 || (element == TW_F32 ? floats_finite(size / sizeof(float), values)
                                                  : doubles_finite(size / sizeof(double), values));
}

/* Most of the time goes to faulting in fresh pages, which threads do side by side. Each piece is
 * checked while it is in cache. */
static bool read_in_parallel(stream *in, char *bytes, size_t size, tw_element element, bool *finite)
{
    const z_off_t start = gztell(in->file);
    bool whole = true, clean = true;
#pragma omp parallel for schedule(static) reduction(&& : whole, clean)
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        const size_t piece = tw_smaller(size - at, PIECE_BYTES);
        whole = whole && pread(in->descriptor, bytes + at, piece, start + at) == (ssize_t)piece;
        clean = clean && whole && elements_finite(element, bytes + at, piece);
    }
    *finite = clean;
    return whole && gzseek(in->file, start + size, SEEK_SET) >= 0;
}

tw_status stream_read_table(stream *in, size_t size, tw_table *table)
{
    if (in->plain && size > PARALLEL_BYTES &&
        read_in_parallel(in, table->values, size, table->element, &table->finite))
        return TW_OK;
    return stream_read(in, table->values, size);
}

tw_status stream_read(stream *in, void *bytes, size_t size)
{
    size_t got;
    TW_TRY(stream_read_some(in, bytes, size, &got));
    if (got < size)
        return tw_refuse(in->scope, IN_FILE(in->path, 0, 0), "the file is cut short");
    return TW_OK;
}

tw_status stream_expect_end(stream *in)
{
    char byte;
    size_t got;
    TW_TRY(stream_read_some(in, &byte, 1, &got));
    if (got)
        return tw_refuse(in->scope, IN_FILE(in->path, 0, 0),
                         "the file goes on after the array that its header describes");
    return TW_OK;
}

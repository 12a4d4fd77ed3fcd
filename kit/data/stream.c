#include "stream.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>
#include <talweg/vector.h>
#include <unistd.h>

enum {
    BUFFER_BYTES = 1 << 16,   /* enough to make the cost of a system call small */
    PIECE_BYTES = 1 << 18,    /* fits the second-level cache */
    PARALLEL_BYTES = 1 << 21, /* from here on threads gain time; empirical */
    DEFLATE_RATIO = 1032,     /* the format's best: 258 bytes in two bits */
    GZIP_ONLY = 16,           /* added to zlib's window bits */
    UTF8_BYTES = 4,           /* the most for one character */
};

static const struct {
    const char *magic, *program;
} compressors[] = {{"BZh", "bzip2"}, {"\3757zXZ", "xz"}, {"\x28\xB5\x2F\xFD", "zstd"}};

static void close_stream(void *stream)
{
    tw_stream *in = stream;
    inflateEnd(&in->gzip); /* harmless if it never began */
    close(in->descriptor);
}

#define refuse_file(in, ...) tw_refuse((in)->scope, TW_IN_FILE((in)->path, 0, 0), __VA_ARGS__)

/* Reads until *got is `size` or the file ends. */
static tw_status read_raw(const tw_stream *in, char *bytes, size_t size, size_t *got)
{
    for (ssize_t count = 1; count && size > *got; *got += count)
        if ((count = TEMP_FAILURE_RETRY(read(in->descriptor, bytes + *got, size - *got))) < 0)
            return refuse_file(in, "cannot be read: %s", strerror(errno));
    return TW_OK;
}

static tw_status refill(tw_stream *in)
{
    return in->left ? TW_OK : read_raw(in, in->next = in->block, BUFFER_BYTES, &in->left);
}

tw_status tw_stream_open(tw_scope *scope, const char *path, tw_stream **stream)
{
    tw_stream *in = *stream = TW_NEW(scope, tw_stream, 1);
    char *block = TW_NEW(scope, char, BUFFER_BYTES);
    TW_TRY(tw_allocated(scope));
    *in = (tw_stream){.scope = scope, .path = path, .block = block};
    if ((in->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return refuse_file(in, "cannot be read: %s", strerror(errno));
    TW_TRY(tw_defer(scope, close_stream, in));
    TW_TRY(refill(in));
    for (size_t k = 0; k < TW_COUNT(compressors); k++)
        if (strncmp(in->block, compressors[k].magic, strlen(compressors[k].magic)) == 0)
            return refuse_file(in, "this file is compressed with %s. Decompress it with `%s -d`.",
                               compressors[k].program, compressors[k].program);
    in->gzipped = strncmp(in->block, "\x1F\x8B", 2) == 0;
    if (in->gzipped && inflateInit2(&in->gzip, MAX_WBITS + GZIP_ONLY) != Z_OK)
        return TW_REPORT(TW_NO_MEMORY, scope, TW_IN_FILE(path, 0, 0), "out of memory");

    struct stat status;
    const bool regular = fstat(in->descriptor, &status) == 0 && S_ISREG(status.st_mode);
    in->seekable = regular && !in->gzipped;
    in->max_bytes = regular ? (double)status.st_size * (in->gzipped ? DEFLATE_RATIO : 1) : INFINITY;
    return TW_OK;
}

double tw_stream_max_bytes(const tw_stream *in)
{
    return in->max_bytes;
}

/* gzread would ignore whatever follows a gzip member, unless it is the start of another. */
static tw_status read_gzip(tw_stream *in, char *bytes, size_t size, size_t *got)
{
    z_stream *z = &in->gzip;
    while (*got < size) {
        TW_TRY(refill(in));
        const bool between_members = !z->total_in;
        if (between_members && !in->left)
            break;
        if (between_members && !*in->next) { /* padding, as tar and dd write it */
            in->next++;
            in->left--;
            continue;
        }
        if (between_members && *in->next != '\x1F')
            return refuse_file(in, "the file goes on after its gzip stream, with plain or damaged "
                                   "data. Copy both parts to a new file with `gzip -dcf FILE > "
                                   "NEW`, as `gzip -d` would lose the second.");
        z->next_in = (Bytef *)in->next;
        z->avail_in = in->left;
        z->next_out = (Bytef *)bytes + *got;
        z->avail_out = tw_smaller(size - *got, UINT_MAX);
        const int code = inflate(z, Z_NO_FLUSH);
        in->next = (char *)z->next_in;
        in->left = z->avail_in;
        *got = (char *)z->next_out - bytes;
        if (code == Z_STREAM_END)
            inflateReset(z);
        else if (code == Z_MEM_ERROR)
            return TW_REPORT(TW_NO_MEMORY, in->scope, TW_IN_FILE(in->path, 0, 0), "out of memory");
        else if (code != Z_OK)
            return refuse_file(in, "the gzip stream is %s; copy or download the file again",
                               code == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    return TW_OK;
}

tw_status tw_stream_read_some(tw_stream *in, void *bytes, size_t size, size_t *got)
{
    *got = in->gzipped ? 0 : tw_smaller(size, in->left);
    if (in->gzipped)
        return read_gzip(in, bytes, size, got);
    memcpy(bytes, in->next, *got);
    in->next += *got;
    in->left -= *got;
    return read_raw(in, bytes, size, got);
}

tw_status twd_stream_convert(tw_stream *in, const char *encoding)
{
    char *bytes = NULL;
    size_t length = 0;
    for (size_t size = 0, got; length == size; length += got) {
        size = 2 * size + BUFFER_BYTES;
        TW_TRY(tw_room(in->scope, (1.0 + UTF8_BYTES) * size, in->path, "save it as UTF-8"));
        bytes = tw_resize(in->scope, bytes, size, 1);
        TW_TRY(tw_allocated(in->scope));
        TW_TRY(tw_stream_read_some(in, bytes + length, size - length, &got));
    }
    size_t space = UTF8_BYTES * length;
    char *from = bytes, *to = in->next = TW_NEW(in->scope, char, space + 1);
    TW_TRY(tw_allocated(in->scope));
    /* A suffix such as //IGNORE would lose characters, and no name would mean the locale's. */
    iconv_t converter =
        iconv_open("UTF-8", *encoding && !strchr(encoding, '/') ? encoding : "unknown");
    if ((intptr_t)converter == -1)
        return refuse_file(in, "encoding `%s` is unknown; `iconv -l` lists the names", encoding);
    iconv(converter, &from, &length, &to, &space);
    iconv_close(converter);
    if (length)
        return refuse_file(in, "byte %zu is not %s text; set `encoding` to the file's own",
                           (size_t)(from - bytes) + 1, encoding);
    tw_release(in->scope, bytes);
    in->gzipped = false;
    in->max_bytes = in->left = to - in->next;
    return TW_OK;
}

TW_VECTORIZED static bool all_finite(bool single, const void *values, size_t size)
{
    int faults = 0;
    for (size_t k = 0; single && k < size / sizeof(float); k++)
        faults |= !isfinite(((const float *)values)[k]);
    return single ? !faults : tw_finite(size / sizeof(double), values);
}

bool twd_all_finite(tw_element element, const void *values, size_t size)
{
    return element == TW_U8 || all_finite(element == TW_F32, values, size);
}

/* Most of the time goes to faulting in fresh pages, which threads do side by side. Each piece is
 * checked while it is in cache. */
static bool read_in_parallel(tw_stream *in, char *bytes, size_t size, tw_element element,
                             bool *finite)
{
    const off_t start = lseek(in->descriptor, 0, SEEK_CUR) - in->left;
    bool whole = true, clean = true;
#pragma omp parallel for schedule(static) reduction(&& : whole, clean)
    for (size_t at = 0; at < size; at += PIECE_BYTES) {
        const size_t piece = tw_smaller(size - at, PIECE_BYTES);
        whole = whole && pread(in->descriptor, bytes + at, piece, start + at) == (ssize_t)piece;
        clean = clean && whole && twd_all_finite(element, bytes + at, piece);
    }
    *finite = clean;
    if (!whole || lseek(in->descriptor, start + size, SEEK_SET) < 0)
        return false;
    in->left = 0;
    return true;
}

tw_status tw_stream_read_table(tw_stream *in, size_t size, tw_table *table)
{
    if (in->seekable && size > PARALLEL_BYTES &&
        read_in_parallel(in, table->values, size, table->element, &table->finite))
        return TW_OK;
    return tw_stream_read(in, table->values, size);
}

tw_status tw_stream_read(tw_stream *in, void *bytes, size_t size)
{
    size_t got;
    TW_TRY(tw_stream_read_some(in, bytes, size, &got));
    return got < size ? refuse_file(in, "the file is cut short") : TW_OK;
}

tw_status tw_stream_expect_end(tw_stream *in)
{
    char byte;
    size_t got;
    TW_TRY(tw_stream_read_some(in, &byte, 1, &got));
    if (got)
        return refuse_file(in, "the file goes on after the array that its header describes");
    return TW_OK;
}

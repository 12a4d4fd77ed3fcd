/* A data file's bytes, gzipped or not. */
#ifndef TALWEG_KIT_STREAM_H
#define TALWEG_KIT_STREAM_H

#include <talweg/reader.h>
#include <zlib.h>

/* A place in a file for tw_refuse; a line of 0 names the file alone. */
#define IN_FILE(path, its_line, its_column)                                                        \
    (&(tw_node){.file = (path), .line = (its_line), .column = (its_column)})

/* tw_room, for memory that grows with a file's rows. */
static inline tw_status room_for_rows(tw_scope *scope, double bytes, const char *path)
{
    return tw_room(scope, bytes, path, "read a part of it with `rows`");
}

typedef struct stream {
    tw_scope *scope;
    const char *path;
    int descriptor;
    z_stream *gzip;     /* NULL unless the file is gzipped */
    char *block, *next; /* `left` bytes from `next` on have been read from the file, but not used */
    size_t left;
    bool plain;  /* a regular file that is not gzipped */
    double most; /* the most bytes that a file of this size can give */
} stream;

/* The file closes with the scope. */
tw_status stream_open(tw_scope *scope, const char *path, stream *in);

/* Gives fewer than `size` bytes only at the end of the file. */
tw_status stream_read_some(stream *in, void *bytes, size_t size, size_t *got);

/* Makes the stream give the rest of the file as UTF-8. */
tw_status stream_convert(stream *in, const char *encoding);

/* Refuses a file that ends sooner. */
tw_status stream_read(stream *in, void *bytes, size_t size);

/* Likewise for a table's values as they are stored, which it may find to be `finite` on the way. */
tw_status stream_read_table(stream *in, size_t size, tw_table *table);

/* Whether `size` bytes of elements are all finite. */
bool elements_finite(tw_element element, const void *values, size_t size);

/* Refuses a file that goes on, or whose gzip checksum is wrong. */
tw_status stream_expect_end(stream *in);

#endif

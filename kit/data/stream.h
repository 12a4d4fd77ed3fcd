/* What the kit's own files need of a stream. */
#pragma once

#include <talweg/kit/io.h>
#include <zlib.h>

struct tw_stream {
    tw_scope *scope;
    const char *path;
    int descriptor;
    z_stream gzip;
    bool gzipped;
    bool seekable;      /* a regular file that is not gzipped */
    char *block, *next; /* `left` bytes from `next` on have been read from the file, but not used */
    size_t left;
    double max_bytes;
};

/* Makes the stream give the rest of the file as UTF-8. */
tw_status twd_stream_convert(tw_stream *in, const char *encoding);

/* Whether `size` bytes of elements are all finite. */
bool twd_all_finite(tw_element element, const void *values, size_t size);

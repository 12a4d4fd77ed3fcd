/* NumPy's .npy, versions 1 to 3: a magic string, the version, the header's length, a header such as
 * {'descr': '<f8', 'fortran_order': False, 'shape': (3, 2), }, then the entries. */
#include "common/array.h"

#include <stdlib.h>

enum { LONGEST_HEADER = 1 << 16, LONGEST_STRING = 1 << 20 }; /* limit a damaged header's claims */

static const char magic[] = "\223NUMPY";

static tw_status read_header(tw_scope *scope, const tw_node *file, tw_stream *in,
                             const char **header)
{
    uint8_t start[8] = {0}, size[4] = {0};
    size_t got;
    TW_TRY(tw_stream_read_some(in, start, sizeof start, &got));
    if (start[0] == 'P' && start[1] == 'K')
        return tw_refuse(scope, file, "this is an archive; save each array with numpy.save");
    if (memcmp(start, magic, strlen(magic)) != 0)
        return tw_refuse(scope, file, "this is not a .npy file; set `format` to what it is");
    if (start[6] < 1 || start[6] > 3)
        return tw_refuse(scope, file, "this is version %d of .npy, expected 1 to 3", start[6]);

    TW_TRY(tw_stream_read(in, size, start[6] == 1 ? 2 : 4));
    const size_t length = size[0] | size[1] << 8 | size[2] << 16 | (size_t)size[3] << 24;
    if (length > LONGEST_HEADER)
        return tw_refuse(scope, file, "the header claims %zu bytes, over the limit of %d", length,
                         LONGEST_HEADER);
    char *text = TW_NEW(scope, char, length + 1);
    TW_TRY(tw_allocated(scope));
    *header = text;
    return tw_stream_read(in, text, length);
}

/* What follows 'key': in the header, or "". */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *at, array_form *form)
{
    char order[2], kind, quote[2];
    size_t count;
    if (sscanf(at, "%*1['\"]%1[<>|]%c%7zu%1['\"]", order, &kind, &count, quote) != 4 || !count ||
        count > LONGEST_STRING)
        return false;
    form->big_endian = *order == '>';
    form->kind = kind == 'b' ? 'u' : kind;
    form->bytes = form->kind == 'U' ? 4 * count : count;
    if (form->kind == 'S' || form->kind == 'U')
        return true;
    const bool integer = form->kind == 'i' || form->kind == 'u';
    return count == 1 ? integer
                      : (integer || form->kind == 'f') && (count == 2 || count == 4 || count == 8);
}

static bool parse_shape(const char *at, array_form *form)
{
    if (*at++ != '(')
        return false;
    for (at += strspn(at, " "); *at != ')'; at += strspn(at, "L, ")) {
        if (*at < '0' || *at > '9' || form->axes == ARRAY_AXES)
            return false;
        char *end;
        form->shape[form->axes++] = strtoul(at, &end, 10);
        at = end;
    }
    return true;
}

static tw_status read_table(void *state, tw_scope *scope, const tw_reading *reading,
                            tw_table *table)
{
    (void)state;
    tw_stream *in;
    const char *header;
    TW_TRY(tw_stream_open(scope, reading->path, &in));
    const tw_node *file = TW_IN_FILE(reading->path, 0, 0);
    TW_TRY(read_header(scope, file, in, &header));

    const char *type = value_of(header, "descr"), *order = value_of(header, "fortran_order");
    array_form form = {0};
    const bool fortran = strncmp(order, "True", 4) == 0;
    if (!*type || (!fortran && strncmp(order, "False", 5) != 0) ||
        !parse_shape(value_of(header, "shape"), &form))
        return tw_refuse(scope, file,
                         "the header is damaged: expected descr, fortran_order and shape");
    if (!parse_type(type, &form))
        return tw_refuse(scope, file,
                         "the array's type is not one of real numbers, booleans or strings; save "
                         "array.astype(float) or array.astype(str)");
    form.by_columns = fortran && form.axes > 1;
    return array_read(scope, in, &form, reading, table);
}

TW_READER(char, .name = "npy",
          .doc = "NumPy's .npy files of numbers or strings. The first axis counts the rows, and "
                 "the others are flattened.",
          .read = read_table);

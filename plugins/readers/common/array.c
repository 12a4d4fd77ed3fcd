#include "common/array.h"

#include <talweg/kit/number.h>
#include <talweg/kit/text.h>

#include <math.h>
#include <unistr.h>

enum { PIECE_BYTES = 1 << 17 };

static bool is_text(const array_form *form)
{
    return form->kind == 'S' || form->kind == 'U';
}

static bool is_native(const array_form *form)
{
    return form->bytes == 1 || form->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static uint64_t bits_of(const array_form *form, const uint8_t *entry, size_t bytes)
{
    uint64_t bits = 0;
    for (size_t k = 0; k < bytes; k++)
        bits = bits << 8 | entry[form->big_endian ? k : bytes - 1 - k];
    return bits;
}

static double half_float(unsigned bits)
{
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const double size = exponent == 31 ? (fraction ? NAN : INFINITY)
                        : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                       : ldexp(fraction, -24);
    return bits >> 15 ? -size : size;
}

static double number_of(const array_form *form, const uint8_t *entry)
{
    union {
        uint64_t bits;
        double value;
    } wide;
    if (form->bytes == 8 && is_native(form))
        memcpy(&wide, entry, 8);
    else
        wide.bits = bits_of(form, entry, form->bytes);
    if (form->kind == 'u')
        return (double)wide.bits;
    if (form->kind == 'i') {
        const uint64_t sign = UINT64_C(1) << ((8 * form->bytes - 1) & 63);
        return (double)(int64_t)((wide.bits ^ sign) - sign);
    }
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    return form->bytes == 8   ? wide.value
           : form->bytes == 4 ? narrow.value
                              : half_float(narrow.bits);
}

/* Strings are padded with zeros. `utf8` has room for form->bytes. */
static tw_status store_string(stream *in, const array_form *form, const uint8_t *entry,
                              uint8_t *utf8, text_pool *pool, tw_table *table, size_t at)
{
    const size_t unit = form->kind == 'U' ? 4 : 1;
    size_t length = 0;
    bool valid = true;
    for (size_t k = 0; k < form->bytes && valid; k += unit) {
        const ucs4_t code = (ucs4_t)bits_of(form, entry + k, unit);
        if (!code)
            break;
        utf8[length] = code;
        const int added = unit == 1 ? 1 : u8_uctomb(utf8 + length, code, 4);
        valid = added > 0;
        length += valid ? added : 0;
    }
    if (!valid || u8_check(utf8, length))
        return tw_refuse(in->scope, IN_FILE(in->path, 0, 0), "row %zu is not valid Unicode",
                         at / table->columns + 1);
    const span cell = {(const char *)utf8, length};
    double *value = (double *)table->values + at;
    if (number_read(cell, '.', value))
        return TW_OK;
    *value = NAN;
    return text_is_missing(cell) ? TW_OK : text_keep(pool, cell, &table->texts[at]);
}

/* The column of the k-th run of `shape[0]` entries, in a file stored by columns. */
static size_t column_of_run(const array_form *form, size_t k)
{
    size_t column = 0;
    for (size_t axis = 1; axis < form->axes; axis++) {
        column = column * form->shape[axis] + k % form->shape[axis];
        k /= form->shape[axis];
    }
    return column;
}

/* Reads `count` entries to the cells at, at + stride, ... */
static tw_status convert_run(stream *in, const array_form *form, uint8_t *piece, text_pool *pool,
                             tw_table *table, size_t at, size_t stride, size_t count)
{
    const size_t most = PIECE_BYTES / form->bytes + 1;
    for (size_t done = 0; done < count; done += most) {
        const size_t entries = count - done < most ? count - done : most;
        TW_TRY(stream_read(in, piece, entries * form->bytes));
        for (size_t k = 0; k < entries && at < table->rows * table->columns; k++, at += stride) {
            const uint8_t *entry = piece + k * form->bytes;
            if (is_text(form))
                TW_TRY(store_string(in, form, entry, piece + most * form->bytes, pool, table, at));
            else if (table->element == TW_F64)
                ((double *)table->values)[at] = number_of(form, entry);
            else if (table->element == TW_F32)
                ((float *)table->values)[at] = (float)number_of(form, entry);
            else
                ((uint8_t *)table->values)[at] = *entry;
        }
    }
    return TW_OK;
}

static tw_status convert(stream *in, const array_form *form, tw_table *table)
{
    uint8_t *piece = TW_NEW(in->scope, uint8_t, PIECE_BYTES + 2 * form->bytes);
    if (is_text(form))
        table->texts = TW_NEW(in->scope, const char *, table->rows * table->columns);
    TW_TRY(tw_allocated(in->scope));
    text_pool pool = {.scope = in->scope};
    if (!form->by_columns)
        return convert_run(in, form, piece, &pool, table, 0, 1, table->rows * table->columns);
    for (size_t k = 0; k < table->columns; k++)
        TW_TRY(convert_run(in, form, piece, &pool, table, column_of_run(form, k), table->columns,
                           form->shape[0]));
    return TW_OK;
}

/* Sets the table's size, unless the header claims what the file cannot hold. */
static tw_status measure(stream *in, const array_form *form, size_t most_rows, tw_table *table)
{
    const tw_node *file = IN_FILE(in->path, 0, 0);
    const size_t rows = form->axes ? form->shape[0] : 1;
    double columns = 1;
    for (size_t axis = 1; axis < form->axes; axis++)
        columns *= form->shape[axis];
    if (!rows || !(columns > 0))
        return tw_refuse(in->scope, file, "the array is empty");
    const double claimed = rows * columns * form->bytes;
    if (claimed > fmin(in->most, 0x1p50))
        return tw_refuse(in->scope, file,
                         "the header claims %zu rows of %.15g entries, %.15g bytes, which the file "
                         "is too small to hold; it is cut short or damaged",
                         rows, columns, claimed);
    table->rows = most_rows && most_rows < rows ? most_rows : rows;
    table->columns = (size_t)columns;
    return TW_OK;
}

tw_status array_read(stream *in, const array_form *form, const tw_reading *reading, tw_table *table)
{
    TW_TRY(measure(in, form, reading->rows, table));
    const bool bytes = form->kind == 'u' && form->bytes == 1;
    const bool floats =
        !is_text(form) && (reading->single || (form->kind == 'f' && form->bytes < 8));
    table->element = bytes ? TW_U8 : floats ? TW_F32 : TW_F64;

    const size_t size = bytes ? 1 : floats ? sizeof(float) : sizeof(double);
    const size_t count = table->rows * table->columns;
    const size_t text_size = is_text(form) ? form->bytes + sizeof(char *) : 0;
    TW_TRY(room_for_rows(in->scope, (double)count * (size + text_size), in->path));
    table->values = tw_resize(in->scope, NULL, count, size);
    TW_TRY(tw_allocated(in->scope));

    const bool as_stored = bytes || (form->kind == 'f' && form->bytes == size && is_native(form));
    if (as_stored && !form->by_columns)
        TW_TRY(stream_read_table(in, count * size, table));
    else
        TW_TRY(convert(in, form, table));
    return form->axes && table->rows < form->shape[0] ? TW_OK : stream_expect_end(in);
}

#include "stream.h"

#include <stdlib.h>
#include <uninorm.h>
#include <unistr.h>

enum {
    BLOCK_BYTES = 1 << 18, /* checked while it is in the second-level cache */
    SPARE_LINES = 1024,    /* beyond `rows`, for a preamble and for detecting the layout */
    EXCERPT_BYTES = 60,
};

const char *tw_text_next_line(const char *at)
{
    at += strcspn(at, "\r\n");
    return at + (!*at ? 0 : at[0] == '\r' && at[1] == '\n' ? 2 : 1);
}

size_t tw_text_count_lines(const char *from, const char *to)
{
    size_t count = 0;
    for (; from < to; from++)
        count += (from[0] == '\n') | ((from[0] == '\r') & (from[1] != '\n'));
    return count;
}

const char *tw_text_line_start(const char *text, const char *at)
{
    const char *feed = memrchr(text, '\n', at - text), *from = feed ? feed + 1 : text;
    const char *carriage = memrchr(from, '\r', at - from);
    return carriage ? carriage + 1 : from;
}

tw_node tw_text_place(const char *path, const char *text, const char *at)
{
    const char *start = tw_text_line_start(text, at);
    return (tw_node){.file = path,
                     .line = 1 + tw_text_count_lines(text, start),
                     .column = 1 + u8_mbsnlen((const uint8_t *)start, at - start)};
}

const char *tw_text_excerpt(tw_scope *scope, tw_span text)
{
    size_t length = text.length < EXCERPT_BYTES ? text.length : EXCERPT_BYTES;
    while (length && length < text.length && (text.text[length] & 0xC0) == 0x80)
        length--; /* back to the start of a character */
    char *excerpt =
        tw_format(scope, "%.*s%s", (int)length, text.text, length < text.length ? "..." : "");
    for (char *c = excerpt; c && *c; c++)
        if ((unsigned char)*c < ' ') /* a terminal would obey it */
            *c = ' ';
    return excerpt ? excerpt : "...";
}

static bool is_ascii(const char *text, size_t length)
{
    unsigned char bits = 0;
    for (size_t i = 0; i < length; i++)
        bits |= text[i];
    return bits < 0x80;
}

bool tw_text_is_missing(tw_span cell)
{
    static const char *const words[] = {"",    "?",   "NA",  "N/A",  "n/a",  "#N/A",
                                        "NaN", "nan", "NAN", "-nan", "NULL", "null"};
    for (size_t k = 0; cell.length <= 4 && k < TW_COUNT(words); k++)
        if (strlen(words[k]) == cell.length && memcmp(words[k], cell.text, cell.length) == 0)
            return true;
    return false;
}

tw_status tw_text_keep(tw_text_pool *pool, tw_span text, const char **kept)
{
    uint8_t *composed = NULL;
    if (!is_ascii(text.text, text.length)) {
        composed =
            u8_normalize(UNINORM_NFC, (const uint8_t *)text.text, text.length, NULL, &text.length);
        text.text = (const char *)composed;
    }
    if (text.length >= pool->left)
        pool->next = TW_NEW(pool->scope, char, pool->left = text.length + BLOCK_BYTES);
    *kept = text.text && pool->next ? memcpy(pool->next, text.text, text.length) : NULL;
    free(composed);
    if (!*kept)
        return TW_REPORT(TW_NO_MEMORY, pool->scope, NULL, "out of memory");
    pool->next += text.length + 1;
    pool->left -= text.length + 1;
    return TW_OK;
}

/* The part of a file that has been read. */
typedef struct buffer {
    tw_stream *in;
    char *bytes;
    size_t length, capacity;
    size_t complete; /* the length of the whole lines, which have been checked */
    size_t lines;    /* counted only where a part of the file may do */
    bool whole;      /* all of the file is wanted */
    bool ended;
} buffer;

static const char *without_mark(const char *text)
{
    return strncmp(text, "\ufeff", 3) == 0 ? text + 3 : text;
}

static tw_status refuse_encoding(const buffer *b, const char *at)
{
    if (strncmp(b->bytes, "PK\3\4", 4) == 0 || strncmp(b->bytes, "\xD0\xCF\x11\xE0", 4) == 0)
        return tw_refuse(b->in->scope, TW_IN_FILE(b->in->path, 0, 0),
                         "this is a workbook or a zip archive; save its table as `CSV UTF-8`");
    const tw_node place = tw_text_place(b->in->path, without_mark(b->bytes), at);
    /* UTF-16 starts with its mark or has a zero in its first character, but a logger that loses
     * power leaves zeros anywhere. */
    const bool wide = !b->bytes[0] || !b->bytes[1] || (unsigned char)b->bytes[0] >= 0xFE;
    if (!*at && !wide)
        return tw_refuse(b->in->scope, &place,
                         "this is not UTF-8 text (byte 0x00). Remove the zero bytes of a damaged "
                         "file with `tr -d '\\0' < FILE > NEW`. For a binary file, set `format`.");
    return tw_refuse(b->in->scope, &place,
                     "this is not UTF-8 text (byte 0x%02X). Save it as UTF-8, or set `encoding`, "
                     "such as `encoding: %s`. For a binary file, set `format`.",
                     (unsigned char)*at,
                     !wide         ? "cp1252"
                     : b->bytes[0] ? "utf-16"
                                   : "utf-16be");
}

/* Once the first block is known to be text, a file that is wanted whole gets one allocation. */
static tw_status grow_buffer(buffer *b)
{
    if (b->capacity - b->length > BLOCK_BYTES)
        return TW_OK;
    const bool at_once = b->whole && b->in->seekable && b->length && b->in->max_bytes >= b->length;
    b->capacity = (at_once ? (size_t)b->in->max_bytes : 2 * b->length) + BLOCK_BYTES + 1;
    TW_TRY(tw_room_for_rows(b->in->scope, b->capacity, b->in->path));
    /* Only a new block gets large pages. */
    char *bytes = tw_resize(b->in->scope, at_once ? NULL : b->bytes, b->capacity, 1);
    TW_TRY(tw_allocated(b->in->scope));
    if (at_once) {
        memcpy(bytes, b->bytes, b->length);
        tw_release(b->in->scope, b->bytes);
    }
    b->bytes = bytes;
    return TW_OK;
}

/* Checks each block as it comes, so that a file of another kind is refused at once. */
static tw_status read_block(buffer *b)
{
    TW_TRY(grow_buffer(b));
    char *block = b->bytes + b->length;
    size_t got;
    TW_TRY(tw_stream_read_some(b->in, block, BLOCK_BYTES, &got));
    block[got] = '\0';
    b->length += got;
    b->ended = got < BLOCK_BYTES;
    if (strlen(block) < got)
        return refuse_encoding(b, block + strlen(block));

    const char *from = b->bytes + b->complete;
    if (block + strcspn(block, "\r\n") - from > TW_TEXT_LONGEST_LINE) {
        const tw_node place = tw_text_place(b->in->path, b->bytes, from);
        return tw_refuse(b->in->scope, &place, "the line is longer than the limit of %d MiB",
                         TW_TEXT_LONGEST_LINE >> 20);
    }
    const char *to = b->ended ? block + got : tw_text_line_start(block, block + got);
    if (to == block && !b->ended)
        return TW_OK;
    b->complete = to - b->bytes;
    const uint8_t *fault =
        is_ascii(from, to - from) ? NULL : u8_check((const uint8_t *)from, to - from);
    return fault ? refuse_encoding(b, (const char *)fault) : TW_OK;
}

static tw_status read_lines(buffer *b, size_t lines)
{
    b->whole = lines == SIZE_MAX;
    while (!b->ended && b->lines < lines) {
        const size_t before = b->complete;
        TW_TRY(read_block(b));
        if (!b->whole)
            b->lines += tw_text_count_lines(b->bytes + before, b->bytes + b->complete);
    }
    return TW_OK;
}

tw_status tw_text_read_table(void *state, tw_scope *scope, const tw_reading *reading,
                             tw_text_parser *parse, tw_table *table)
{
    buffer b = {0};
    TW_TRY(tw_stream_open(scope, reading->path, &b.in));
    if (reading->layout->encoding)
        TW_TRY(twd_stream_convert(b.in, reading->layout->encoding));
    if (reading->rows && reading->rows < SIZE_MAX / 4) {
        /* Empty lines and cells of several lines may leave these too few; then all are read. */
        TW_TRY(read_lines(&b, reading->rows + reading->rows / 4 + SPARE_LINES));
        if (!b.ended) {
            const char cut = b.bytes[b.complete];
            b.bytes[b.complete] = '\0';
            table->contents = b.bytes;
            const tw_status status = parse(state, scope, reading, without_mark(b.bytes), table);
            if (status == TW_OK && table->rows >= reading->rows)
                return TW_OK;
            b.bytes[b.complete] = cut;
            *table = (tw_table){0};
        }
    }
    TW_TRY(read_lines(&b, SIZE_MAX));
    while (b.length && strchr("\x1A\r\n", b.bytes[b.length - 1]))
        if (b.bytes[--b.length] == '\x1A') /* Ctrl-Z, with which DOS ends a file */
            b.bytes[b.length] = '\0';
    table->contents = b.bytes;
    return parse(state, scope, reading, without_mark(b.bytes), table);
}

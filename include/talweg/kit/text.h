/* Data files of text. A line ends in LF, CR LF or CR. */
#ifndef TALWEG_KIT_TEXT_H
#define TALWEG_KIT_TEXT_H

#include <talweg/kit/number.h>
#include <talweg/kit/stream.h>

enum { TEXT_LONGEST_LINE = 64 << 20 };

/* `text` is whole lines of UTF-8, without a byte-order mark, and ends in its only zero. */
typedef tw_status text_parser(void *state, tw_scope *scope, const tw_reading *reading,
                              const char *text, tw_table *table);

/* Fills the table through `parse`, from no more of the file than reading->rows call for. */
tw_status text_read_table(void *state, tw_scope *scope, const tw_reading *reading,
                          text_parser *parse, tw_table *table);

/* The start of the next line, or the end of the text. */
const char *text_next_line(const char *at);
const char *text_line_start(const char *text, const char *at);
size_t text_count_lines(const char *from, const char *to);

/* The place of `at`, for tw_refuse. Columns count characters. */
tw_node text_place(const char *path, const char *text, const char *at);

/* The start of a text, fit to quote in a message. */
const char *text_excerpt(tw_scope *scope, span text);

/* Whether a cell says that it has no value. */
bool text_is_missing(span cell);

/* Holds many short strings in few blocks. */
typedef struct text_pool {
    tw_scope *scope;
    char *free;
    size_t left;
} text_pool;

/* Copies text in its composed form (NFC), so that equal words have equal bytes. */
tw_status text_keep(text_pool *pool, span text, const char **kept);

#endif

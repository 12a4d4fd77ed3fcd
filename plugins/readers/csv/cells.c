#include "cells.h"

enum { BUFFER_STEP = 1 << 20 }; /* libcsv's own 128 bytes would make a long cell quadratic */

static void free_parser(void *parser)
{
    csv_free(parser);
}

static void start_parser(struct csv_parser *parser)
{
    csv_init(parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_blk_size(parser, BUFFER_STEP);
}

tw_status cells_new_parser(tw_scope *scope, struct csv_parser **parser)
{
    *parser = TW_NEW(scope, struct csv_parser, 1);
    TW_TRY(tw_allocated(scope));
    start_parser(*parser);
    return tw_defer(scope, free_parser, *parser);
}

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool ends_line(char c)
{
    return c == '\n' || c == '\r' || c == '\0';
}

/* Spaces around a cell include the no-break ones that come with text copied from a page. */
static inline tw_span trimmed(tw_span cell)
{
    static const char no_break[] = "\u00a0";
    for (size_t step = 1; step && cell.length; cell.text += step, cell.length -= step)
        step = is_blank(*cell.text) ? 1 : 2 * (cell.length > 1 && !memcmp(cell.text, no_break, 2));
    for (size_t step = 1; step && cell.length; cell.length -= step) {
        const char *end = cell.text + cell.length;
        step = is_blank(end[-1]) ? 1 : 2 * (cell.length > 1 && !memcmp(end - 2, no_break, 2));
    }
    return cell;
}

static inline const char *next_stop(const char *at, char delimiter)
{
    const char other = delimiter == ' ' ? '\t' : delimiter;
    while (*at != delimiter && *at != other && !ends_line(*at))
        at++;
    return at;
}

static void take_cell(void *text, size_t length, void *cell)
{
    *(tw_span *)cell = (tw_span){length ? text : "", length};
}

/* libcsv does not say where a cell ends, so it is fed up to one possible end at a time. Gives the
 * end, or NULL if the quotes are wrong. */
static const char *read_quoted(const cursor *row, const char *at, tw_span *cell)
{
    *cell = (tw_span){0};
    for (const char *start = at; at - start <= TW_TEXT_LONGEST_LINE;) {
        const char *stop = next_stop(at, row->delimiter);
        const size_t length = stop - at + (*stop != '\0');
        csv_set_delim(row->parser, ends_line(*stop) ? row->delimiter : *stop);
        if (csv_parse(row->parser, at, length, take_cell, NULL, cell) < length)
            break;
        if (cell->text || !*stop)
            csv_fini(row->parser, cell->text ? NULL : take_cell, NULL, cell);
        if (cell->text)
            return stop;
        if (!*stop)
            break;
        at += length;
    }
    csv_free(row->parser);
    start_parser(row->parser);
    return NULL;
}

bool cells_next(cursor *row, tw_span *cell)
{
    if (row->row_ended)
        return false;
    const char delimiter = row->delimiter, *at = row->at;
    while (is_blank(*at) && (*at != delimiter || delimiter == ' '))
        at++;
    row->cell_start = at;

    const bool quoted = row->parser && at[*at == '='] == '"'; /* Excel writes ="007" */
    const char *stop =
        quoted ? read_quoted(row, at + (*at == '='), cell) : next_stop(at, delimiter);
    if (!stop) {
        row->misquoted = row->row_ended = true;
        row->at = tw_text_next_line(at);
        return false;
    }
    *cell = trimmed(quoted ? *cell : (tw_span){at, stop - at});
    row->shape.cells++;
    row->shape.filled = cell->length ? row->shape.cells : row->shape.filled;
    while (delimiter == ' ' && is_blank(*stop))
        stop++;
    row->row_ended = ends_line(*stop);
    row->at = row->row_ended ? tw_text_next_line(stop) : stop + (delimiter != ' ');
    return true;
}

row_shape cells_measure(cursor *row)
{
    for (tw_span cell; cells_next(row, &cell);)
        continue;
    return row->shape;
}

/* Delimited text. One pass finds the rows; threads then read the numbers in those without quotes,
 * and a last pass over the rows with anything else reads quoted cells and keeps text. */
#include "layout.h"

#include <talweg/vector.h>

enum { PARALLEL_CELLS = 1 << 13 };

typedef struct {
    sheet sheet;
    const char **starts;      /* [rows] */
    bool *unfinished;         /* [rows]: left for the last pass */
    size_t comments, headers; /* among the rows */
} csv;

static tw_status refuse_quotes(tw_scope *scope, const sheet *s, const cursor *row)
{
    const tw_node place = text_place(s->path, s->text, row->cell_start);
    return tw_refuse(scope, &place,
                     "the quote that opens this cell does not close it; a quote inside a quoted "
                     "cell is written twice");
}

static tw_status refuse_width(tw_scope *scope, const sheet *s, const char *start, row_shape shape)
{
    cursor row = sheet_row(s, start);
    span cell;
    for (size_t j = 0; j <= s->columns && cells_next(&row, &cell);)
        j++;
    const tw_node place = text_place(s->path, s->text, row.cell_start);
    return tw_refuse(scope, &place, "this row has %zu cell%s, expected %zu; %s", shape.cells,
                     shape.cells == 1 ? "" : "s", s->columns,
                     shape.cells > s->columns
                         ? "quote a cell that holds the delimiter, or set `delimiter`"
                         : "write NA for a missing cell, and `# ` before a line that is no data");
}

static tw_status read_names(tw_scope *scope, const sheet *s, text_pool *pool, tw_table *table)
{
    cursor row = sheet_row(s, s->header);
    const row_shape shape = cells_measure(&row);
    if (row.misquoted)
        return refuse_quotes(scope, s, &row);
    if (!cells_fit(shape, s->columns - s->row_names))
        return refuse_width(scope, s, s->header, shape);
    table->names = TW_NEW(scope, const char *, s->columns);
    TW_TRY(tw_allocated(scope));
    row = sheet_row(s, s->header);
    span cell;
    table->names[0] = "";
    for (size_t j = s->row_names; j < s->columns && cells_next(&row, &cell); j++)
        TW_TRY(text_keep(pool, cell, &table->names[j]));
    return TW_OK;
}

static tw_status grow_rows(csv *c, tw_scope *scope, tw_table *table, size_t capacity)
{
    TW_TRY(room_for_rows(scope, 17.0 * capacity, c->sheet.path));
    c->starts = tw_resize(scope, c->starts, capacity, sizeof *c->starts);
    c->unfinished = tw_resize(scope, c->unfinished, capacity, sizeof *c->unfinished);
    table->lines = tw_resize(scope, table->lines, capacity, sizeof *table->lines);
    return tw_allocated(scope);
}

/* As where files have been joined. */
static bool repeats_header(const sheet *s, const char *line)
{
    const size_t length = s->header ? strcspn(s->header, "\r\n") : 0;
    return length && strncmp(line, s->header, length) == 0 && strchr("\r\n", line[length]);
}

/* Skips empty rows and comments, and refuses a row too short for its cells before any memory is
 * taken for them. */
static tw_status find_rows(csv *c, tw_scope *scope, size_t most, tw_table *table)
{
    const sheet *s = &c->sheet;
    size_t capacity = 0, line = 1 + text_count_lines(s->text, s->body);
    for (const char *start = s->body, *next; *start && (!most || table->rows < most);
         start = next) {
        const size_t length = strcspn(start, "\"\r\n"), first_line = line++;
        const bool quoted = start[length] == '"';
        next = text_next_line(start + length);
        if (is_comment(start)) {
            c->comments++;
            continue;
        }
        const bool plain = (unsigned)(*start - '0') < 10 || *start == '-';
        if (!plain && repeats_header(s, start)) {
            c->headers++;
            continue;
        }
        if (quoted || !plain || length + 1 < s->columns) {
            cursor row = sheet_row(s, start);
            const row_shape shape = cells_measure(&row);
            if (row.misquoted)
                return refuse_quotes(scope, s, &row);
            if (row.at != next)
                line = first_line + text_count_lines(start, next = row.at);
            if (!shape.filled)
                continue;
            if (!cells_fit(shape, s->columns))
                return refuse_width(scope, s, start, shape);
        }
        if (table->rows == capacity)
            TW_TRY(grow_rows(c, scope, table, capacity = 2 * capacity + 1024));
        c->starts[table->rows] = start;
        c->unfinished[table->rows] = quoted;
        table->lines[table->rows++] = first_line;
    }
    return TW_OK;
}

static inline bool read_cell(const sheet *s, span cell, double *value)
{
    if (s->decimal)
        return number_read(cell, s->decimal, value);
    return !memchr(cell.text, ',', cell.length) && number_read(cell, '.', value);
}

/* Passes over the cells that are a short number and nothing else, and counts them. */
static size_t read_short_numbers(const sheet *s, cursor *row, double *values)
{
    const char decimal = s->decimal ? s->decimal : '.';
    if (s->delimiter == decimal)
        return 0;
    size_t j = 0;
    for (; j + 1 < s->columns; j++) {
        const size_t length = number_read_short((span){row->at, SIZE_MAX}, decimal, &values[j]);
        if (!length || row->at[length] != s->delimiter)
            break;
        row->at += length + 1;
    }
    return j;
}

/* False unless the row is just its numbers; what is not one becomes NaN. */
static bool read_numbers(const sheet *s, cursor row, double *values)
{
    bool all = true;
    span cell;
    for (size_t j = read_short_numbers(s, &row, values); j < s->columns; j++)
        if (!cells_next(&row, &cell) || !read_cell(s, cell, &values[j])) {
            values[j] = NAN;
            all = false;
        }
    return all && !cells_measure(&row).filled;
}

static tw_status finish_row(const csv *c, tw_scope *scope, text_pool *pool, size_t i,
                            tw_table *table)
{
    const sheet *s = &c->sheet;
    double *values = (double *)table->values + i * s->columns;
    cursor row = sheet_row(s, c->starts[i]);
    row_shape shape = {0};
    for (span cell; cells_next(&row, &cell);) {
        const size_t j = shape.cells++;
        shape.filled = cell.length ? shape.cells : shape.filled;
        if (j >= s->columns || isfinite(values[j]) || read_cell(s, cell, &values[j]))
            continue;
        values[j] = NAN;
        if (text_is_missing(cell))
            continue;
        if (!table->texts) {
            TW_TRY(room_for_rows(scope, 8.0 * table->rows * s->columns, s->path));
            table->texts = TW_NEW(scope, const char *, table->rows * s->columns);
            TW_TRY(tw_allocated(scope));
        }
        TW_TRY(text_keep(pool, cell, &table->texts[i * s->columns + j]));
    }
    return cells_fit(shape, s->columns) ? TW_OK : refuse_width(scope, s, c->starts[i], shape);
}

static tw_status read_cells(csv *c, tw_scope *scope, text_pool *pool, tw_table *table)
{
    const sheet *s = &c->sheet;
    const size_t cells = table->rows * s->columns;
    TW_TRY(room_for_rows(scope, 8.0 * cells, s->path));
    double *values = table->values = tw_doubles(scope, cells);
    TW_TRY(tw_allocated(scope));

#pragma omp parallel for schedule(static) if (cells > PARALLEL_CELLS)
    for (size_t i = 0; i < table->rows; i++) {
        const cursor row = {.at = c->starts[i], .delimiter = s->delimiter};
        if (c->unfinished[i])
            tw_fill(s->columns, NAN, values + i * s->columns);
        else
            c->unfinished[i] = !read_numbers(s, row, values + i * s->columns);
    }
    for (size_t i = 0; i < table->rows; i++)
        if (c->unfinished[i])
            TW_TRY(finish_row(c, scope, pool, i, table));
    return TW_OK;
}

static tw_status parse(void *state, tw_scope *scope, const tw_reading *reading, const char *text,
                       tw_table *table)
{
    csv *c = state;
    *c = (csv){.sheet = {.path = reading->path, .text = text}};
    text_pool pool = {.scope = scope};
    TW_TRY(cells_new_parser(scope, &c->sheet.parser));
    TW_TRY(layout_find(scope, reading->layout, &c->sheet));
    table->columns = c->sheet.columns;
    if (!table->columns)
        return TW_OK;
    if (c->sheet.header)
        TW_TRY(read_names(scope, &c->sheet, &pool, table));
    TW_TRY(find_rows(c, scope, reading->rows, table));
    return read_cells(c, scope, &pool, table);
}

static tw_status read_table(void *state, tw_scope *scope, const tw_reading *reading,
                            tw_table *table)
{
    const csv *c = state;
    TW_TRY(text_read_table(state, scope, reading, parse, table));
    if (c->sheet.titles > 1)
        tw_note(scope, "%s: took the %zu lines of text above the table for its title.",
                reading->path, c->sheet.titles);
    if (c->headers)
        tw_note(scope, "%s: passed over %zu repeat%s of the header.", reading->path, c->headers,
                c->headers == 1 ? "" : "s");
    if (c->comments)
        tw_note(scope, "%s: passed over %zu comment%s among the rows.", reading->path, c->comments,
                c->comments == 1 ? "" : "s");
    return TW_OK;
}

static bool has_number(const sheet *s, const char *start)
{
    cursor row = sheet_row(s, start);
    double value;
    for (span cell; cells_next(&row, &cell);)
        if (read_cell(s, cell, &value))
            return true;
    return false;
}

static void locate(void *state, tw_scope *scope, size_t i, size_t column, tw_place *place)
{
    const csv *c = state;
    const sheet *s = &c->sheet;
    cursor row = sheet_row(s, c->starts[i]);
    span cell = {"", 0};
    for (size_t j = 0; j <= column; j++)
        cells_next(&row, &cell);
    const tw_node node = text_place(s->path, s->text, row.cell_start);
    *place = (tw_place){.line = node.line, .column = node.column};

    const bool point = number_is_spelt(cell, '.'), comma = number_is_spelt(cell, ',');
    if (point && comma && !s->decimal)
        place->advice = "set `decimal: comma` if its comma marks decimals, or `decimal: point` if "
                        "it marks thousands";
    else if (point != comma && s->decimal != (point ? '.' : ','))
        place->advice = "the file is read with the other decimal mark; use one throughout, or set "
                        "`decimal`";
    else if (point || comma)
        place->advice = "it is too large for a float64";
    else if (i < 10 && s->columns > 1 && !has_number(s, c->starts[i]))
        place->advice =
            tw_format(scope, "mend it, or set %s`skip: %zu` if the header is this row",
                      i ? "" : "`units: true` if this row holds units, or ", node.line - 1);
}

TW_READER(csv,
          .doc = "Tables of text with commas, semicolons, tabs, bars or spaces between the cells, "
                 "as people and spreadsheets save them.",
          .read = read_table, .locate = locate);

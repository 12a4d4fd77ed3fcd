/* The delimiter is the one that splits the first rows most evenly and into most numbers. The data
 * starts at the first row with a number in a column of numbers, and the header is the fullest row
 * above that. What stays in doubt is refused, with the option that settles it. */
#include "layout.h"

#include <ctype.h>
#include <math.h>

enum { SAMPLE_ROWS = 200, SAMPLE_BYTES = 1 << 20, FEWEST_ROWS = 4 };

typedef struct {
    const char *start;
    row_shape shape;
    size_t numbers, words; /* of its cells */
    bool after_gap;        /* an empty row is above it */
} sampled_row;

/* The first rows under one delimiter, without the empty ones and comments. */
typedef struct {
    char delimiter;
    sampled_row rows[SAMPLE_ROWS];
    size_t count;
    size_t width; /* the commonest count of cells */
    size_t score; /* 0 if the delimiter does not make a table of them */
} sample;

#define refuse_row(scope, s, at, ...)                                                              \
    tw_refuse(scope, (tw_node[]){text_place((s)->path, (s)->text, at)}, __VA_ARGS__)

static bool is_number(span cell)
{
    return number_is_spelt(cell, '.') || number_is_spelt(cell, ',');
}

static const char *sample_row(const sheet *s, const char *start, sampled_row *row)
{
    cursor c = sheet_row(s, start);
    *row = (sampled_row){.start = start};
    for (span cell; cells_next(&c, &cell);) {
        row->shape.cells++;
        if (cell.length)
            row->shape.filled = row->shape.cells;
        if (is_number(cell))
            row->numbers++;
        else
            row->words += !text_is_missing(cell);
    }
    if (c.misquoted) /* a title, or a fault that is reported with the data */
        *row = (sampled_row){.start = start, .shape = {1, 1}, .words = 1};
    return c.at;
}

static void take_sample(const sheet *s, sample *rows)
{
    rows->delimiter = s->delimiter;
    rows->count = 0;
    bool gap = false;
    size_t bytes = 0;
    for (const char *at = s->body; *at && rows->count < SAMPLE_ROWS;) {
        if (bytes > SAMPLE_BYTES && rows->count >= FEWEST_ROWS)
            break;
        if (is_comment(at) || *at == '\n' || *at == '\r') {
            gap |= *at != '#';
            at = text_next_line(at);
            continue;
        }
        sampled_row *row = &rows->rows[rows->count];
        at = sample_row(s, at, row);
        row->after_gap = gap;
        gap = !row->shape.filled;
        rows->count += !gap;
        bytes += gap ? 0 : at - row->start;
    }
}

static void score_sample(sample *rows)
{
    size_t most = 0, first = 0, numbers = 0;
    rows->width = 1;
    for (size_t i = 0; i < rows->count; i++) {
        const size_t width = rows->rows[i].shape.cells;
        size_t alike = 0, their_numbers = 0;
        for (size_t k = i; k < rows->count; k++)
            if (rows->rows[k].shape.cells == width) {
                alike++;
                their_numbers += rows->rows[k].numbers;
            }
        if (width > 1 && (alike > most || (alike == most && their_numbers > numbers))) {
            rows->width = width;
            most = alike;
            first = i;
            numbers = their_numbers;
        }
    }
    size_t split = 0;
    for (size_t i = first; i < rows->count; i++)
        split += rows->rows[i].shape.cells > 1;
    const bool even = 2 * split > rows->count - first && (numbers || rows->delimiter != ' ');
    rows->score = even ? most + numbers : 0;
    if (!even)
        rows->width = 1;
}

/* With decimal commas, a comma can be the delimiter only if the numbers are quoted. */
static void choose_delimiter(const tw_layout *given, sheet *s, sample *best, sample *trial)
{
    const char chosen[] = {s->delimiter, '\0'};
    const char *candidates = s->delimiter                                     ? chosen
                             : given->decimal == ',' && !strchr(s->body, '"') ? "\t;| "
                                                                              : "\t;|, ";
    for (const char *c = candidates; *c; c++) {
        if (*c == ' ' && best->score) /* spaces also come inside cells */
            break;
        s->delimiter = *c;
        take_sample(s, trial);
        score_sample(trial);
        if (c == candidates || trial->score > best->score)
            *best = *trial;
    }
    s->delimiter = best->delimiter;
    for (size_t i = 0; i < best->count; i++) {
        const row_shape shape = best->rows[i].shape;
        if (shape.cells == best->width && shape.filled > s->columns)
            s->columns = shape.filled;
    }
}

/* Honours `skip`, and the line `sep=;` with which a file tells Excel its delimiter. */
static void find_start(const tw_layout *given, sheet *s)
{
    s->body = s->text;
    s->delimiter = given->delimiter;
    const char *hint = s->text + (s->text[0] == '"');
    if (strncmp(hint, "sep=", 4) == 0 && hint[4] && strchr(",;|\t", hint[4])) {
        s->delimiter = s->delimiter ? s->delimiter : hint[4];
        s->body = given->skip ? s->text : text_next_line(s->text);
    }
    for (size_t line = 0; line < given->skip && *s->body; line++)
        s->body = text_next_line(s->body);
}

/* For each column, its numbers less its words in the later rows, where no header is. */
static void tally_columns(const sheet *s, const sample *rows, int *tally)
{
    size_t fitting = 0;
    for (size_t i = 0; i < rows->count; i++)
        fitting += cells_fit(rows->rows[i].shape, s->columns);
    for (size_t i = rows->count, left = (fitting + 2) / 3; left && i--;) {
        if (!cells_fit(rows->rows[i].shape, s->columns))
            continue;
        cursor c = sheet_row(s, rows->rows[i].start);
        span cell;
        for (size_t j = 0; j < s->columns && cells_next(&c, &cell); j++)
            tally[j] += is_number(cell) ? 2 : text_is_missing(cell) ? 0 : -1;
        left--;
    }
}

/* A row's cells in the columns of numbers. */
typedef struct {
    size_t numbers, words;
    bool fraction;  /* a number is not whole */
    bool numbering; /* they are whole and evenly spaced, like 0, 1, 2 or 2020, 2025, 2030 */
    bool years;     /* they could be rising years */
} evidence;

static evidence examine(const sheet *s, const char *start, const int *tally)
{
    evidence e = {.numbering = true, .years = true};
    double last = 0, step = 0, value = 0;
    cursor c = sheet_row(s, start);
    span cell;
    for (size_t j = 0; j < s->columns && cells_next(&c, &cell); j++) {
        if (tally[j] <= 0 || text_is_missing(cell))
            continue;
        if (!number_read(cell, '.', &value) && !number_read(cell, ',', &value)) {
            e.words++;
            continue;
        }
        e.fraction |= value != floor(value);
        e.years &= value >= 1800 && value <= 2200 && (!e.numbers || value > last);
        if (e.numbers++ == 1)
            step = value - last;
        e.numbering &= e.numbers == 1 || (step > 0 && value - last == step);
        last = value;
    }
    e.numbering &= e.numbers >= 3 && !e.fraction;
    e.years &= e.numbers >= 2 && !e.fraction;
    return e;
}

static tw_status refuse_doubt(tw_scope *scope, const sheet *s, const char *row)
{
    return refuse_row(scope, s, row,
                      "this row could hold names or data; set `header: true` or `header: false`");
}

/* The cells of row `first` that come again below, in their columns. */
static tw_status count_recurring(tw_scope *scope, const sheet *s, const sample *rows, size_t first,
                                 size_t *recurring)
{
    const char **names = TW_NEW(scope, const char *, s->columns);
    TW_TRY(tw_allocated(scope));
    text_pool pool = {.scope = scope};
    *recurring = 0;
    for (size_t i = first; i < rows->count; i++) {
        cursor c = sheet_row(s, rows->rows[i].start);
        span cell;
        for (size_t j = 0; j < s->columns && cells_next(&c, &cell); j++)
            if (i == first) {
                TW_TRY(text_keep(&pool, cell, &names[j]));
            } else if (names[j] && cell.length && strlen(names[j]) == cell.length &&
                       memcmp(names[j], cell.text, cell.length) == 0) {
                names[j] = NULL;
                ++*recurring;
            }
    }
    return TW_OK;
}

/* Without numbers to go by, a header is a row whose cells do not recur. The same test keeps a row
 * such as `8kg,cat` from passing for one on the strength of a single word. */
static tw_status judge_words(tw_scope *scope, const sheet *s, const sample *rows, size_t first,
                             bool *header)
{
    size_t recurring;
    TW_TRY(count_recurring(scope, s, rows, first, &recurring));
    if (recurring && (*header || 2 * recurring <= s->columns))
        return refuse_doubt(scope, s, rows->rows[first].start);
    *header = !recurring;
    return TW_OK;
}

/* Whether the first row with numbers, which has no header above it, is itself one. */
static tw_status judge_numbers(tw_scope *scope, const sheet *s, const sample *rows, size_t first,
                               const int *tally, bool *header)
{
    const evidence e = examine(s, rows->rows[first].start, tally);
    bool unlike = e.numbering && first + 1 < rows->count, fraction = false;
    bool years = e.years && first + 1 < rows->count;
    for (size_t i = first + 1; (unlike || years) && i < rows->count; i++) {
        const evidence below = examine(s, rows->rows[i].start, tally);
        unlike &= !below.numbering;
        years &= !below.years;
        fraction |= below.fraction;
    }
    *header = e.words > e.numbers;
    if (!*header && (e.words || years || (unlike && (fraction || e.numbers >= 5))))
        return refuse_doubt(scope, s, rows->rows[first].start);
    return TW_OK;
}

/* A spreadsheet pads a title with empty cells to the width of its table. */
static bool is_title(const sheet *s, const sampled_row *row)
{
    return !cells_fit(row->shape, s->columns) ||
           (s->columns > 1 && row->shape.filled == 1 && row->words == 1);
}

/* Sets *first to the table's first row, or to rows->count. */
static tw_status find_header(tw_scope *scope, const tw_layout *given, const sheet *s,
                             const sample *rows, size_t *first, bool *header)
{
    const sampled_row *row = rows->rows;
    *header = given->header > 0;
    for (*first = 0; !given->skip && *first + 1 < rows->count && is_title(s, &row[*first]);)
        ++*first;
    if (given->header)
        return TW_OK;

    int *tally = TW_NEW(scope, int, s->columns);
    TW_TRY(tw_allocated(scope));
    tally_columns(s, rows, tally);
    size_t fullest = 0, witnesses = 0;
    bool gap = false;
    for (size_t i = *first; i < rows->count; i++) {
        gap |= row[i].after_gap;
        if (!cells_fit(row[i].shape, s->columns))
            continue;
        const evidence e = examine(s, row[i].start, tally);
        if (e.numbers && !*header && !row[*first].numbers && row[i].after_gap)
            *first = i;
        if (e.numbers && !*header)
            return judge_numbers(scope, s, rows, i, tally, header);
        if (e.numbers)
            return witnesses > 1 ? TW_OK : judge_words(scope, s, rows, *first, header);
        if (e.words && row[i].words + gap > fullest && (i == *first || !given->skip)) {
            fullest = row[i].words;
            witnesses = e.words;
            *first = i;
            *header = true;
            gap = false;
        }
    }
    return judge_words(scope, s, rows, *first, header);
}

/* R's write.table quotes names, and gives the column of row names no cell in the header. */
static bool is_short_header(const sheet *s, const sampled_row *above, const sampled_row *data)
{
    return s->columns > 2 && above->shape.cells + 1 == s->columns && !above->numbers &&
           *above->start == '"' && *data->start == '"' && !data->after_gap;
}

/* A row that is passed over must not be data, nor the header of a table that gets none. */
static tw_status check_titles(tw_scope *scope, sheet *s, const sample *rows, size_t first,
                              bool header, bool comma_in_doubt)
{
    for (size_t i = 0; i < first; i++) {
        const sampled_row *row = &rows->rows[i];
        const bool last = i + 1 == first && !rows->rows[first].after_gap;
        s->titles += *row->start != '#';
        if (*row->start == '#' || header || (!last && row->words))
            continue;
        if (row->shape.filled > 1 || !row->words)
            return refuse_row(scope, s, row->start,
                              "this row has %zu cells and those below have %zu; mend it, or set "
                              "`skip: %zu` if it is no part of the table",
                              row->shape.cells, s->columns,
                              text_place(s->path, s->text, row->start).line);
        if (comma_in_doubt)
            return refuse_row(scope, s, row->start,
                              "this is either the name of one column with decimal commas, or the "
                              "title of two; set `decimal: comma` or `delimiter: comma`");
    }
    return TW_OK;
}

static bool could_be_one_column(const sheet *s, const sample *rows, size_t first)
{
    for (size_t i = first; i < rows->count; i++) {
        const char *start = rows->rows[i].start;
        if (!number_is_spelt((span){start, strcspn(start, "\r\n")}, ','))
            return false;
    }
    return s->delimiter == ',';
}

/* NumPy and gnuplot put the names in a comment, just above the data. */
static const char *header_in_comment(const sheet *s, const char *from, const char *data)
{
    const char *above = NULL;
    for (; from < data; from = text_next_line(from))
        above = from;
    if (!above || *above != '#')
        return NULL;
    sampled_row row;
    sample_row(s, above + 1, &row);
    return row.shape.filled == s->columns && row.words == s->columns ? above + 1 : NULL;
}

/* The first cell that only one mark can read decides. If none does, 1.234 is near 1, as everywhere
 * in programming, but 1,234 is in doubt. */
static char find_decimal(const sheet *s)
{
    if (!strchr(s->body, s->delimiter == ',' ? '"' : ','))
        return '.';
    char mark = '.';
    for (const char *at = s->body; *at;) {
        cursor c = sheet_row(s, at);
        for (span cell; !is_comment(at) && cells_next(&c, &cell);) {
            const bool point = number_is_spelt(cell, '.'), comma = number_is_spelt(cell, ',');
            if (point != comma)
                return point ? '.' : ',';
            if (comma && memchr(cell.text, ',', cell.length))
                mark = 0;
        }
        at = c.row_ended ? c.at : text_next_line(at);
    }
    return mark;
}

static bool looks_like_libsvm(const sheet *s, const sample *rows)
{
    const char *at = rows->rows[rows->count - 1].start;
    const span label = {at, strcspn(at, " \t\r\n")};
    at += label.length + strspn(at + label.length, " ");
    const size_t digits = strspn(at, "0123456789");
    return !s->header && is_number(label) && digits && at[digits] == ':' &&
           (s->delimiter == ' ' || s->columns == 1);
}

tw_status layout_find(tw_scope *scope, const tw_layout *given, sheet *s)
{
    sample *rows = TW_NEW(scope, sample, 2);
    TW_TRY(tw_allocated(scope));
    find_start(given, s);
    choose_delimiter(given, s, rows, rows + 1);
    if (!s->columns)
        return TW_OK;
    if (!given->delimiter && looks_like_libsvm(s, rows))
        return refuse_row(scope, s, rows->rows[rows->count - 1].start,
                          "this looks like LIBSVM; set `format: libsvm`, or else `delimiter`");

    size_t first;
    bool header;
    TW_TRY(find_header(scope, given, s, rows, &first, &header));
    s->row_names = first > 0 && given->header >= 0 && (!header || given->header) &&
                   is_short_header(s, &rows->rows[first - 1], &rows->rows[first]);
    header |= s->row_names;
    first -= s->row_names;
    TW_TRY(
        check_titles(scope, s, rows, first, header,
                     !given->delimiter && !given->decimal && could_be_one_column(s, rows, first)));
    const char *start = rows->rows[first].start;
    if (!given->header || (header && !rows->rows[first].words))
        s->header = header_in_comment(s, s->body, start);
    if (header && (!s->header || !given->header))
        s->header = start;

    const size_t body = first + (s->header == start) + given->units;
    s->body = body < rows->count ? rows->rows[body].start : start + strlen(start);
    if (s->header && s->header[0] == '#' && isalpha((unsigned char)s->header[1])) /* #t,y */
        s->header++;
    s->decimal = given->decimal ? given->decimal : find_decimal(s);
    return TW_OK;
}

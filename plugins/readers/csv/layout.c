/* A table is the block of lines around its first complete row. It ends, above and below, where the
 * lines cannot be rows, not even damaged ones: see layout_is_text. Its header is the fullest row of
 * words at its top. An ambiguous file is refused, with the option to set. */
#include "layout.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

/* What makes a first row of numbers ambiguous; empirical. */
enum { FIRST_YEAR = 1800, LAST_YEAR = 2200, LONG_NUMBERING = 5 };

/* Honours `skip`, and the line `sep=;` with which a file tells Excel its delimiter. */
static void find_start(const tw_layout *given, sheet *s)
{
    s->body = s->text;
    s->delimiter = given->delimiter;
    const char *hint = s->text + (s->text[0] == '"');
    if (strncmp(hint, "sep=", 4) == 0 && hint[4] && strchr(",;|\t", hint[4])) {
        s->delimiter = s->delimiter ? s->delimiter : hint[4];
        s->body = given->skip ? s->text : tw_text_next_line(s->text);
    }
    for (size_t line = 0; line < given->skip && *s->body; line++)
        s->body = tw_text_next_line(s->body);
}

/* For each column, twice its numbers or dates less its words, in the last third of the sample. */
static tw_status tally_columns(tw_scope *scope, sheet *s, const sample *rows)
{
    s->numeric = TW_NEW(scope, int, s->columns);
    s->dated = TW_NEW(scope, int, s->columns);
    TW_TRY(tw_allocated(scope));
    size_t fitting = 0;
    for (size_t i = rows->from; i < rows->to; i++)
        fitting += cells_fit(rows->rows[i].shape, s->columns);
    for (size_t i = rows->to, left = (fitting + 2) / 3; left && i--;) {
        const sampled_row *row = &rows->rows[i];
        if (!cells_fit(row->shape, s->columns))
            continue;
        cursor c = sheet_row(s, row->start);
        tw_span cell;
        double days;
        for (size_t j = 0; j < s->columns && cells_next(&c, &cell); j++) {
            s->numeric[j] += is_number(cell) ? 2 : tw_text_is_missing(cell) ? 0 : -1;
            s->dated[j] += tw_number_read_date(cell, &days) ? 2 : tw_text_is_missing(cell) ? 0 : -1;
        }
        left--;
    }
    return TW_OK;
}

/* A row's cells in the columns of numbers or dates. */
typedef struct {
    row_shape shape;
    size_t numbers, words;
    size_t damaged; /* words that start like a number */
    bool keyed;     /* the first cell is any other word */
    bool fraction;  /* a number is not whole */
    bool numbering; /* they are whole and evenly spaced, like 0, 1, 2 or 2020, 2025, 2030 */
    bool years;     /* they could be rising years */
} row_counts;

/* As 8kg, $5, -inf, a sign alone and a spreadsheet's #VALUE! do. */
static bool starts_like_number(tw_span cell)
{
    size_t k = 0;
    while (k < cell.length && k < 2 && strchr("+-.<>$#", cell.text[k]))
        k++;
    return k == cell.length || isdigit((unsigned char)cell.text[k]) ||
           (cell.length == k + 3 && !strncasecmp(cell.text + k, "inf", 3)) ||
           (*cell.text == '#' && cell.text[cell.length - 1] == '!');
}

static row_counts count_row(const sheet *s, cursor c)
{
    row_counts e = {.numbering = true, .years = true};
    double last = 0, step = 0, value = 0;
    for (tw_span cell; cells_next(&c, &cell);) {
        const size_t j = c.shape.cells - 1;
        if (j >= s->columns || (s->numeric[j] <= 0 && s->dated[j] <= 0) || tw_text_is_missing(cell))
            continue;
        if (s->dated[j] > 0
                ? !tw_number_read_date(cell, &value)
                : !tw_number_read(cell, '.', &value) && !tw_number_read(cell, ',', &value)) {
            e.words++;
            e.damaged += starts_like_number(cell);
            e.keyed |= j == 0 && !e.damaged;
            continue;
        }
        e.fraction |= value != floor(value);
        e.years &= value >= FIRST_YEAR && value <= LAST_YEAR && (!e.numbers || value > last);
        if (e.numbers++ == 1)
            step = value - last;
        e.numbering &= e.numbers == 1 || (step > 0 && value - last == step);
        last = value;
    }
    e.shape = c.shape;
    e.numbering &= e.numbers >= 3 && !e.fraction;
    e.years &= e.numbers >= 2 && !e.fraction;
    return e;
}

bool layout_is_row(const sheet *s, const char *line)
{
    const row_counts e = count_row(s, (cursor){.at = line, .delimiter = s->delimiter});
    return cells_fit(e.shape, s->columns) && !e.words && (e.numbers || s->columns > 1);
}

/* Text has a word where the rows have a number, or starts with a mark such as >>> or @. If it has
 * the table's width it is a damaged row all the same, but prose may have that width in spaces. */
bool layout_is_text(const sheet *s, const char *line, bool apart)
{
    const row_counts e = count_row(s, sheet_row(s, line));
    const bool numbers = e.numbers || e.damaged;
    if (cells_fit(e.shape, s->columns) && e.shape.filled > 1 && (numbers || s->delimiter != ' '))
        return e.keyed && apart;
    const bool marked = strchr("#%@>*/[=!;", *line) && *line != s->delimiter && s->columns > 1;
    return e.keyed || (!numbers && (e.words || marked || (apart && e.shape.cells < s->columns)));
}

static const char *find_end(const sheet *s)
{
    const char *end = s->body + strlen(s->body), *text = end;
    bool attached = false; /* the lines from `text` on are text only if they are apart */
    for (const char *at = end; at > s->body;) {
        at -= 1 + (at - s->body > 1 && !strncmp(at - 2, "\r\n", 2));
        while (at > s->body && !strchr("\r\n", at[-1]))
            at--;
        const bool empty = !sample_row(s, at).shape.filled;
        if (!empty && !is_comment(at) && !layout_is_text(s, at, true))
            break;
        attached = !empty && (attached || !(is_comment(at) || layout_is_text(s, at, false)));
        text = empty ? text : at;
        end = attached ? end : text;
    }
    return end;
}

/* A spreadsheet pads a title with empty cells to the width of its table. */
static bool is_title(const sheet *s, const sampled_row *row)
{
    const char *at = row->start;
    return !cells_fit(row->shape, s->columns) ||
           (s->columns > 1 && row->shape.filled == 1 && row->words == 1) ||
           (s->delimiter == ' ' && !row->numbers && strchr("%@>*/=!;", *at) &&
            (at[1] == ' ' || at[1] == *at));
}

/* Rows of `key, value` may lie right on top of the header. A single one of words could be the
 * header itself, above a row of units. */
static bool follows_keys(const sheet *s, const sampled_row *rows, size_t header)
{
    size_t weight = 0;
    for (size_t i = header; i && !rows[i].after_gap; i--) {
        const row_counts e = count_row(s, sheet_row(s, rows[i - 1].start));
        if (!is_title(s, &rows[i - 1]) && !e.keyed)
            return false;
        weight += is_title(s, &rows[i - 1]) ? 0 : 1 + e.numbers;
    }
    return weight > 1;
}

/* Goes up from the first complete row to the top of its block. */
static size_t find_top(const tw_layout *given, sheet *s, const sample *rows)
{
    const sampled_row *row = rows->rows;
    size_t top = 0;
    for (; top < rows->count; top++) {
        const row_counts e = count_row(s, sheet_row(s, row[top].start));
        if (cells_fit(e.shape, s->columns) && e.numbers && !e.words)
            break;
    }
    top = top < rows->count ? top : 0;
    s->complete = row[top].start;
    top -= given->units && top;
    for (bool named = false; top && !given->skip; top--) {
        const row_counts e = count_row(s, sheet_row(s, row[top - 1].start));
        const bool names = !is_title(s, &row[top - 1]) && e.words > e.numbers;
        if (names && !named && e.keyed && !e.numbers && !e.damaged && follows_keys(s, row, top - 1))
            return top - 1;
        if (names && !(named && row[top].after_gap))
            named = true;
        else if (layout_is_text(s, row[top - 1].start, row[top].after_gap))
            break;
    }
    /* One line of text under a first line of names is a damaged row. */
    const bool damaged_row = top == 2 && row[top].start == s->complete && s->delimiter != ' ' &&
                             s->columns > 1 && !is_title(s, row) && !row->numbers &&
                             !row[1].after_gap;
    top = given->skip || damaged_row ? 0 : top;
    while (!given->skip && top + 1 < rows->count && is_title(s, &row[top]))
        top++;
    return top;
}

static tw_status refuse_ambiguous(tw_scope *scope, const sheet *s, const char *row)
{
    const size_t line = tw_text_place(s->path, s->text, s->complete).line;
    return refuse_at(
        scope, s, row, "this row could hold names or data; set `header: true` or `header: false`%s",
        s->complete <= row
            ? ""
            : tw_format(scope, ", or `skip: %zu` if the table starts at line %zu", line - 1, line));
}

/* Without numbers to go by, a header is a row whose cells do not recur. The same test keeps a row
 * such as `8kg,cat` from being taken for one because of a single word. */
static tw_status header_by_words(tw_scope *scope, const sheet *s, const sample *rows, size_t first,
                                 bool *header)
{
    const char **names = TW_NEW(scope, const char *, s->columns);
    TW_TRY(tw_allocated(scope));
    tw_text_pool pool = {.scope = scope};
    size_t recurring = 0;
    for (size_t i = first; i < rows->count; i++) {
        cursor c = sheet_row(s, rows->rows[i].start);
        tw_span cell;
        for (size_t j = 0; j < s->columns && cells_next(&c, &cell); j++)
            if (i == first) {
                TW_TRY(tw_text_keep(&pool, cell, &names[j]));
            } else if (names[j] && cell.length && strlen(names[j]) == cell.length &&
                       memcmp(names[j], cell.text, cell.length) == 0) {
                names[j] = NULL;
                recurring++;
            }
    }
    if (recurring && (*header || 2 * recurring <= s->columns))
        return refuse_ambiguous(scope, s, rows->rows[first].start);
    *header = !recurring;
    return TW_OK;
}

/* Whether the first row with numbers, which has no header above it, is itself one. */
static tw_status header_by_numbers(tw_scope *scope, const sheet *s, const sample *rows,
                                   size_t first, bool *header)
{
    const row_counts e = count_row(s, sheet_row(s, rows->rows[first].start));
    bool unlike = e.numbering && first + 1 < rows->count, fraction = false;
    bool years = e.years && first + 1 < rows->count;
    for (size_t i = first + 1; (unlike || years) && i < rows->count; i++) {
        const row_counts below = count_row(s, sheet_row(s, rows->rows[i].start));
        unlike &= !below.numbering;
        years &= !below.years;
        fraction |= below.fraction;
    }
    *header = e.words > e.numbers;
    if (!*header && (e.words || years || (unlike && (fraction || e.numbers >= LONG_NUMBERING))))
        return refuse_ambiguous(scope, s, rows->rows[first].start);
    return TW_OK;
}

/* Moves *first from the top of the block to its header, if it has one. */
static tw_status find_header(tw_scope *scope, const tw_layout *given, const sheet *s,
                             const sample *rows, size_t *first, bool *header)
{
    const sampled_row *row = rows->rows;
    size_t fullest = 0, header_words = 0;
    bool gap = false;
    for (size_t i = *first; i < rows->count; i++) {
        gap |= row[i].after_gap;
        if (!cells_fit(row[i].shape, s->columns))
            continue;
        const row_counts e = count_row(s, sheet_row(s, row[i].start));
        if (e.numbers && !*header && !row[*first].numbers && row[i].after_gap)
            *first = i;
        if (e.numbers && !*header)
            return header_by_numbers(scope, s, rows, i, header);
        if (e.numbers)
            return header_words > 1 ? TW_OK : header_by_words(scope, s, rows, *first, header);
        if (e.words && row[i].words + gap > fullest && (i == *first || !given->skip)) {
            fullest = row[i].words;
            header_words = e.words;
            *first = i;
            *header = true;
            gap = false;
        }
    }
    return header_by_words(scope, s, rows, *first, header);
}

/* R's write.table quotes names, and gives the column of row names no cell in the header. */
static bool is_short_header(const sheet *s, const sampled_row *above, const sampled_row *data)
{
    return s->columns > 2 && above->shape.cells + 1 == s->columns && !above->numbers &&
           *above->start == '"' && *data->start == '"' && !data->after_gap;
}

/* A row that is left out must not be data, nor the header of a table that gets none. */
static tw_status check_titles(tw_scope *scope, sheet *s, const sample *rows, size_t first,
                              bool header, bool ambiguous_comma)
{
    for (const sampled_row *row = rows->rows; row < rows->rows + first; row++) {
        const bool last = row + 1 == rows->rows + first && !row[1].after_gap;
        s->title = s->titles++ ? s->title : row->start;
        const bool wide = last && row->shape.filled > 1 && *row->start != '#' &&
                          (s->delimiter != ' ' || !layout_is_text(s, row->start, false));
        if (header
                ? !row->words && !row[1].words && row->numbers > 1 && row + 1 < rows->rows + first
                : !row->words || wide)
            return refuse_at(scope, s, row->start,
                             "this row has %zu cells and those below have %zu. %s, or set "
                             "`skip: %zu` if this row is no part of the table.",
                             row->shape.cells, s->columns,
                             s->delimiter == ',' && row->shape.cells < s->columns
                                 ? "Decimal commas may have split their numbers: if so, quote "
                                   "those or put semicolons between the cells. Otherwise correct it"
                                 : "Correct it",
                             tw_text_place(s->path, s->text, rows->rows[first].start).line - 1);
        if (!header && last && ambiguous_comma && *row->start != '#')
            return refuse_at(scope, s, row->start,
                             "this is either the name of one column with decimal commas, or the "
                             "title of two; set `decimal: comma` or `delimiter: comma`");
    }
    return TW_OK;
}

static bool could_be_one_column(const sheet *s, const sample *rows, size_t first)
{
    for (size_t i = first; i < rows->count; i++) {
        const char *start = rows->rows[i].start;
        if (!tw_number_is_valid((tw_span){start, strcspn(start, "\r\n")}, ','))
            return false;
    }
    return s->delimiter == ',';
}

/* NumPy and gnuplot put the names in a comment, just above the data. */
static const char *header_in_comment(const sheet *s, const char *from, const char *data)
{
    const char *above = NULL;
    for (; from < data; from = tw_text_next_line(from))
        above = from;
    if (!above || *above != '#')
        return NULL;
    const sampled_row row = sample_row(s, above + 1);
    return row.shape.filled == s->columns && row.words == s->columns ? above + 1 : NULL;
}

static bool looks_like_libsvm(const sheet *s, const sample *rows)
{
    const char *at = rows->rows[rows->count - 1].start;
    const tw_span label = {at, strcspn(at, " \t\r\n")};
    at += label.length + strspn(at + label.length, " ");
    const size_t digits = strspn(at, "0123456789");
    return !s->header && is_number(label) && digits && at[digits] == ':' &&
           (s->delimiter == ' ' || s->columns == 1);
}

tw_status layout_find(tw_scope *scope, const tw_layout *given, sheet *s)
{
    sample *rows = &(sample){0};
    find_start(given, s);
    TW_TRY(sample_take(scope, given, s, rows));
    if (!s->columns)
        return TW_OK;
    if (!given->delimiter && looks_like_libsvm(s, rows))
        return refuse_at(scope, s, rows->rows[rows->count - 1].start,
                         "this looks like LIBSVM; set `format: libsvm`, or else `delimiter`");

    TW_TRY(tally_columns(scope, s, rows));
    size_t first = find_top(given, s, rows);
    bool header = given->header > 0;
    if (!given->header)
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

    const size_t above = first + (s->header == start) + given->units;
    if (above)
        s->body = above == first ? start : rows->rows[tw_smaller(above, rows->count) - 1].next;
    if (s->header && s->header[0] == '#' && isalpha((unsigned char)s->header[1])) /* #t,y */
        s->header++;
    s->end = find_end(s);
    s->decimal = given->decimal;
    return s->decimal ? TW_OK : decimal_find(scope, given->likely_decimal, s);
}

/* The delimiter is the one that splits the first rows most evenly and into most numbers. */
#include "layout.h"

#include <ctype.h>

enum {
    SAMPLE_ROWS = 1000, /* more than a preamble has, and quick to split five times */
    FEWEST_ROWS = 4,    /* however long they are */
    RUN = 3,            /* lines in a row that start with a number are unlikely to be prose */
    WIDTHS = 1024,      /* counted apart; the rows of a file do not differ by so many cells */
};

static bool joins_numbers(tw_span cell)
{
    const char *end = cell.text + cell.length, *at = memchr(cell.text, ' ', cell.length);
    if (!at || !is_number((tw_span){cell.text, at - cell.text}))
        return false;
    while (*at == ' ') /* the cell does not end in one */
        at++;
    const char *stop = memchr(at, ' ', end - at);
    return is_number((tw_span){at, (stop ? stop : end) - at});
}

sampled_row sample_row(const sheet *s, const char *start)
{
    cursor c = sheet_row(s, start);
    sampled_row row = {.start = start};
    for (tw_span cell; cells_next(&c, &cell);)
        if (is_number(cell)) {
            row.numbers++;
        } else if (!tw_text_is_missing(cell)) {
            row.words++;
            row.joined |= joins_numbers(cell);
        }
    row.shape = c.shape;
    if (c.misquoted) /* a title, or a fault that is reported with the data */
        row = (sampled_row){.start = start, .shape = {1, 1}, .words = 1};
    row.next = c.at;
    return row;
}

/* A numbered sentence, such as `1. Method`, does not count. */
static bool starts_with_number(const char *line)
{
    const char *number = line + strspn(line, " \t+-."),
               *end = number + strspn(number, "0123456789.:-)");
    return isdigit((unsigned char)*number) && !(*end == ' ' && isalpha((unsigned char)end[1]));
}

/* The first of RUN lines that start with a number, or NULL. A preamble of any length ends there. */
static const char *find_run(const char *body)
{
    const char *run = NULL;
    size_t length = 0;
    for (const char *at = body; *at && at - body < SAMPLE_BYTES; at = tw_text_next_line(at)) {
        if (is_comment(at) || *at == '\n' || *at == '\r')
            continue;
        length = starts_with_number(at) ? length + 1 : 0;
        run = length == 1 ? at : run;
        if (length == RUN)
            return run;
    }
    return NULL;
}

static void split_rows(const sheet *s, const char *run, size_t capacity, sample *rows)
{
    rows->count = rows->from = rows->to = 0;
    bool gap = false;
    size_t bytes = 0;
    for (const char *at = s->body; *at && rows->count < capacity;) {
        if (bytes > SAMPLE_BYTES && rows->count >= rows->from + FEWEST_ROWS)
            break;
        if (is_comment(at) || *at == '\n' || *at == '\r') {
            gap |= *at != '#';
            at = tw_text_next_line(at);
            continue;
        }
        sampled_row *row = &rows->rows[rows->count];
        *row = sample_row(s, at);
        row->after_gap = gap;
        gap = !row->shape.filled;
        if (!gap && run && at < run)
            rows->from = rows->count; /* the last line above the run may be the header */
        else if (!gap)
            bytes += row->next - at;
        rows->count += !gap;
        rows->to = !run || starts_with_number(at) ? rows->count : rows->to;
        at = row->next;
    }
}

/* The rows that have the same count of cells. */
typedef struct {
    size_t width, first, count, numbers;
    bool joined;
    bool unbroken; /* no other row follows the first */
} group;

/* The group with most rows and numbers; it is empty if the delimiter does not make a table. */
static group largest_group(const sample *rows)
{
    group groups[WIDTHS] = {0}, best = {.width = 1};
    bool joined = false;
    for (size_t i = rows->from; i < rows->to; i++) {
        const sampled_row *row = &rows->rows[i];
        group *g = &groups[row->shape.cells % WIDTHS];
        g->width = row->shape.cells;
        g->first = g->count++ ? g->first : i;
        g->numbers += row->numbers;
        joined |= row->joined;
        if (g->width > 1 && g->count + g->numbers > best.count + best.numbers)
            best = *g;
    }
    size_t split = 0;
    for (size_t i = best.first; i < rows->to; i++)
        split += rows->rows[i].shape.cells > 1;
    best.joined = joined;
    best.unbroken = best.first + best.count == rows->to;
    return 2 * split > rows->to - best.first ? best : (group){.width = 1};
}

/* Spaces also occur in cells and titles, so they must split joined numbers, or do far better. */
static bool is_better(group trial, group best, char delimiter)
{
    if (delimiter != ' ')
        return trial.count + trial.numbers > best.count + best.numbers;
    return best.joined
               ? trial.count >= best.count && trial.numbers >= best.numbers
               : trial.count > (best.unbroken ? 2 : 1) * best.count && trial.numbers > best.numbers;
}

static bool occurs(const sheet *s, const sample *rows, char c)
{
    return !rows->count || memchr(s->body, c, rows->rows[rows->count - 1].next - s->body);
}

tw_status sample_take(tw_scope *scope, const tw_layout *given, sheet *s, sample *rows)
{
    const char *run = find_run(s->body);
    const size_t capacity = SAMPLE_ROWS + (run ? tw_text_count_lines(s->body, run) : 0);
    sample trial = {.rows = TW_NEW(scope, sampled_row, capacity)};
    rows->rows = TW_NEW(scope, sampled_row, capacity);
    TW_TRY(tw_allocated(scope));

    /* With decimal commas, a comma can be the delimiter only if the numbers are quoted. */
    const char chosen[] = {s->delimiter, '\0'};
    const char *candidates = s->delimiter                                     ? chosen
                             : given->decimal == ',' && !strchr(s->body, '"') ? "\t;| "
                                                                              : "\t;|, ";
    group best = {0};
    char delimiter = 0;
    for (const char *c = candidates; *c; c++) {
        if (delimiter && !occurs(s, rows, *c) && !(*c == ' ' && occurs(s, rows, '\t')))
            continue;
        s->delimiter = *c;
        split_rows(s, run, capacity, &trial);
        const group g = largest_group(&trial);
        if (delimiter && !is_better(g, best, *c))
            continue;
        const sample previous = *rows;
        *rows = trial;
        trial = previous;
        best = g;
        delimiter = *c;
    }
    s->delimiter = delimiter;
    for (const sampled_row *row = rows->rows; row < rows->rows + rows->count; row++)
        if (row->shape.cells == best.width && row->shape.filled > s->columns)
            s->columns = row->shape.filled;
    return TW_OK;
}

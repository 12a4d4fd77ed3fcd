/* LIBSVM and SVMlight: each line is `label index:value index:value ... # comment`. */
#include <talweg/kit/io.h>

enum { LARGEST_INDEX = 100000000, PARALLEL_ROWS = 1000 /* empirical */ };

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static tw_span word_at(const char *at)
{
    return (tw_span){at, strcspn(at, " \t\r\n#")};
}

/* Without groups of thousands: in this format a comma separates labels. */
static bool read_plain(tw_span word, double *value)
{
    return !memchr(word.text, ',', word.length) && tw_number_read(word, '.', value);
}

static const char *parse_entry(tw_span word, uint32_t *index, double *value)
{
    size_t digits = 0, number = 0;
    for (; (unsigned)(word.text[digits] - '0') < 10; digits++)
        if (number <= LARGEST_INDEX)
            number = 10 * number + (word.text[digits] - '0');
    if (!digits || word.text[digits] != ':')
        return "is not of the form index:value";
    if (number > LARGEST_INDEX)
        return "has an index over the limit of 100,000,000";
    if (!read_plain((tw_span){word.text + digits + 1, word.length - digits - 1}, value))
        return "has a value that is not a finite number";
    *index = (uint32_t)number;
    return NULL;
}

/* Skips a query's id; empty at the end of the line. */
static tw_span next_entry(tw_span word)
{
    do
        word = word_at(skip_blanks(word.text + word.length));
    while (*word.text == 'q' && strncmp(word.text, "qid:", 4) == 0);
    return word;
}

/* NULL, or the cause of the fault in *word. */
static const char *parse_row(const char *line, size_t row, tw_table *table, tw_span *word)
{
    if (!read_plain(*word = word_at(line), &table->labels[row]))
        return "is not a label: a line starts with one number";
    const size_t first = table->row_starts[row];
    for (size_t k = first; k < table->row_starts[row + 1]; k++) {
        *word = next_entry(*word);
        const char *cause = parse_entry(*word, &table->indices[k], (double *)table->values + k);
        if (cause)
            return cause;
        if (k > first && table->indices[k] <= table->indices[k - 1])
            return "is out of order: the indices must rise within a line";
    }
    return NULL;
}

/* Gives the number of lines that hold a row; with `starts`, also where they are. */
static size_t find_rows(const char *text, size_t most, const char **starts, size_t *lines)
{
    size_t rows = 0;
    for (size_t line = 1; *text && (!most || rows < most); text = tw_text_next_line(text), line++) {
        text = skip_blanks(text);
        if (!word_at(text).length)
            continue;
        if (starts) {
            starts[rows] = text;
            lines[rows] = line;
        }
        rows++;
    }
    return rows;
}

static tw_status allocate_entries(tw_scope *scope, const char *path, const char **starts,
                                  tw_table *table)
{
#pragma omp parallel for schedule(static) if (table->rows > PARALLEL_ROWS)
    for (size_t i = 0; i < table->rows; i++)
        for (tw_span word = next_entry(word_at(starts[i])); word.length; word = next_entry(word))
            table->row_starts[i + 1]++;
    for (size_t i = 0; i < table->rows; i++)
        table->row_starts[i + 1] += table->row_starts[i];
    const size_t entries = table->row_starts[table->rows];
    TW_TRY(tw_room_for_rows(scope, 12.0 * entries, path));
    table->values = tw_doubles(scope, entries);
    table->indices = TW_NEW(scope, uint32_t, entries);
    return tw_allocated(scope);
}

static void find_width(tw_table *table)
{
    table->first = table->columns = 1;
    for (size_t i = 0; i < table->rows; i++) {
        const size_t from = table->row_starts[i], to = table->row_starts[i + 1];
        if (from < to && table->indices[from] == 0)
            table->first = 0;
        if (from < to && table->indices[to - 1] >= table->columns)
            table->columns = table->indices[to - 1] + 1;
    }
}

static tw_status parse(void *state, tw_scope *scope, const tw_reading *reading, const char *text,
                       tw_table *table)
{
    (void)state;
    const size_t rows = table->rows = find_rows(text, reading->rows, NULL, NULL);
    TW_TRY(tw_room_for_rows(scope, 32.0 * rows, reading->path));
    const char **starts = TW_NEW(scope, const char *, rows);
    table->lines = TW_NEW(scope, size_t, rows);
    table->labels = tw_doubles(scope, rows);
    table->row_starts = TW_NEW(scope, size_t, rows + 1);
    TW_TRY(tw_allocated(scope));
    find_rows(text, rows, starts, table->lines);
    TW_TRY(allocate_entries(scope, reading->path, starts, table));

    size_t faulty = rows;
#pragma omp parallel for schedule(static) reduction(min : faulty) if (rows > PARALLEL_ROWS)
    for (size_t i = 0; i < rows; i++)
        if (i < faulty && parse_row(starts[i], i, table, &(tw_span){0}))
            faulty = i;
    if (faulty < rows) {
        tw_span word;
        const char *cause = parse_row(starts[faulty], faulty, table, &word);
        const tw_node place = tw_text_place(reading->path, text, word.text);
        return tw_refuse(scope, &place, "`%s` %s", tw_text_excerpt(scope, word), cause);
    }
    find_width(table);
    return TW_OK;
}

static tw_status read_table(void *state, tw_scope *scope, const tw_reading *reading,
                            tw_table *table)
{
    return tw_text_read_table(state, scope, reading, parse, table);
}

TW_READER(char, .name = "libsvm", .doc = "Sparse rows in the text format of LIBSVM and SVMlight.",
          .read = read_table);

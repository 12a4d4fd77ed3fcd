#include "history.h"

#include <sys/stat.h>

tw_status history_read(history *h, const study *s, const json_t *run)
{
    struct stat about;
    h->rows = 0;
    FILE *file = study_file(s, tw_text_of(run, "trace"));
    if (!file)
        return TW_OK;
    const size_t size = fstat(fileno(file), &about) == 0 ? (size_t)about.st_size : 0;
    h->text = tw_resize(h->scope, h->text, size + 1, 1);
    if (h->text)
        h->text[fread(h->text, 1, size, file)] = '\0';
    fclose(file);
    /* A last line without its end was cut short by a crash, and is left out. */
    const char *end = h->text ? strchr(h->text, '\n') : NULL;
    for (const char *next; end && (next = strchr(end + 1, '\n')); end = next) {
        if (h->rows == h->capacity) {
            h->capacity = 2 * h->capacity + 1;
            h->lines = tw_resize(h->scope, h->lines, h->capacity, sizeof *h->lines);
            TW_TRY(tw_allocated(h->scope));
        }
        h->lines[h->rows++] = end + 1;
    }
    return tw_allocated(h->scope);
}

int history_column(const history *h, const char *name)
{
    int found = HISTORY_ABSENT, column = 0;
    for (const char *cell = h->text; h->rows && cell < h->lines[0]; column++) {
        const size_t length = strcspn(cell, ",\n");
        if (length == strlen(name) && memcmp(cell, name, length) == 0)
            found = column;
        cell += length + 1;
    }
    return found;
}

double history_at(const history *h, size_t row, int column)
{
    if (column == HISTORY_ABSENT)
        return NAN;
    if (column == HISTORY_EVALUATIONS) {
        double sum = 0;
        for (int counter = HISTORY_VALUE; counter <= HISTORY_HESSIAN_VECTOR; counter++)
            sum += history_at(h, row, counter);
        return sum;
    }
    const char *cell = h->lines[row];
    for (; column > 0 && *cell != '\n'; cell++)
        column -= *cell == ',';

    /* Most cells that are read are short, and need none of strtod's work. */
    double value = NAN;
    const char end = cell[tw_number_read_short((tw_span){cell, SIZE_MAX}, '.', &value)];
    return end == ',' || end == '\n' ? value : strtod(cell, NULL);
}

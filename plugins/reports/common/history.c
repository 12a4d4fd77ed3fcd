#include "history.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static tw_status read_file(history *h, FILE *file, size_t *size)
{
    struct stat about;
    if (fstat(fileno(file), &about) != 0 || about.st_size <= 0)
        return TW_OK;
    if ((size_t)about.st_size >= h->text_room) {
        h->text_room = 2 * (size_t)about.st_size;
        h->text = tw_resize(h->scope, h->text, h->text_room, 1);
        if (!h->text)
            return TW_NO_MEMORY;
    }
    *size = fread(h->text, 1, (size_t)about.st_size, file);
    h->text[*size] = '\0';
    return TW_OK;
}

/* A last line without its end was cut short by a crash, and is left out. */
static tw_status find_rows(history *h)
{
    const char *end = strchr(h->text, '\n');
    for (const char *next; end && (next = strchr(end + 1, '\n')); end = next) {
        if (h->rows == h->line_room) {
            h->line_room = 2 * h->line_room + 256;
            h->lines = tw_resize(h->scope, h->lines, h->line_room, sizeof *h->lines);
            if (!h->lines)
                return TW_NO_MEMORY;
        }
        h->lines[h->rows++] = end + 1;
    }
    return TW_OK;
}

tw_status history_read(history *h, const study *s, const json_t *run)
{
    h->rows = 0;
    FILE *file = study_file(s, text_of(run, "trace"));
    if (!file)
        return TW_OK;
    size_t size = 0;
    const tw_status status = read_file(h, file, &size);
    fclose(file);
    return status == TW_OK && size ? find_rows(h) : status;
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

    /* Most cells that are read are counts, which need none of strtod's work. */
    double whole = 0;
    const char *end = cell;
    for (; *end >= '0' && *end <= '9' && end - cell < 15; end++)
        whole = 10 * whole + (*end - '0');
    return *end != ',' && *end != '\n' ? strtod(cell, NULL) : end > cell ? whole : NAN;
}

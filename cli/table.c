#include "cli/table.h"

#include <ctype.h>
#include <string.h>
#include <uniwidth.h>

enum { MOST_COLUMNS = 32 };

static void print_bytes(FILE *out, const char *text, size_t count)
{
    for (const unsigned char *c = (const unsigned char *)text; count--; c++)
        putc(iscntrl(*c) && *c != '\n' && *c != '\t' ? '?' : *c, out);
}

void print_text(FILE *out, const char *text)
{
    print_bytes(out, text, strlen(text));
}

void print_line(FILE *out, const char *prefix, const char *text)
{
    fputs(prefix, out);
    print_text(out, text);
    putc('\n', out);
}

void print_cell(FILE *lines, const char *prefix, const char *text)
{
    fputs(prefix, lines);
    for (; *text; text++)
        putc(*text == '\t' || *text == '\n' ? ' ' : *text, lines);
}

static size_t cell_length(const char *cell)
{
    return strcspn(cell, "\t\n");
}

static int cell_width(const char *cell)
{
    return u8_width((const uint8_t *)cell, cell_length(cell), "UTF-8");
}

static bool has_cells(const char *line)
{
    return line[cell_length(line)] == '\t';
}

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line == '\n');
}

/* The cell after this one on its line, or NULL. */
static const char *next_cell(const char *cell)
{
    return has_cells(cell) ? cell + cell_length(cell) + 1 : NULL;
}

static bool is_number(const char *cell)
{
    return !cell_length(cell) || isdigit((unsigned char)cell[*cell == '-']) ||
           (*cell == '-' && cell_length(cell) == 1);
}

/* Prints the lines with cells from `first` on, and returns the line after them. */
static const char *print_block(FILE *out, const char *indent, const char *first)
{
    int widths[MOST_COLUMNS] = {0};
    bool left[MOST_COLUMNS] = {true};
    const char *end = first;
    for (; has_cells(end); end = next_line(end)) {
        size_t k = 0;
        for (const char *cell = end; cell && k < MOST_COLUMNS; cell = next_cell(cell), k++) {
            widths[k] = cell_width(cell) > widths[k] ? cell_width(cell) : widths[k];
            left[k] |= !is_number(cell) && (end != first || !has_cells(next_line(first)));
        }
    }
    for (const char *line = first; line != end; line = next_line(line)) {
        int gap = 0;
        size_t k = 0;
        fputs(indent, out);
        for (const char *cell = line; cell && k < MOST_COLUMNS; cell = next_cell(cell), k++) {
            const int padding = widths[k] - cell_width(cell);
            gap += left[k] ? 0 : padding;
            if (cell_length(cell)) {
                fprintf(out, "%*s", gap, "");
                gap = 0;
            }
            print_bytes(out, cell, cell_length(cell));
            gap += 2 + (left[k] ? padding : 0);
        }
        putc('\n', out);
    }
    return end;
}

tw_status table_print(FILE *out, const char *indent, tw_document *lines)
{
    if (fflush(lines->out) != 0 || ferror(lines->out))
        return TW_NO_MEMORY;
    for (const char *line = lines->text; *line;) {
        if (has_cells(line)) {
            line = print_block(out, indent, line);
            continue;
        }
        fputs(*line == '\n' ? "" : indent, out);
        print_bytes(out, line, (size_t)(next_line(line) - line));
        line = next_line(line);
    }
    return TW_OK;
}

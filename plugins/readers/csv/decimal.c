/* The first cell that only one decimal mark can read decides. If none does, the training file's
 * mark holds. Without that, 1,234 is ambiguous, and 1.234 is near 1, unless its column also has
 * whole numbers. */
#include "layout.h"

/* Semicolons are a sign of decimal commas. Elsewhere it takes a number just short of a thousand. */
static bool suggests_thousands(const sheet *s, tw_span whole)
{
    const size_t digits = whole.length - (*whole.text == '-');
    return s->delimiter == ';' ? digits <= 3 : s->delimiter != ',' && digits == 3;
}

tw_status decimal_find(tw_scope *scope, char likely, sheet *s)
{
    s->decimal = '.';
    const char *from = s->body, *to = s->end;
    if (!strchr(from, s->delimiter == ',' ? '"' : ',')) {
        /* Without commas, the rows around the first point suffice. */
        const char *point = s->delimiter == ',' ? NULL : strchr(from, '.');
        if (!point)
            return TW_OK;
        from =
            point - from > SAMPLE_BYTES ? tw_text_line_start(from, point - SAMPLE_BYTES / 2) : from;
        to = to - point > SAMPLE_BYTES ? point + SAMPLE_BYTES : to;
    }
    struct {
        const char *pointed;
        bool whole;
    } *seen = tw_alloc(scope, s->columns, sizeof *seen);
    TW_TRY(tw_allocated(scope));

    for (const char *at = from; at < to;) {
        cursor c = sheet_row(s, at);
        tw_span cell;
        for (size_t j = 0; !is_comment(at) && cells_next(&c, &cell); j++) {
            const bool point = tw_number_is_valid(cell, '.'), comma = tw_number_is_valid(cell, ',');
            if (point != comma) {
                s->decimal = s->shown_decimal = point ? '.' : ',';
                return TW_OK;
            }
            if (!point || j >= s->columns)
                continue;
            if (memchr(cell.text, ',', cell.length))
                s->decimal = 0;
            else if (!memchr(cell.text, '.', cell.length))
                seen[j].whole |= suggests_thousands(s, cell);
            else if (!seen[j].pointed)
                seen[j].pointed = c.cell_start;
        }
        at = c.row_ended ? c.at : tw_text_next_line(at);
    }
    if (likely)
        s->decimal = likely;
    for (size_t j = 0; !likely && j < s->columns; j++)
        if (seen[j].whole && seen[j].pointed)
            return refuse_at(scope, s, seen[j].pointed,
                             "the point in `%.*s` could mark decimals or thousands, as the column "
                             "also has whole numbers. Set `decimal: point` for decimals, or "
                             "`decimal: comma` for thousands.",
                             (int)strspn(seen[j].pointed, "\"+-.0123456789"), seen[j].pointed);
    return TW_OK;
}

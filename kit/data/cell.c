#include <talweg/kit/cell.h>

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool looks_like_formula(const char *text)
{
    const char first = text[strspn(text, " ")];
    if (!first || !strchr("=+-@\t\r", first))
        return false;
    char *end;
    return !isfinite(strtod(text, &end)) || end == text || *end; /* a class named -1 is harmless */
}

void cell_write_text(FILE *out, const char *text)
{
    const bool guarded = looks_like_formula(text);
    if (!guarded && !strpbrk(text, ",;\"\t\r\n")) {
        fputs(text, out);
        return;
    }
    fputs(guarded ? "\"'" : "\"", out);
    for (; *text; text++) {
        if (*text == '"')
            putc('"', out);
        putc(*text, out);
    }
    putc('"', out);
}

/* A decimal that reads as a normal double is within 2^-53 of it, which is 11.1 units of the 17th
 * digit at most. So most numbers show by their last two digits that 15 cannot do. */
static bool needs_all_digits(const char *text)
{
    int count = 0, tens = 0, units = 0;
    for (text += strspn(text, "-0."); *text && *text != 'e'; text++)
        if (*text != '.') {
            count++;
            tens = units;
            units = *text - '0';
        }
    const int last_two = 10 * tens + units;
    return count == 17 && last_two > 11 && last_two < 89;
}

void cell_write_number(FILE *out, double value)
{
    if (!isfinite(value))
        return;
    char full[32], brief[32];
    strfromd(full, sizeof full, "%.17g", value);
    const char *text = full;
    if (!isnormal(value) || !needs_all_digits(full)) {
        strfromd(brief, sizeof brief, "%.15g", value);
        text = strtod(brief, NULL) == value ? brief : full;
    }
    fputs(text, out);
}

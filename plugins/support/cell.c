#include "cell.h"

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

void cell_write_number(FILE *out, double value)
{
    if (!isfinite(value))
        return;
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    if (strtod(text, NULL) != value)
        snprintf(text, sizeof text, "%.17g", value);
    fputs(text, out);
}

#include "number.h"

#include <locale.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 1100 }; /* above the longest exact expansion of a double */

/* Copies a number from `at` to `out`, as C spells it. */
typedef struct spelling {
    const char *at, *end;
    char *out;
} spelling;

static inline bool skip(spelling *s, const char *word)
{
    const size_t length = strlen(word);
    if ((size_t)(s->end - s->at) < length || memcmp(s->at, word, length) != 0)
        return false;
    s->at += length;
    return true;
}

static inline size_t copy_digits(spelling *s)
{
    const char *from = s->at;
    size_t count = 0;
    while (from + count < s->end && (unsigned)(from[count] - '0') < 10)
        count++;
    memcpy(s->out, from, count);
    s->at += count;
    s->out += count;
    return count;
}

static inline void copy_sign(spelling *s)
{
    if (skip(s, "-") || skip(s, "\u2212"))
        *s->out++ = '-';
    else
        skip(s, "+");
}

/* The groups of three digits after the first, all with the same mark before them. */
static bool copy_thousands(spelling *s, char decimal)
{
    const char *const marks[] = {
        decimal == '.' ? "," : ".", " ", "'", "\u00a0", "\u202f", "\u2019"};
    for (size_t k = 0; k < sizeof marks / sizeof *marks; k++) {
        const char *start = s->at;
        while (skip(s, marks[k]))
            if (copy_digits(s) != 3)
                return false;
        if (s->at != start)
            break;
    }
    return true;
}

static bool respell(span cell, char decimal, char *out)
{
    if (cell.length >= LONGEST)
        return false;
    spelling s = {cell.text, cell.text + cell.length, out};
    copy_sign(&s);
    const char *first = s.at;
    size_t digits = copy_digits(&s);
    if (digits && digits <= 3 && s.at < s.end && *s.at != decimal && *first != '0' &&
        !copy_thousands(&s, decimal))
        return false;
    if (s.at < s.end && *s.at == decimal) {
        s.at++;
        *s.out++ = '.';
        const size_t decimals = copy_digits(&s);
        if (!decimals && decimal == ',')
            return false;
        digits += decimals;
    }
    if (skip(&s, "e") || skip(&s, "E")) {
        *s.out++ = 'e';
        copy_sign(&s);
        if (!copy_digits(&s))
            return false;
    }
    *s.out = '\0';
    return digits && s.at == s.end;
}

bool number_is_spelt(span cell, char decimal)
{
    char text[LONGEST];
    return respell(cell, decimal, text);
}

/* Counts, pixels and indicators fill many files, and up to 15 digits they need no rounding. */
static inline bool read_whole(span cell, double *value)
{
    if (!cell.length || cell.length > 15)
        return false;
    int64_t whole = 0;
    for (size_t k = 0; k < cell.length; k++) {
        const unsigned digit = cell.text[k] - '0';
        if (digit > 9)
            return false;
        whole = 10 * whole + digit;
    }
    *value = (double)whole;
    return true;
}

bool number_read(span cell, char decimal, double *value)
{
    if (read_whole(cell, value))
        return true;
    char text[LONGEST];
    if (!respell(cell, decimal, text))
        return false;
    /* The C library hands out a constant for this locale: nothing is allocated. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *value = strtod_l(text, NULL, plain);
    freelocale(plain);
    return isfinite(*value);
}

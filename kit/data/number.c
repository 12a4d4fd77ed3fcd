/* Reading numbers and dates. */
#include <talweg/kit/io.h>

#include <ctype.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

enum { LONGEST = 1100 }; /* above the longest exact expansion of a double */
enum { DAY = 86400 };    /* seconds */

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

static bool respell(tw_span cell, char decimal, char *out)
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
    /* Fortran writes 1.5D+00. Without its point and sign, that would more likely be a code. */
    const bool fortran =
        s.end - s.at > 2 && strchr("+-", s.at[1]) && memchr(first, '.', s.at - first);
    if (skip(&s, "e") || skip(&s, "E") || (fortran && (skip(&s, "D") || skip(&s, "d")))) {
        *s.out++ = 'e';
        copy_sign(&s);
        if (!copy_digits(&s))
            return false;
    }
    *s.out = '\0';
    return digits && s.at == s.end;
}

bool tw_number_is_valid(tw_span cell, char decimal)
{
    char text[LONGEST];
    return respell(cell, decimal, text);
}

/* Appends the digits from *at on to `whole`, which may wrap, and counts them. */
static inline size_t take_digits(tw_span text, size_t *at, uint64_t *whole)
{
    const size_t first = *at;
    for (; *at < text.length && (unsigned)(text.text[*at] - '0') < 10; ++*at)
        *whole = 10 * *whole + (unsigned)(text.text[*at] - '0');
    return *at - first;
}

static inline bool take(tw_span text, size_t *at, char c)
{
    const bool found = *at < text.length && text.text[*at] == c;
    *at += found;
    return found;
}

/* Where the digits and the power of ten are both exact, one product or quotient rounds correctly
 * (Clinger, How to read floating point numbers accurately, 1990). Up to 19 digits fit a long
 * double, and rounding that again is right unless it lies midway between two doubles. */
size_t tw_number_read_short(tw_span text, char decimal, double *value)
{
    static const double tens[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    static const double signs[] = {1, -1}; /* a branch on the sign would be mispredicted */
    size_t at = 0, decimals = 0;
    uint64_t whole = 0, exponent = 0;
    const double sign = signs[take(text, &at, '-')];
    const size_t digits = take_digits(text, &at, &whole);
    if (!digits || (take(text, &at, decimal) && !(decimals = take_digits(text, &at, &whole))))
        return 0;
    int power = -(int)decimals;
    if (take(text, &at, 'e') || take(text, &at, 'E')) {
        const bool small = !take(text, &at, '+') && take(text, &at, '-');
        const size_t length = take_digits(text, &at, &exponent);
        if (!length || length > 3)
            return 0;
        power += small ? -(int)exponent : (int)exponent;
    }
    if (abs(power) > 22 || digits + decimals > 19)
        return 0;
    *value = sign * (power < 0 ? (double)whole / tens[-power] : (double)whole * tens[power]);
    if (whole <= UINT64_C(1) << 53)
        return at;
    const long double all = sign * (long double)whole;
    const long double wide = power < 0 ? all / tens[-power] : all * tens[power];
    const long double mirrored = 2 * wide - (*value = (double)wide);
    return LDBL_MANT_DIG < 64 || (mirrored != wide && mirrored == (double)mirrored) ? 0 : at;
}

bool tw_number_read(tw_span cell, char decimal, double *value)
{
    double quick = 0;
    if (cell.length && tw_number_read_short(cell, decimal, &quick) == cell.length) {
        *value = quick;
        return true;
    }
    char text[LONGEST];
    if (!respell(cell, decimal, text))
        return false;
    /* The C library hands out a constant for this locale: nothing is allocated. */
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *value = strtod_l(text, NULL, plain);
    freelocale(plain);
    return isfinite(*value);
}

/* Two digits that make at most `most`. */
static bool take_pair(tw_span text, size_t *at, int most, int *value)
{
    uint64_t pair = 0;
    text.length = text.length < *at + 2 ? text.length : *at + 2;
    return take_digits(text, at, &pair) == 2 && (*value = (int)pair) <= most;
}

/* hh:mm, then optionally :ss with a fraction, and Z or an offset. */
static bool take_time(tw_span text, size_t *at, double *seconds)
{
    int hour, minute, second = 0, zone_hour = 0, zone_minute = 0;
    if (!take_pair(text, at, 24, &hour) || !take(text, at, ':') ||
        !take_pair(text, at, 59, &minute))
        return false;
    const bool has_seconds = take(text, at, ':');
    if (has_seconds && !take_pair(text, at, 60, &second))
        return false;
    *seconds = 3600 * hour + 60 * minute + second;
    if (has_seconds && (take(text, at, '.') || take(text, at, ',')))
        for (double unit = 0.1; *at < text.length && isdigit((unsigned char)text.text[*at]);
             unit /= 10)
            *seconds += unit * (text.text[(*at)++] - '0');
    if (*seconds > DAY && hour == 24)
        return false;
    const int east = take(text, at, 'Z') ? 0 : take(text, at, '+') ? 1 : -take(text, at, '-');
    if (east && !take_pair(text, at, 14, &zone_hour))
        return false;
    if (east && (take(text, at, ':') || *at < text.length) &&
        !take_pair(text, at, 59, &zone_minute))
        return false;
    *seconds -= east * (3600 * zone_hour + 60 * zone_minute);
    return true;
}

bool tw_number_read_date(tw_span cell, double *days)
{
    size_t at = 0;
    double midnight = 0, seconds = 0;
    const bool dated = cell.length > 4 && cell.text[4] == '-';
    if (dated) {
        int century, year, month, day;
        if (!take_pair(cell, &at, 99, &century) || !take_pair(cell, &at, 99, &year) ||
            !take(cell, &at, '-') || !take_pair(cell, &at, 12, &month) || !take(cell, &at, '-') ||
            !take_pair(cell, &at, 31, &day))
            return false;
        struct tm date = {
            .tm_year = 100 * century + year - 1900, .tm_mon = month - 1, .tm_mday = day};
        midnight = timegm(&date);
        if (date.tm_mon != month - 1) /* there is no such day */
            return false;
    }
    if ((!dated || take(cell, &at, 'T') || take(cell, &at, ' ')) && !take_time(cell, &at, &seconds))
        return false;
    *days = (midnight + seconds) / DAY;
    return at == cell.length;
}

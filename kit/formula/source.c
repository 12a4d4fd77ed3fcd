#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <talweg/kit/formula/source.h>

#define EXCERPT_REACH 50 /* bytes shown on each side of a caret */

typedef struct spelling {
    const char *text;
    int kind;
} spelling;

static const spelling pairs[] = {{"**", '^'},           {"..", TOKEN_DOTS},
                                 {"<=", TOKEN_AT_MOST}, {">=", TOKEN_AT_LEAST},
                                 {"==", TOKEN_EQUAL},   {"!=", TOKEN_UNEQUAL}};
static const spelling keywords[] = {
    {"for", TOKEN_FOR}, {"in", TOKEN_IN}, {"and", TOKEN_AND}, {"or", TOKEN_OR}, {"not", TOKEN_NOT}};

static bool is_space(int c)
{
    return c == ' ' || c == '\t' || c == '\n' || c == '\r';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Greek letters make names, but the signs that come with pasted mathematics do not. In UTF-8 these
 * are the Latin-1 signs other than micro, and U+2000 to U+2FFF other than subscripts and letters.
 */
static bool is_letter(const char *text)
{
    const unsigned char c = text[0], next = c ? text[1] : 0;
    if (c == 0xC2)
        return next == 0xB5;
    if (c == 0xC3)
        return next != 0x97 && next != 0xB7;
    if (c == 0xE2)
        return next == 0x82 || next == 0x84;
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c >= 0x80;
}

static bool starts_character(int byte)
{
    return (byte & 0xC0) != 0x80;
}

static size_t characters(const char *text, size_t bytes)
{
    size_t count = 0;
    for (size_t k = 0; k < bytes; k++)
        count += starts_character(text[k]);
    return count;
}

static size_t skip_digits(const char *text, size_t k)
{
    while (is_digit(text[k]))
        k++;
    return k;
}

static size_t number_length(const char *text)
{
    size_t k = skip_digits(text, 0);
    if (text[k] == '.' && text[k + 1] != '.')
        k = skip_digits(text, k + 1);
    if (text[k] != 'e' && text[k] != 'E')
        return k;
    const size_t exponent = k + 1 + (text[k + 1] == '+' || text[k + 1] == '-');
    return is_digit(text[exponent]) ? skip_digits(text, exponent) : k;
}

/* The token that starts the text; of no length at a strange character. */
static token scan(const char *text)
{
    if (is_digit(text[0]) || (text[0] == '.' && is_digit(text[1])))
        return (token){.kind = TOKEN_NUMBER, .length = (uint32_t)number_length(text)};
    if (strncmp(text, ".inf", 4) == 0) /* as YAML spells it */
        return (token){.kind = TOKEN_NUMBER, .length = 4, .number = INFINITY};
    if (is_letter(text)) {
        token word = {.kind = TOKEN_NAME};
        while (is_letter(text + word.length) || is_digit(text[word.length]))
            word.length++;
        for (size_t k = 0; k < TW_COUNT(keywords); k++)
            if (strlen(keywords[k].text) == word.length &&
                strncmp(text, keywords[k].text, word.length) == 0)
                word.kind = keywords[k].kind;
        return word;
    }
    for (size_t k = 0; k < TW_COUNT(pairs); k++)
        if (strncmp(text, pairs[k].text, 2) == 0)
            return (token){.kind = pairs[k].kind, .length = 2};
    return (token){.kind = text[0], .length = text[0] && strchr("+-*/^()[],<>=", text[0])};
}

bool source_is_name(const char *text)
{
    const token first = scan(text);
    return first.kind == TOKEN_NAME && !text[first.length];
}

static tw_status read_number(tw_scope *scope, source *s, size_t at)
{
    token *number = &s->tokens[at];
    tw_node digits = *s->node;
    char *text = tw_format(scope, "%.*s", (int)number->length, digits.text + number->start);
    if (!text)
        return TW_NO_MEMORY;
    digits.text = text;
    digits.quoted = false;
    const tw_status status = tw_node_number(scope, &digits, &number->number);
    tw_release(scope, text);
    if (status != TW_OK || isinf(number->number))
        return source_refuse(scope, s, at, "this number is out of range");
    return TW_OK;
}

/* While a bracket is open, its `closer` holds 1 + the bracket that was open before it. */
static tw_status pair_brackets(tw_scope *scope, source *s)
{
    uint32_t open = 0;
    for (uint32_t k = 0; k < s->count; k++) {
        const int kind = s->tokens[k].kind;
        if (kind == '(' || kind == '[') {
            s->tokens[k].closer = open;
            open = k + 1;
        } else if (kind == ')' || kind == ']') {
            if (!open)
                return source_refuse(scope, s, k, "this bracket closes nothing");
            token *opener = &s->tokens[open - 1];
            if ((opener->kind == '(') != (kind == ')'))
                return source_refuse(scope, s, k, kind == ')' ? "expected `]`" : "expected `)`");
            open = opener->closer;
            opener->closer = k;
        }
    }
    return open ? source_refuse(scope, s, open - 1, "this bracket is never closed") : TW_OK;
}

tw_status source_read(tw_scope *scope, const tw_node *node, source *s)
{
    if (node->form != TW_SCALAR)
        return tw_refuse(scope, node, "expected a number or a formula, not a %s",
                         node->form == TW_LIST ? "list" : "mapping");
    const char *text = node->text;
    const size_t bytes = strlen(text);
    if (bytes > SOURCE_MAX_BYTES)
        return tw_refuse(scope, node, "a formula may have %d characters; use vectors and sums",
                         SOURCE_MAX_BYTES);
    *s = (source){.node = node, .tokens = TW_NEW(scope, token, bytes + 1)};
    if (!s->tokens)
        return TW_NO_MEMORY;
    for (uint32_t at = 0;;) {
        while (is_space(text[at]))
            at++;
        token *next = &s->tokens[s->count++];
        *next = scan(text + at);
        next->start = at;
        if (next->kind == TOKEN_END)
            return pair_brackets(scope, s);
        if (!next->length)
            return source_refuse(scope, s, s->count - 1,
                                 "this character has no meaning in a formula; the operators are "
                                 "the plain + - * / ^");
        if (next->kind == TOKEN_NUMBER && next->number == 0)
            TW_TRY(read_number(scope, s, s->count - 1));
        at += next->length;
    }
}

size_t source_find(const source *s, size_t from, size_t end, int kind)
{
    for (size_t k = from; k < end; k++) {
        if (s->tokens[k].kind == kind)
            return k;
        if (s->tokens[k].closer)
            k = s->tokens[k].closer;
    }
    return end;
}

const char *source_text(tw_scope *scope, const source *s, size_t from, size_t end)
{
    const token *first = &s->tokens[from], *last = &s->tokens[end - 1];
    const char *text = tw_format(scope, "%.*s", (int)(last->start + last->length - first->start),
                                 s->node->text + first->start);
    return text ? text : "";
}

/* Reads one byte, and moves `place` to the one after it. */
static int advance(FILE *file, tw_node *place)
{
    const int c = getc(file);
    place->line += c == '\n';
    place->column = c == '\n' ? 1 : place->column + starts_character(c);
    return c;
}

/* YAML folds a formula's lines into one, so only its file can tell where a byte was typed. */
static bool trace(FILE *file, const tw_node *node, size_t offset, tw_node *found)
{
    tw_node place = {.file = node->file, .line = 1, .column = 1};
    while (place.line < node->line || place.column < node->column)
        if (advance(file, &place) == EOF || place.line > node->line)
            return false;
    const int mark = node->quoted ? advance(file, &place) : 0;
    while ((mark == '>' || mark == '|') && place.line == node->line)
        if (advance(file, &place) == EOF)
            return false;
    for (size_t k = 0; k <= offset && node->text[k]; k++) {
        if (is_space(node->text[k]))
            continue;
        int c = ' ';
        while (is_space(c))
            c = advance(file, &place);
        if (c != (unsigned char)node->text[k])
            return false;
    }
    place.column -= node->text[offset] != 0;
    *found = place;
    return true;
}

static tw_node place_of(const tw_node *node, size_t offset)
{
    tw_node place = *node;
    place.column += node->quoted + characters(node->text, offset);
    struct stat about;
    const bool regular = node->file && stat(node->file, &about) == 0 && S_ISREG(about.st_mode);
    FILE *file = regular ? fopen(node->file, "rb") : NULL;
    if (file) {
        trace(file, node, offset, &place);
        fclose(file);
    }
    return place;
}

tw_status source_refuse(tw_scope *scope, const source *s, size_t at, const char *cause)
{
    const char *text = s->node->text;
    size_t offset = s->tokens[at].start;
    while (s->tokens[at].kind == TOKEN_END && offset && is_space(text[offset - 1]))
        offset--;
    size_t from = offset, to = offset;
    while (from && text[from - 1] != '\n' &&
           (offset - from < EXCERPT_REACH || !starts_character(text[from])))
        from--;
    while (text[to] && text[to] != '\n' &&
           (to - offset < EXCERPT_REACH || !starts_character(text[to])))
        to++;
    const char *before = from && text[from - 1] != '\n' ? "..." : "";
    const char *after = text[to] && text[to] != '\n' ? "..." : "";
    const tw_node place = place_of(s->node, offset);
    return tw_refuse(scope, &place, "%s\n    %s%.*s%s\n    %*s^", cause, before, (int)(to - from),
                     text + from, after,
                     (int)(strlen(before) + characters(text + from, offset - from)), "");
}

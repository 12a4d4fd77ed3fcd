#include "base/context.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistr.h>

static bool is_utf8(const char *text)
{
    return !u8_check((const uint8_t *)text, strlen(text));
}

void json_put(tw_scope *scope, json_t *object, const char *key, json_t *value)
{
    key = !key || is_utf8(key) ? key : bytes_escape(scope, key);
    context_of(scope)->json_failed |= json_object_set_new_nocheck(object, key, value) != 0;
}

void json_add(tw_scope *scope, json_t *list, json_t *value)
{
    context_of(scope)->json_failed |= json_array_append_new(list, value) != 0;
}

tw_status json_intact(tw_scope *scope)
{
    return context_of(scope)->json_failed ? TW_NO_MEMORY : TW_OK;
}

tw_status json_write(tw_scope *scope, const json_t *json, size_t flags, const char **text)
{
    TW_TRY(json_intact(scope));
    char *written = json_dumps(json, flags);
    *text = written;
    return written ? tw_defer(scope, free, written) : TW_NO_MEMORY;
}

json_t *json_number(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == floor(value) && fabs(value) < 1e15 ? json_integer((json_int_t)value)
                                                       : json_real(value);
}

json_t *json_text(const char *text)
{
    if (!text || is_utf8(text))
        return json_string_nocheck(text);
    uint8_t *plain = (uint8_t *)strdup(text);
    for (uint8_t *bad = plain; bad && (bad = (uint8_t *)u8_check(bad, u8_strlen(bad)));)
        *bad = '?';
    json_t *json = json_string((const char *)plain);
    free(plain);
    return json;
}

const char *bytes_escape(tw_scope *scope, const char *bytes)
{
    const bool valid = bytes && is_utf8(bytes);
    if (!bytes || (valid && !strchr(bytes, '%')))
        return bytes;
    char *text = tw_alloc(scope, 3 * strlen(bytes) + 1, 1);
    for (char *end = text; end && *bytes; bytes++)
        end += sprintf(end, *bytes == '%' || (!valid && *bytes & 0x80) ? "%%%02X" : "%c",
                       (unsigned char)*bytes);
    return text;
}

const char *bytes_unescape(tw_scope *scope, const char *text)
{
    char *bytes = text ? tw_alloc(scope, strlen(text) + 1, 1) : NULL;
    for (char *end = bytes; end && *text; end++) {
        const bool escaped =
            text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        *end = escaped ? (char)strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text;
        text += escaped ? 3 : 1;
    }
    return bytes;
}

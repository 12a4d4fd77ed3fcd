/* Building JSON with Jansson, so that no failure can leave a result with a part missing. */
#pragma once

#include <talweg/kit/json.h>

/* These take over `value`. A failure, also a NULL argument, stays with the context. */
void json_put(tw_scope *scope, json_t *object, const char *key, json_t *value);
void json_add(tw_scope *scope, json_t *list, json_t *value);
/* TW_NO_MEMORY after any such failure. Everything that hands JSON on asks this first. */
tw_status json_intact(tw_scope *scope);

/* The text of intact JSON, in the scope. */
tw_status json_write(tw_scope *scope, const json_t *json, size_t flags, const char **text);

/* An integer where it is one, and null unless finite. */
json_t *json_number(double value);
/* A string, with `?` for bytes that are not UTF-8, as in a message that was cut short. */
json_t *json_text(const char *text);

/* Paths are bytes and JSON is Unicode. `%`, and every high byte of text that is not UTF-8, become
 * %XX, so that the bytes can be recovered. Both return NULL without memory, or for NULL. */
const char *bytes_escape(tw_scope *scope, const char *bytes);
const char *bytes_unescape(tw_scope *scope, const char *text);

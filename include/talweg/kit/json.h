/* Jansson's values, such as the results that a report gets. Everything here accepts NULL, and the
 * readers give NaN, "" or false for what is absent or of another type. */
#ifndef TALWEG_KIT_JSON_H
#define TALWEG_KIT_JSON_H

#include <jansson.h>
#include <math.h>
#include <string.h>
#include <talweg/scope.h>

static inline void tw_json_drop(void *json)
{
    json_decref((json_t *)json);
}

/* Keeps a new value until the scope closes. NULL counts as an allocation that has failed there. */
static inline json_t *tw_json_keep(tw_scope *scope, json_t *json)
{
    if (!json)
        tw_alloc(scope, SIZE_MAX, 1);
    return json && tw_defer(scope, tw_json_drop, json) == TW_OK ? json : NULL;
}

/* The member `key`, made by `make` if need be; NULL without memory. */
static inline json_t *tw_json_member(json_t *object, const char *key, json_t *(*make)(void))
{
    if (!json_object_get(object, key) && json_object_set_new_nocheck(object, key, make()) != 0)
        return NULL;
    return json_object_get(object, key);
}

static inline double tw_number_in(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : (double)NAN;
}

static inline double tw_number_of(const json_t *object, const char *key)
{
    return tw_number_in(json_object_get(object, key));
}

/* Item i of the list under `key`. */
static inline double tw_item_of(const json_t *object, const char *key, size_t i)
{
    return tw_number_in(json_array_get(json_object_get(object, key), i));
}

static inline const char *tw_text_in(const json_t *json)
{
    return json_is_string(json) ? json_string_value(json) : "";
}

static inline const char *tw_text_of(const json_t *object, const char *key)
{
    return tw_text_in(json_object_get(object, key));
}

static inline bool tw_flag_of(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* Loops over a list and an object that declare their variables. An item's place is ITEM_index. */
#define tw_each_item(item, list)                                                                   \
    for (size_t item##_index = 0; item##_index != SIZE_MAX; item##_index = SIZE_MAX)               \
        for (json_t * item; (item = json_array_get(list, item##_index)); item##_index++)
#define tw_each_member(key, value, object)                                                         \
    for (const char *key = ""; key; key = NULL)                                                    \
        for (json_t *value = json_null(); value; value = NULL)                                     \
            json_object_foreach ((json_t *)(object), key, value)

/* Whether a text is in the list under `key`. */
static inline bool tw_lists(const json_t *object, const char *key, const char *text)
{
    tw_each_item (item, json_object_get(object, key))
        if (strcmp(text, tw_text_in(item)) == 0)
            return true;
    return false;
}

#endif

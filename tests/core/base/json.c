#include "base/context.h"
#include "support/harness.h"

TEST(any_bytes_come_back_from_json)
{
    static const char alphabet[] = "%4aF/\xC3\xA9\xE9\x80 ";
    tw_random *random = test_random(1);
    for (int trial = 0; trial < 2000; trial++) {
        char bytes[8] = "";
        for (size_t i = 0; i < trial % sizeof bytes; i++)
            bytes[i] = alphabet[(size_t)(tw_uniform(random) * (sizeof alphabet - 1))];
        const json_t *json = keep_json(json_string(bytes_escape(test_scope(), bytes)));
        ck_assert(json && !strcmp(bytes_unescape(test_scope(), json_string_value(json)), bytes));
    }
}

TEST(json_with_a_part_missing_is_never_written)
{
    const char *text;
    json_t *json = keep_json(json_object());
    json_put(test_scope(), json, "caf\xE9", json_text("\xC3\xA9\xE9"));
    assert_ok(json_write(test_scope(), json, JSON_COMPACT, &text));
    ck_assert_str_eq(text, "{\"caf%E9\":\"\xC3\xA9?\"}");
    json_put(test_scope(), json, "lost", NULL);
    ck_assert_int_eq(json_write(test_scope(), json, JSON_COMPACT, &text), TW_NO_MEMORY);
}

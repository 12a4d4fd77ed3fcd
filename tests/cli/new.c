#include "support/harness.h"

/* A hyphen, a keyword of C, a number, a target of the Makefile, and a part of the placeholder. */
static const char *const plugins[][2] = {{"optimizer", "my-method"},
                                         {"problem", "double"},
                                         {"layer", "2"},
                                         {"loss", "clean"},
                                         {"hessian", "mine_mine"}};

TEST_EACH(a_new_plugin_builds_passes_and_is_ranked, TW_COUNT(plugins))
{
    const shell_result r = shell("n=%s; talweg new %s $n && "
                                 "make -C $n CFLAGS='-std=c11 -Wall -Wextra -pedantic -Werror' && "
                                 "talweg check $n/$n.so && talweg run $n/pipeline.yaml --threads 1",
                                 plugins[_i][1], plugins[_i][0]);
    ck_assert_msg(r.status == 0, "%.1500s%s", r.out, r.err);
    assert_contains(r.out, "Ranked by");
}

TEST(bad_names_are_refused_and_nothing_is_written)
{
    static const char *const cases[][2] = {{"optimiser a", "did you mean `optimizer`?"},
                                           {"optimizer adam", "`adam` is a built-in optimizer"},
                                           {"layer 'a b'", "cannot name a plugin"},
                                           {"layer ../a", "cannot name a plugin"},
                                           {"layer ''", "cannot name a plugin"},
                                           {"layer kept", "kept exists already"}};
    shell("mkdir kept && echo precious >kept/kept.c");
    for (size_t i = 0; i < TW_COUNT(cases); i++) {
        const shell_result r = shell("talweg new %s", cases[i][0]);
        ck_assert_int_eq(r.status, 2);
        assert_contains(r.err, cases[i][1]);
    }
    ck_assert_str_eq(shell("ls . kept; cat kept/*").out, ".:\nkept\n\nkept:\nkept.c\nprecious\n");
}

/* Each block of C in these pages is part of the file that the comment before it names. */
TEST_EACH(the_manual_quotes_real_files, 2)
{
    const char *mark = "<!-- from ", *page = read_text(_i ? SOURCE_FOLDER "/docs/plugins.md"
                                                          : SOURCE_FOLDER "/docs/embedding.md");
    size_t blocks = 0;
    for (const char *block; (block = strstr(page, "```c\n")); blocks++) {
        const char *name = strstr(page, mark), *end = strstr(block += 5, "```");
        ck_assert(name && name < block && end);
        name += strlen(mark);
        const char *file = read_text(
            tw_format(test_scope(), "%s/%.*s", SOURCE_FOLDER, (int)strcspn(name, " "), name));
        const char *quoted = tw_format(test_scope(), "%.*s", (int)(end - block), block);
        ck_assert_msg(_i ? strstr(file, quoted) != NULL : strcmp(file, quoted) == 0,
                      "the manual's copy of %.40s is stale", name);
        page = end + 3;
    }
    ck_assert_uint_ge(blocks, 3);
}

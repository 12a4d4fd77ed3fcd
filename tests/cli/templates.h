/* Plugins for the tests of the command, made as a user would make them. */
#ifndef TESTS_TEMPLATES_H
#define TESTS_TEMPLATES_H

#include "support/harness.h"

/* Builds mine/mine.so from a kind's template, after `edit`, a sed script that must change it. */
static inline void build_edited(const char *kind, const char *edit)
{
    write_text("edit.sed", "%s\n", edit);
    const shell_result r = shell("talweg new %s mine && sed -i.old -f edit.sed mine/mine.c && "
                                 "! cmp -s mine/mine.c mine/mine.c.old && make -C mine CFLAGS=-w",
                                 kind);
    ck_assert_msg(r.status == 0, "the edit `%s` gives: %s", edit, r.err);
}

#endif

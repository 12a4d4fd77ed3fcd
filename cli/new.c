/* `talweg new`: copies a template, in which the word "mine" stands for the plugin's name. */
#include "base/files.h"
#include "cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_NAME = 64 };

/* A file in a kind's folder belongs to that kind, and any other to all. */
static const struct {
    const char *path, *text;
} templates[] = {
#include "templates.rows"
};

static const char *const kinds[] = {"optimizer", "problem", "layer", "loss", "hessian"};

/* Replaces a whole word, but not a part of a longer one. NULL without memory, or given NULL. */
static const char *replace(tw_scope *scope, const char *text, const char *word, const char *by)
{
    const char *done = by ? "" : NULL;
    const size_t length = strlen(word);
    for (const char *found; done && text && (found = strstr(text, word)); text = found + length) {
        const bool part =
            isalpha((unsigned char)*word) && ((found > text && isalpha((unsigned char)found[-1])) ||
                                              isalpha((unsigned char)found[length]));
        done = tw_format(scope, "%s%.*s%s", done, (int)(found - text), text, part ? word : by);
    }
    return done && text ? tw_format(scope, "%s%s", done, text) : NULL;
}

/* As the value of a variable in a Makefile. */
static tw_status include_folder(tw_scope *scope, const char **folder)
{
    static const char *const places[] = {INCLUDE_FROM_BINDIR, INCLUDE_FROM_BUILD};
    const char *home = core_folder(scope);
    for (size_t i = 0; home && i < TW_COUNT(places); i++) {
        const char *place = tw_format(scope, "%s/%s", home, places[i]);
        const char *header = place ? tw_format(scope, "%s/talweg/plugin.h", place) : NULL;
        if (header && access(header, R_OK) == 0) {
            *folder = replace(scope, file_real_path(scope, place), "$", "$$");
            *folder = replace(scope, *folder, "#", "\\#");
            return *folder ? TW_OK : TW_NO_MEMORY;
        }
    }
    return tw_fail(scope, "talweg's headers are not installed; expected them in %s/%s/talweg",
                   home ? home : ".", places[0]);
}

static tw_status check_kind(tw_scope *scope, const char *kind)
{
    for (size_t i = 0; i < TW_COUNT(kinds); i++)
        if (strcmp(kinds[i], kind) == 0)
            return TW_OK;
    return tw_refuse(scope, NULL, "there is no template for `%s`%s", kind,
                     tw_suggest(scope, kind, kinds, TW_COUNT(kinds)));
}

/* The name goes unquoted into a Makefile, a pipeline and a command. */
static tw_status check_name(tw_scope *scope, tw_kind kind, const char *name)
{
    bool plain = isalnum((unsigned char)*name) && strlen(name) <= LONGEST_NAME;
    for (const char *c = name; *c; c++)
        plain &= isalnum((unsigned char)*c) || *c == '-' || *c == '_';
    if (!plain)
        return tw_refuse(scope, NULL,
                         "`%s` cannot name a plugin; use up to %d letters, digits, hyphens and "
                         "underscores, with a letter or a digit first",
                         name, LONGEST_NAME);
    const char *built_in = built_in_folder(scope);
    const char *twin =
        built_in ? tw_format(scope, "%s/%s/%s.so", built_in, kind_folder(kind), name) : NULL;
    if (twin && access(twin, F_OK) == 0)
        return tw_refuse(scope, NULL, "`%s` is a built-in %s; choose another name, such as my-%s",
                         name, kind_name(kind), name);
    return TW_OK;
}

static tw_status write_files(tw_scope *scope, tw_kind kind, const char *name, const char *include)
{
    const bool two_precisions = kind == TW_KIND_LAYER || kind == TW_KIND_LOSS;
    const char *own = kind_name(kind);
    for (size_t i = 0; i < TW_COUNT(templates); i++) {
        const char *file = templates[i].path, *slash = strchr(file, '/');
        if (slash && strncmp(file, own, strlen(own)) != 0)
            continue;
        file = replace(scope, slash ? slash + 1 : file, "mine", name);
        const char *text =
            replace(scope, templates[i].text, " @SINGLE@", two_precisions ? " mine-f32.o" : "");
        text = replace(scope, replace(scope, text, "mine", name), "@INCLUDE@", include);
        const char *path = file && text ? tw_format(scope, "%s/%s", name, file) : NULL;
        TW_TRY(path ? file_write(scope, path, "", 0, text, strlen(text)) : TW_NO_MEMORY);
    }
    return TW_OK;
}

static tw_status create(tw_scope *scope, const char *kind, const char *name)
{
    const char *include;
    TW_TRY(check_kind(scope, kind));
    TW_TRY(check_name(scope, kind_named(kind), name));
    TW_TRY(include_folder(scope, &include));
    if (mkdir(name, 0777) != 0)
        return errno == EEXIST
                   ? tw_refuse(scope, NULL, "%s exists already; choose another name", name)
                   : tw_fail(scope, "cannot make %s: %s", name, strerror(errno));
    TW_TRY(write_files(scope, kind_named(kind), name, include));
    printf("Wrote the %s %s/%s.c, a Makefile and a pipeline. Next:\n\n", kind, name, name);
    printf("  make -C %s\n  talweg check %s/%s.so\n", name, name, name);
    printf("  talweg run %s/pipeline.yaml\n", name);
    return TW_OK;
}

int command_new(tw_scope *scope, const arguments *a)
{
    return command_exit(scope, create(scope, a->operands[0], a->operands[1]));
}

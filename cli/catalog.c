#include "cli/catalog.h"

#include "cli/table.h"

option_table catalog_options(const library *l)
{
    return (option_table){l->plugin.common.options, l->plugin.common.option_size, NULL};
}

option_table catalog_core_options(const tw_option *rows)
{
    return (option_table){rows, sizeof *rows, NULL};
}

static tw_status add(tw_scope *scope, const library *l, catalog *c)
{
    c->items = tw_resize(scope, c->items, c->count + 1, sizeof *c->items);
    if (!c->items)
        return TW_NO_MEMORY;
    c->items[c->count++] = l;
    return TW_OK;
}

static tw_status add_found(tw_scope *scope, tw_kind kind, const char *name, catalog *c)
{
    const library *l;
    TW_TRY(library_find(scope, kind, &(tw_node){.text = name}, &l));
    return add(scope, l, c);
}

tw_status catalog_all(tw_scope *scope, catalog *c)
{
    *c = (catalog){0};
    for (tw_kind kind = 0; kind < TW_KIND_COUNT; kind++) {
        const char **names;
        size_t count;
        TW_TRY(library_names(scope, kind, &names, &count));
        for (size_t i = 0; i < count; i++) {
            const tw_status status = add_found(scope, kind, names[i], c);
            if (status != TW_BAD_INPUT) {
                TW_TRY(status);
                continue;
            }
            fputs("talweg: warning: ", stderr);
            print_text(stderr, tw_error(scope));
            putc('\n', stderr);
        }
    }
    return TW_OK;
}

tw_status catalog_named(tw_scope *scope, const char *name, catalog *c)
{
    const char **all = NULL, **names;
    size_t total = 0, count;
    *c = (catalog){0};
    if (library_is_path(name)) {
        const library *l;
        TW_TRY(library_open(scope, name, &l));
        return add(scope, l, c);
    }
    for (tw_kind kind = 0; kind < TW_KIND_COUNT; kind++) {
        TW_TRY(library_names(scope, kind, &names, &count));
        all = tw_resize(scope, all, total + count, sizeof *all);
        if (!all)
            return TW_NO_MEMORY;
        for (size_t i = 0; i < count; i++) {
            all[total++] = names[i];
            if (strcmp(names[i], name) == 0)
                TW_TRY(add_found(scope, kind, name, c));
        }
    }
    if (c->count)
        return TW_OK;
    const char *nearest = tw_suggest(scope, name, all, total);
    return tw_refuse(scope, NULL, "there is no plugin `%s`%s", name,
                     *nearest ? nearest : "; `talweg plugins` lists them");
}

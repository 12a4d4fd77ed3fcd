#include "cli/catalog.h"

#include "cli/table.h"

tw_status catalog_find(tw_scope *scope, const char *name, catalog *c)
{
    const char **all = NULL, **names;
    size_t total = 0, count;
    *c = (catalog){.items = TW_NEW(scope, const library *, 1)};
    TW_TRY(tw_allocated(scope));
    if (name && library_is_path(name))
        return library_open(scope, name, NULL, (library **)&c->items[c->count++]);
    for (tw_kind kind = 0; kind < TW_KIND_COUNT; kind++) {
        TW_TRY(library_names(scope, kind, &names, &count));
        all = tw_resize(scope, all, total + count, sizeof *all);
        c->items = tw_resize(scope, c->items, total + count, sizeof *c->items);
        TW_TRY(tw_allocated(scope));
        for (size_t i = 0; i < count; i++) {
            all[total++] = names[i];
            if (name && strcmp(names[i], name) != 0)
                continue;
            const tw_status status =
                library_find(scope, kind, &(tw_node){.text = names[i]}, &c->items[c->count]);
            c->count += status == TW_OK;
            if (status == TW_BAD_INPUT && !name)
                print_line(stderr, "talweg: warning: ", tw_error(scope));
            else
                TW_TRY(status);
        }
    }
    if (c->count || !name)
        return TW_OK;
    const char *nearest = tw_suggest(scope, name, all, total);
    return tw_refuse(scope, NULL, "there is no plugin `%s`%s", name,
                     *nearest ? nearest : "; `talweg plugins` lists them");
}

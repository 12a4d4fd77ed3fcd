#include "cli/set.h"

#include "base/node.h"

#include <stdlib.h>

/* Where an assignment has come to. */
typedef struct position {
    const char *parent_key, *key;
    size_t depth;
} position;

/* A name, a path or a start alone is short for a mapping, so a key can be set inside it. */
static const tw_node *as_mapping(tw_scope *scope, const tw_node *node, position at,
                                 const tw_node *place)
{
    if (!node && at.depth == 1 && strcmp(at.key, "optimizer") == 0)
        node = node_scalar(scope, default_plugins.optimizer, place);
    const tw_node *empty = node_empty(scope, TW_MAPPING, node ? node : place);
    const bool file = strcmp(at.key, "data") == 0 || strcmp(at.key, "test") == 0;
    if (!node || !*node->text)
        return empty;
    return node_with(scope, empty,
                     strcmp(at.parent_key, "variables") == 0 ? "start"
                     : file                                  ? "path"
                                                             : "use",
                     node);
}

static tw_status assign(tw_scope *scope, const tw_node **tree, position at, char *path,
                        const tw_node *value)
{
    if (!path) {
        *tree = value;
        return TW_OK;
    }
    const char *key = strsep(&path, ".");
    const tw_node *node = *tree;
    const position inside = {at.key, key, at.depth + 1};
    if (!*key || at.depth > TREE_MAX_DEPTH)
        return tw_refuse(scope, value, "expected keys joined by dots, such as stop.seconds=5");
    if (!node && strcmp(key, "0") == 0)
        node = node_empty(scope, TW_LIST, value);
    if (node && node->form == TW_LIST) {
        const size_t index = strtoul(key, NULL, 10);
        if (key[strspn(key, "0123456789")] || index > node->count)
            return tw_refuse(scope, value, "`%s` is a list, so `%s` must be a number from 0 to %zu",
                             at.key, key, node->count);
        const tw_node *item = index < node->count ? node->items[index] : NULL;
        TW_TRY(assign(scope, &item, inside, path, value));
        *tree = node_with_item(scope, node, index, NULL, item);
    } else {
        if (!node || node->form == TW_SCALAR)
            node = as_mapping(scope, node, at, value);
        const tw_node *item = tw_node_get(node, key);
        TW_TRY(assign(scope, &item, inside, path, value));
        *tree = node_with(scope, node, key, item);
    }
    return *tree ? TW_OK : TW_NO_MEMORY;
}

/* Setting `optimizer` replaces a list of `optimizers`, and so on; a key inside it is refused. */
static tw_status drop_other_form(tw_scope *scope, const tw_node **root, const char *path,
                                 const tw_node *place)
{
    static const char *const keys[] = {"problem", "problems", "optimizer", "optimizers"};
    for (size_t t = 0; t < TW_COUNT(keys); t++) {
        const size_t length = strlen(keys[t]);
        if (strcspn(path, ".") != length || strncmp(path, keys[t], length) != 0 ||
            !tw_node_get(*root, keys[t ^ 1]))
            continue;
        if (path[length])
            return tw_refuse(scope, place, "the pipeline has `%s`, so start the key with `%s.%s`",
                             keys[t ^ 1], keys[t ^ 1], t % 2 ? "" : "0.");
        *root = node_with(scope, *root, keys[t ^ 1],
                          node_scalar(scope, "", &(tw_node){.file = place->file}));
    }
    return tw_allocated(scope);
}

tw_status tree_assign(tw_scope *scope, const char *assignment, const tw_node **root)
{
    char *value_text = tw_format(scope, "%s", assignment);
    TW_TRY(tw_allocated(scope));
    char *path = strsep(&value_text, "=");
    if (!value_text)
        return tw_refuse(scope, NULL, "--set %s: expected KEY=VALUE", assignment);
    /* With no slash added, the name keeps the pipeline's folder. */
    const char *file =
        tw_format(scope, "%s (--set %.*s)", (*root)->file, (int)strcspn(path, "/"), path);
    const tw_node *value;
    TW_TRY(tw_allocated(scope));
    TW_TRY(tree_parse(scope, file, value_text, strlen(value_text), true, &value));
    TW_TRY(drop_other_form(scope, root, path, value));
    return assign(scope, root, (position){"", "the pipeline", 0}, path, value);
}

tw_status plan_read_with(tw_scope *scope, const char *path, const char *text,
                         const char *const *assignments, size_t count, plan *p)
{
    TW_TRY(plan_parse(scope, path, text, p));
    for (size_t i = 0; i < count; i++)
        TW_TRY(tree_assign(scope, assignments[i], &p->root));
    return plan_expand(scope, path, p);
}

/* Edits of a whole tree: `include` and `--set`. */
#include "pipeline/tree.h"

#include "results/files.h"

#include <stdlib.h>

enum { MOST_INCLUDES = 1000, DEEPEST_INCLUDE = 8 };

typedef struct reading {
    tw_scope *scope;
    size_t files, depth;
    size_t bytes, nodes; /* of all files so far */
} reading;

static tw_status read_tree(reading *r, const char *path, const char *text, size_t size,
                           const tw_node **root);

static tw_status read_included(reading *r, const tw_node *name, const tw_node **list)
{
    const char *path;
    TW_TRY(node_path(r->scope, name, &path));
    if (++r->files > MOST_INCLUDES || r->depth >= DEEPEST_INCLUDE)
        return tw_refuse(r->scope, name,
                         "includes go more than %d deep or number more than %d; does %s include "
                         "itself?",
                         DEEPEST_INCLUDE, MOST_INCLUDES, path);
    char *text;
    size_t size;
    TW_TRY(file_read_text(r->scope, path, TREE_MAX_BYTES, &text, &size));
    r->depth++;
    TW_TRY(read_tree(r, path, text, size, list));
    r->depth--;
    if ((*list)->form != TW_LIST)
        return tw_refuse(r->scope, *list, "an included file must hold a list, not %s",
                         node_show(r->scope, *list));
    return TW_OK;
}

static const tw_node *include_name(const tw_node *parent, size_t i)
{
    const tw_node *item = parent->items[i];
    return parent->form == TW_LIST && item->count == 1 ? tw_node_get(item, "include") : NULL;
}

static bool has_include(const tw_node *node)
{
    for (size_t i = 0; i < node->count; i++)
        if (include_name(node, i) || has_include(node->items[i]))
            return true;
    return false;
}

static tw_status splice_includes(reading *r, const tw_node **tree)
{
    const tw_node *node = *tree, **keys, **items;
    if (!has_include(node))
        return TW_OK;
    const tw_node **parts = TW_NEW(r->scope, const tw_node *, node->count);
    if (!parts)
        return TW_NO_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < node->count; i++) {
        const tw_node *name = include_name(node, i);
        parts[i] = node->items[i];
        TW_TRY(name ? read_included(r, name, &parts[i]) : splice_includes(r, &parts[i]));
        count += name ? parts[i]->count : 1;
    }
    *tree = node_collection(r->scope, node->form, count, node, &keys, &items);
    for (size_t i = 0; *tree && i < node->count; i++) {
        if (include_name(node, i)) {
            for (size_t k = 0; k < parts[i]->count; k++)
                *items++ = parts[i]->items[k];
        } else {
            *keys++ = node->keys ? node->keys[i] : NULL;
            *items++ = parts[i];
        }
    }
    return *tree ? TW_OK : TW_NO_MEMORY;
}

/* As the parser counts them, which has bounded the count. */
static size_t count_nodes(const tw_node *node)
{
    size_t count = 1 + (node->text ? strlen(node->text) / 64 : 0);
    for (size_t i = 0; i < node->count; i++)
        count += count_nodes(node->items[i]) + (node->keys ? count_nodes(node->keys[i]) : 0);
    return count;
}

static tw_status read_tree(reading *r, const char *path, const char *text, size_t size,
                           const tw_node **root)
{
    if (size >= 2 && (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0))
        return tw_refuse(r->scope, (&(tw_node){.file = path, .line = 1, .column = 1}),
                         "this is UTF-16 text; save the file as UTF-8");
    TW_TRY(tree_parse(r->scope, path, text, size, root));
    r->bytes += size;
    r->nodes += count_nodes(*root);
    if (r->bytes > TREE_MAX_BYTES || r->nodes > TREE_MAX_NODES)
        return tw_refuse(r->scope, *root,
                         "with this file, the pipeline has more than %d MB or %d values",
                         TREE_MAX_BYTES >> 20, TREE_MAX_NODES);
    return splice_includes(r, root);
}

tw_status tree_read(tw_scope *scope, const char *path, const char *text, size_t size,
                    const tw_node **root)
{
    return read_tree(&(reading){.scope = scope}, path, text, size, root);
}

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
        node = node_scalar(scope, "auto", place);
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

static const char *const twins[] = {"problem", "problems", "optimizer", "optimizers"};

/* A key inside `optimizer` cannot be set where the pipeline has `optimizers`, and so on. */
static tw_status check_twin(tw_scope *scope, const tw_node *root, const char *path,
                            const tw_node *place)
{
    for (size_t t = 0; t < TW_COUNT(twins); t++) {
        const size_t length = strlen(twins[t]);
        if (strncmp(path, twins[t], length) == 0 && path[length] == '.' &&
            tw_node_get(root, twins[t ^ 1]))
            return tw_refuse(scope, place, "the pipeline has `%s`, so start the key with `%s.%s`",
                             twins[t ^ 1], twins[t ^ 1], t % 2 ? "" : "0.");
    }
    return TW_OK;
}

/* Setting `optimizer` replaces a list of `optimizers`, and so on. */
static const tw_node *without_twin(tw_scope *scope, const tw_node *root, const char *key)
{
    for (size_t t = 0; t < TW_COUNT(twins); t++)
        if (strcmp(key, twins[t]) == 0 && tw_node_get(root, twins[t ^ 1])) {
            const tw_node **keys, **items;
            const tw_node *copy =
                node_collection(scope, TW_MAPPING, root->count - 1, root, &keys, &items);
            for (size_t i = 0; copy && i < root->count; i++)
                if (strcmp(root->keys[i]->text, twins[t ^ 1]) != 0) {
                    *keys++ = root->keys[i];
                    *items++ = root->items[i];
                }
            return copy;
        }
    return root;
}

tw_status tree_assign(tw_scope *scope, const char *assignment, const tw_node **root)
{
    char *value_text = tw_format(scope, "%s", assignment);
    if (!value_text)
        return TW_NO_MEMORY;
    char *path = strsep(&value_text, "=");
    if (!value_text)
        return tw_refuse(scope, NULL, "--set %s: expected KEY=VALUE", assignment);
    /* With no slash added, the name keeps the pipeline's folder. */
    const char *file =
        tw_format(scope, "%s (--set %.*s)", (*root)->file, (int)strcspn(path, "/"), path);
    const tw_node *value;
    *root = without_twin(scope, *root, path);
    TW_TRY(tw_allocated(scope));
    TW_TRY(tree_parse(scope, file, value_text, strlen(value_text), &value));
    TW_TRY(splice_includes(&(reading){.scope = scope}, &value));
    TW_TRY(check_twin(scope, *root, path, value));
    return assign(scope, root, (position){"", "the pipeline", 0}, path, value);
}

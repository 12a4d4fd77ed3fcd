#include "pipeline/include.h"

#include "base/files.h"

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

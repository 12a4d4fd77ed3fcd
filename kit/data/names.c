/* A file's columns by name. */
#include "file.h"

#include <stdlib.h>
#include <unicase.h>
#include <uninorm.h>

static const double NAME_BYTES = 512; /* a generous estimate for a name and its folded copies */

char *twd_fold_case(tw_scope *scope, const char *name)
{
    size_t size = 0;
    uint8_t *folded =
        u8_casefold((const uint8_t *)name, strlen(name) + 1, NULL, UNINORM_NFKC, NULL, &size);
    char *kept = tw_format(scope, "%s", folded ? (const char *)folded : name);
    free(folded);
    return kept;
}

static tw_status index_names(const data_file *file, const char **names, name_index *index)
{
    *index = (name_index){names, tw_json_keep(file->scope, json_object())};
    for (size_t j = 0; j < file->table.columns; j++) {
        char *folded = twd_fold_case(file->scope, names[j]);
        if (json_array_append_new(tw_json_member(index->columns, folded, json_array),
                                  json_integer((json_int_t)j)))
            return TW_NO_MEMORY;
        tw_release(file->scope, folded);
    }
    return TW_OK;
}

tw_status twd_look_up(const data_file *file, const name_index *index, const char *name,
                      size_t *column)
{
    const json_t *alike = json_object_get(index->columns, twd_fold_case(file->scope, name));
    TW_TRY(tw_allocated(file->scope));
    size_t found[2] = {NO_COLUMN, NO_COLUMN}, count = 0;
    for (int exact = 1; exact >= 0 && !count; exact--)
        tw_each_item (item, alike)
            if (count < 2 && (!exact || strcmp(index->names[json_integer_value(item)], name) == 0))
                found[count++] = (size_t)json_integer_value(item);
    *column = found[0];
    if (count < 2)
        return TW_OK;
    return tw_refuse(file->scope, TW_IN_FILE(file->path, 0, 0),
                     "columns %zu and %zu are both named `%s`; rename one, as with `names: {other: "
                     "%zu}`",
                     found[0] + 1, found[1] + 1, name, found[1] + 1);
}

tw_status twd_find_column(const data_file *file, const tw_node *node, size_t *column)
{
    if (!node->text)
        return tw_refuse(file->scope, node, "expected a column's name or number");
    TW_TRY(twd_look_up(file, &file->names, node->text, column));
    if (*column == NO_COLUMN)
        TW_TRY(twd_look_up(file, &file->headings, node->text, column));
    if (*column != NO_COLUMN)
        return TW_OK;

    const size_t columns = file->table.columns;
    const double number = twd_level_parse(node->text).number;
    if (number >= 1 && number <= columns && number == floor(number)) {
        *column = (size_t)number - 1;
        return TW_OK;
    }
    if (!file->table.names)
        return tw_refuse(file->scope, node,
                         "%s has no column `%s`, and no header was found; give a number from 1 to "
                         "%zu, or set `header: true`",
                         file->path, node->text, columns);
    return tw_refuse(file->scope, node, "%s has no column `%s`%s", file->path, node->text,
                     tw_suggest(file->scope, node->text, file->names.names, columns));
}

static tw_status rename_columns(data_file *file, const tw_node *renames, const char **names)
{
    const size_t columns = file->table.columns;
    if (renames->form == TW_SCALAR || (renames->form == TW_LIST && renames->count != columns))
        return tw_refuse(file->scope, renames,
                         "expected a mapping such as {t: \"Time (s)\"}, or a list of %zu names",
                         columns);
    for (size_t k = 0; k < renames->count; k++) {
        const tw_node *item = renames->items[k];
        size_t column = k;
        if (renames->form == TW_MAPPING || !item->text)
            TW_TRY(twd_find_column(file, item, &column));
        if (names[column] != file->headings.names[column])
            return tw_refuse(file->scope, item, "this column is already named `%s`", names[column]);
        names[column] = renames->form == TW_MAPPING ? renames->keys[k]->text : item->text;
    }
    return TW_OK;
}

tw_status twd_name_columns(data_file *file, const tw_node *renames)
{
    const tw_table *t = &file->table;
    TW_TRY(tw_room(file->scope, NAME_BYTES * t->columns, "naming the columns",
                   "the table is too wide"));
    const char **headings = TW_NEW(file->scope, const char *, t->columns);
    const char **names = TW_NEW(file->scope, const char *, t->columns);
    TW_TRY(tw_allocated(file->scope));
    for (size_t j = 0; j < t->columns; j++)
        names[j] = headings[j] =
            t->names && *t->names[j] ? t->names[j] : tw_format(file->scope, "x%zu", j + 1);
    TW_TRY(tw_allocated(file->scope));
    TW_TRY(index_names(file, headings, &file->headings));
    file->names = file->headings;
    if (!renames)
        return TW_OK;
    TW_TRY(rename_columns(file, renames, names));
    return index_names(file, names, &file->names);
}

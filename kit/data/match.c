/* Finds the training file's columns in another file: by name where both have names, else by
 * position. */
#include "coding.h"

tw_status twd_select_sparse(const tw_dataset_coding *coding, const tw_dataset_request *request,
                            selection *s)
{
    tw_table *t = &s->inputs.table;
    if (!t->row_starts)
        return TW_OK;
    if (!request->compact || !coding->sparse || coding->has_categories)
        return twd_make_dense(&s->inputs);
    if (!s->columns)
        return TW_OK;

    size_t *map = TW_NEW(s->scope, size_t, t->columns);
    TW_TRY(tw_allocated(s->scope));
    for (size_t j = 0; j < t->columns; j++)
        map[j] = NO_COLUMN;
    for (size_t k = 0; k < coding->field_count; k++)
        map[s->columns[k]] = k;
    twd_renumber(&s->inputs, 0, t->columns, map);
    return TW_OK;
}

static tw_status match_name(const data_file *file, const field *f, size_t *column)
{
    const bool renamed = file->names.names != file->headings.names;
    TW_TRY(twd_look_up(file, &file->names, renamed ? f->name : f->heading, column));
    if (*column == NO_COLUMN)
        TW_TRY(twd_look_up(file, &file->headings, renamed ? f->heading : f->name, column));
    if (*column != NO_COLUMN)
        return TW_OK;
    return tw_refuse(file->scope, TW_IN_FILE(file->path, 0, 0),
                     "the training data's column `%s` is not in this file%s", f->heading,
                     tw_suggest(file->scope, f->heading, file->names.names, file->table.columns));
}

/* A file whose targets are not among its inputs may leave out their columns, or all unused ones. */
static tw_status match_positions(const tw_dataset_coding *coding, bool with_targets, selection *s)
{
    const size_t columns = s->inputs.table.columns, targets = targets_among_inputs(coding);
    const bool whole = columns == coding->columns;
    const bool inputs_only = !with_targets && columns == coding->field_count;
    if (!whole && !inputs_only && (with_targets || columns != coding->columns - targets))
        return tw_refuse(s->scope, TW_IN_FILE(s->inputs.path, 0, 0),
                         "this file has %zu columns and the training file has %zu; without names "
                         "they are matched by position",
                         columns, coding->columns);
    for (size_t k = 0; coding->fields && k < coding->field_count; k++) {
        s->columns[k] = inputs_only && !whole ? k : coding->fields[k].column;
        for (size_t m = 0; !whole && !inputs_only && m < targets; m++)
            s->columns[k] -= coding->targets[m].column < coding->fields[k].column;
        if (s->columns[k] >= columns)
            return tw_refuse(s->scope, NULL, "the model's coding is damaged");
    }
    return TW_OK;
}

static tw_status match_targets(const tw_dataset_coding *coding, const tw_dataset_source *source,
                               bool by_name, selection *s)
{
    const data_file *file = target_file(s);
    const size_t count = coding->target_count;
    const tw_node *given = source->target;
    if (coding->targets_apart && !s->labelled)
        return tw_refuse(s->scope, TW_IN_FILE(file->path, 0, 0),
                         "the training data has separate labels, so `test` needs `labels` too");
    if (given && listed_count(given) != count)
        return tw_refuse(s->scope, given, "expected %zu targets, as in the training data", count);
    if (s->labelled) {
        TW_TRY(twd_name_columns(&s->labels, NULL));
        by_name = file->table.names && file->table.columns > 1;
    }
    s->target_columns = TW_NEW(s->scope, size_t, count);
    TW_TRY(tw_allocated(s->scope));

    for (size_t k = 0; k < count; k++) {
        size_t *column = &s->target_columns[k];
        *column = s->labelled && file->table.columns == count ? k : coding->targets[k].column;
        if (given)
            TW_TRY(twd_find_column(file, listed(given, k), column));
        else if (by_name)
            TW_TRY(match_name(file, &coding->targets[k], column));
        else if (*column >= file->table.columns)
            return tw_refuse(s->scope, TW_IN_FILE(file->path, 0, 0),
                             "the training data has %zu targets and this file has %zu columns",
                             count, file->table.columns);
    }
    return TW_OK;
}

tw_status twd_match_columns(const tw_dataset_coding *coding, const tw_dataset_source *source,
                            const tw_dataset_request *request, selection *s)
{
    data_file *file = &s->inputs;
    const tw_table *t = &file->table;
    if (t->row_starts) {
        const size_t width = coding->columns - targets_among_inputs(coding);
        const size_t lost =
            twd_renumber(file, coding->sparse ? coding->first : t->first, width, NULL);
        if (lost)
            tw_note(s->scope, "%s: left out %zu entries in columns that the training data lacks.",
                    file->path, lost);
    }
    const tw_node *renames = source ? source->names : NULL;
    const bool by_name = coding->named && coding->fields && (t->names || renames);
    if (by_name || (source && source->target))
        TW_TRY(twd_name_columns(file, renames));
    if (coding->fields)
        s->columns = TW_NEW(s->scope, size_t, coding->field_count);
    TW_TRY(tw_allocated(s->scope));

    const bool targeted = source && coding->target_count;
    if (targeted)
        TW_TRY(match_targets(coding, source, by_name, s));
    for (size_t k = 0; by_name && k < coding->field_count; k++)
        TW_TRY(match_name(file, &coding->fields[k], &s->columns[k]));
    if (!by_name)
        TW_TRY(match_positions(coding, targeted && !s->labelled, s));
    return twd_select_sparse(coding, request, s);
}

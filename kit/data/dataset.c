#include "coding.h"

/* Frees the files, but for a table that the dataset points into. */
static void close_selection(const selection *s)
{
    if (!s->lent) {
        tw_scope_close(s->scope);
        return;
    }
    tw_release(s->inputs.scope, s->inputs.table.contents);
    tw_release(s->labels.scope, s->labels.table.contents);
}

/* *fraction is 0 unless `test` is a number. */
static tw_status read_fraction(tw_scope *scope, const tw_node *test, double *fraction)
{
    *fraction = 0;
    if (!test || !test->text || level_named(test->text).text)
        return TW_OK;
    TW_TRY(tw_node_number(scope, test, fraction));
    if (*fraction > 0 && *fraction < 1)
        return TW_OK;
    return tw_refuse(scope, test, "test is %s, expected a fraction in (0, 1), a path or a mapping",
                     test->text);
}

static tw_status load_test(tw_scope *scope, const tw_dataset_coding *coding,
                           const tw_dataset_source *source, const tw_node *where, const char *path,
                           const tw_dataset_request *request, tw_dataset *test)
{
    if (source->missing == MISSING_MEAN && !coding->fill)
        return tw_refuse(scope, tw_node_get(where, "missing"),
                         "the means come from the training rows; set `missing: mean` in `data`");
    selection s;
    TW_TRY(dataset_open(scope, source, where, path, coding, request, &s));
    TW_TRY(dataset_match_columns(coding, source, request, &s));
    TW_TRY(dataset_screen_rows(coding, source->missing, &s));
    TW_TRY(dataset_encode(scope, coding, request, &s, test));
    close_selection(&s);
    return TW_OK;
}

tw_status tw_dataset_load_split(tw_scope *scope, const tw_dataset_source *source,
                                const tw_node *where, const tw_node *test_option,
                                const tw_dataset_request *request, tw_dataset *train,
                                tw_dataset *test)
{
    *train = *test = (tw_dataset){0};
    double fraction;
    const char *path, *test_path = NULL;
    tw_dataset_source test_source;
    TW_TRY(dataset_find_file(scope, source, where, "path", &path));
    TW_TRY(read_fraction(scope, test_option, &fraction));
    if (test_option && fraction == 0) {
        TW_TRY(dataset_test_source(scope, where, test_option, &test_source));
        TW_TRY(dataset_find_file(scope, &test_source, test_option, "path", &test_path));
    }

    tw_dataset_coding *coding = TW_NEW(scope, tw_dataset_coding, 1);
    TW_TRY(tw_allocated(scope));
    *coding = (tw_dataset_coding){.source = *source, .implied = file_format_of(path)};
    selection s, held;
    TW_TRY(dataset_open(scope, source, where, path, NULL, request, &s));
    TW_TRY(dataset_choose_columns(scope, request, &s, coding));
    TW_TRY(dataset_screen_rows(coding, source->missing, &s));
    TW_TRY(dataset_learn_classes(scope, &s, coding));
    if (fraction > 0)
        TW_TRY(dataset_hold_out(coding, test_option, fraction, &s, &held));
    TW_TRY(dataset_learn_inputs(scope, &s, coding));
    TW_TRY(dataset_encode(scope, coding, request, &s, train));
    if (fraction > 0)
        TW_TRY(dataset_encode(scope, coding, request, &held, test));
    close_selection(&s);
    return test_path ? load_test(scope, coding, &test_source, test_option, test_path, request, test)
                     : TW_OK;
}

tw_status tw_dataset_load(tw_scope *scope, const tw_dataset_source *source, const tw_node *where,
                          const tw_dataset_request *request, tw_dataset *data)
{
    tw_dataset none;
    return tw_dataset_load_split(scope, source, where, NULL, request, data, &none);
}

static bool is_wanted(const tw_dataset_request *request, const field *f)
{
    for (size_t k = 0; k < request->wanted_count; k++)
        if (strcmp(request->wanted[k], f->name) == 0)
            return !f->categorical;
    return false;
}

static void keep_wanted(const tw_dataset_request *request, tw_dataset_coding *coding)
{
    double *const arrays[] = {coding->fill, coding->center, coding->deviation};
    size_t kept = 0;
    for (size_t k = 0, j = 0; k < coding->field_count; j += field_width(coding, k++)) {
        if (!is_wanted(request, &coding->fields[k]))
            continue;
        for (size_t a = 0; a < TW_COUNT(arrays); a++)
            if (arrays[a])
                arrays[a][kept] = arrays[a][j];
        coding->fields[kept++] = coding->fields[k];
    }
    coding->width = coding->field_count = kept;
}

tw_status tw_dataset_load_coded(tw_scope *scope, const tw_node *stored, const char *path,
                                const tw_dataset_request *request, tw_dataset *data)
{
    tw_dataset_coding *coding = TW_NEW(scope, tw_dataset_coding, 1);
    TW_TRY(tw_allocated(scope));
    TW_TRY(dataset_read_coding(scope, stored, coding));
    if (request->wanted && coding->fields)
        keep_wanted(request, coding);

    /* Each row gets a prediction, so none is dropped. */
    const int missing = coding->fill ? MISSING_MEAN : MISSING_REFUSE;
    coding->source.every_row = true;
    selection s;
    TW_TRY(dataset_open(scope, &coding->source, NULL, path, coding, request, &s));
    TW_TRY(dataset_match_columns(coding, NULL, request, &s));
    TW_TRY(dataset_screen_rows(coding, missing, &s));
    TW_TRY(dataset_encode(scope, coding, request, &s, data));
    close_selection(&s);
    return TW_OK;
}

tw_status tw_dataset_read_array(tw_scope *scope, const char *path, const double **values,
                                size_t *count)
{
    const tw_node *format;
    data_file file;
    TW_TRY(tw_parse(scope, "npy", &format));
    TW_TRY(file_read_table(scope, format, &(tw_reading){.path = path, .layout = &(tw_layout){0}},
                           &file));
    const size_t columns = file.table.columns;
    double *numbers = tw_doubles(scope, *count = file.table.rows * columns);
    TW_TRY(tw_allocated(scope));
    for (size_t i = 0; i < file.table.rows; i++)
        for (size_t j = 0; j < columns; j++) {
            numbers[i * columns + j] = file_number(&file, i, j);
            if (!isfinite(numbers[i * columns + j]))
                return file_refuse_cell(&file, i, j, "is not a finite number",
                                        "replace it with one");
        }
    tw_scope_close(file.scope);
    *values = numbers;
    return TW_OK;
}

tw_status tw_dataset_column_names(tw_scope *scope, const tw_dataset_source *source,
                                  const char *const **names, size_t *count)
{
    const tw_node *where = tw_given(scope, "data");
    tw_dataset_source head = *source;
    head.rows = 1;
    head.labels = NULL;
    const char *path;
    selection s;
    TW_TRY(dataset_find_file(scope, &head, where, "path", &path));
    TW_TRY(dataset_open(scope, &head, where, path, NULL, &(tw_dataset_request){0}, &s));
    TW_TRY(file_name_columns(&s.inputs, source->names));
    *names = s.inputs.names.names;
    *count = s.inputs.table.columns;
    return TW_OK;
}

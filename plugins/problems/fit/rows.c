/* The columns that a fit's formulas name, on the rows that `where` keeps. */
#include "fit.h"

double *fit_columns(tw_scope *scope, const tw_dataset *table, const size_t *kept, size_t rows)
{
    const double *values = table->values;
    double *columns = tw_doubles(scope, rows * table->columns);
    for (size_t i = 0; columns && i < rows; i++)
        for (size_t j = 0; j < table->columns; j++)
            columns[j * rows + i] = values[(kept ? kept[i] : i) * table->columns + j];
    return columns;
}

static tw_status use_rows(fit *f)
{
    tw_release(f->scope, f->columns);
    f->columns = fit_columns(f->scope, &f->table, f->kept, f->rows);
    language_set_columns(&f->language, f->table.names, f->table.columns, f->columns, f->rows);
    return tw_allocated(f->scope);
}

static tw_status refuse_row(const fit *f, size_t row, const char *what, double value)
{
    const size_t i = f->kept ? f->kept[row] : row;
    const tw_node place = {.file = f->table.path, .line = f->table.lines ? f->table.lines[i] : 0};
    const char *fault = isnan(value) ? "undefined" : isinf(value) ? "infinite" : "not positive";
    return tw_refuse(f->scope, &place, "%s is %s in row %zu; `where` can leave such rows out", what,
                     fault, i + 1);
}

tw_status fit_tabulate(fit *f, term t, const char *what, bool positive, double **values)
{
    graph *g = &f->language.graph;
    *values = tape_tabulate(g, t, f->language.rows);
    if (!*values)
        return graph_check(g, f->model);
    for (size_t i = 0; i < f->rows; i++)
        if (!isfinite((*values)[i]) || (positive && (*values)[i] <= 0))
            return refuse_row(f, i, what, (*values)[i]);
    return TW_OK;
}

static tw_status select_rows(fit *f)
{
    term condition;
    double *holds;
    TW_TRY(language_condition(&f->language, f->where, &condition));
    TW_TRY(fit_tabulate(f, condition, "the condition", false, &holds));
    f->kept = TW_NEW(f->scope, size_t, f->rows);
    if (!f->kept || !holds)
        return TW_NO_MEMORY;
    f->rows = 0;
    for (size_t i = 0; i < f->table.rows; i++)
        if (holds[i] != 0)
            f->kept[f->rows++] = i;
    tw_release(f->scope, holds);
    if (!f->rows)
        return tw_refuse(f->scope, f->where, "this condition keeps none of the %zu rows",
                         f->table.rows);
    return use_rows(f);
}

static void all_column_names(void *context, const char *const **names, size_t *count)
{
    fit *f = context;
    if (tw_dataset_column_names(f->scope, &f->data, names, count) != TW_OK)
        *count = 0;
}

tw_status fit_load_rows(fit *f)
{
    language *l = &f->language;
    name_list wanted = {0};
    TW_TRY(language_unknown_names(l, &f->equation.source, 0, &wanted));
    TW_TRY(language_unknown_names(l, NULL, 0, &wanted));
    const tw_node *others[] = {f->sigma, f->where};
    for (size_t k = 0; k < TW_COUNT(others); k++) {
        source s;
        if (!others[k])
            continue;
        TW_TRY(source_read(f->scope, others[k], &s));
        TW_TRY(language_unknown_names(l, &s, 0, &wanted));
    }
    if (!wanted.count)
        return tw_refuse(f->scope, f->model, "the model names no column of the data");
    const tw_dataset_request request = {.wanted = wanted.items, .wanted_count = wanted.count};
    TW_TRY(tw_dataset_load(f->scope, &f->data, tw_given(f->scope, "data"), &request, &f->table));
    l->more_names = all_column_names;
    l->context = f;
    f->rows = f->table.rows;
    TW_TRY(use_rows(f));
    return f->where ? select_rows(f) : TW_OK;
}

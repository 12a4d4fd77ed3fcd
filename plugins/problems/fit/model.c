/* A fit's equation, and the stored model that applies it to new rows. */
#include "fit.h"
#include <talweg/kit/io.h>

tw_status equation_read(tw_scope *scope, const tw_node *node, equation *e)
{
    TW_TRY(source_read(scope, node, &e->source));
    const size_t end = e->source.count - 1;
    e->sign = source_find(&e->source, 0, end, '=');
    if (e->sign == end)
        e->sign = source_find(&e->source, 0, end, TOKEN_EQUAL);
    if (e->sign == end || e->sign == 0)
        return source_refuse(scope, &e->source, 0,
                             "a model says what it explains, as in y = a*exp(-k*t)");
    return TW_OK;
}

const char *equation_left(tw_scope *scope, const equation *e)
{
    return source_text(scope, &e->source, 0, e->sign);
}

tw_status equation_predict(language *l, const equation *e, const double *x, double *z)
{
    term right;
    tape_outputs outputs = {0};
    TW_TRY(language_span(l, &e->source, e->sign + 1, e->source.count - 1, &right));
    tape_store(&l->graph, &outputs, right, l->rows, ARRAY_OUT, 0);
    const tape *values = tape_compile(&l->graph, &outputs);
    TW_TRY(graph_check(&l->graph, e->source.node));
    tape_run(values, x, NULL, z, NULL);
    return TW_OK;
}

/* The variables are stored as a pipeline would start them. */
tw_status fit_save(void *self, const double *x, const char *name, tw_record *model)
{
    (void)name;
    const fit *f = self;
    tw_record_node(model, "model", f->model);
    if (f->define)
        tw_record_node(model, "define", f->define);
    tw_record *variables = tw_record_group(model, "variables");
    for (const tw_variable *v = f->declared; v < f->declared + f->declared_count; v++) {
        if (v->size)
            tw_record_numbers(variables, v->name, x, v->size);
        else
            tw_record_number(variables, v->name, *x);
        x += v->size ? v->size : 1;
    }
    tw_dataset_save_coding(&f->table, tw_record_group(model, "coding"));
    return TW_OK;
}

tw_status fit_predict(tw_scope *scope, const tw_node *model, const char *data, FILE *out)
{
    const tw_node *text = tw_node_get(model, "model"), *coding = tw_node_get(model, "coding");
    const tw_node *variables = tw_node_get(model, "variables");
    if (!text || !coding || !variables)
        return tw_refuse(scope, model, "a stored fit has `model`, `variables` and `coding`");
    language l;
    equation e;
    tw_problem fitted = {0};
    name_list wanted = {0};
    TW_TRY(equation_read(scope, text, &e));
    TW_TRY(variables_declare(&l, scope, variables, tw_node_get(model, "define"), &fitted));
    TW_TRY(language_unknown_names(&l, &e.source, e.sign + 1, &wanted));

    static const char *const none[1];
    const tw_dataset_request request = {.wanted = wanted.count ? wanted.items : none,
                                        .wanted_count = wanted.count};
    tw_dataset table;
    TW_TRY(tw_dataset_load_coded(scope, coding, data, &request, &table));
    const double *columns = fit_columns(scope, &table, NULL, table.rows);
    double *z = tw_doubles(scope, table.rows);
    if (!columns || !z)
        return TW_NO_MEMORY;
    language_set_columns(&l, table.names, table.columns, columns, table.rows);
    TW_TRY(equation_predict(&l, &e, fitted.start, z));

    tw_csv_write_text(out, equation_left(scope, &e));
    fputc('\n', out);
    for (size_t i = 0; i < table.rows; i++) {
        if (isfinite(z[i]))
            tw_csv_write_number(out, z[i]);
        else
            fputs("\"\"", out); /* readers skip a blank line, and the rows would slip */
        fputc('\n', out);
    }
    return TW_OK;
}

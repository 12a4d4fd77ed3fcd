/* The stored model, which applies a fit's equation to new rows. */
#include "fit.h"

tw_status fit_evaluate(tw_formulas *formulas, const tw_node *model, const tw_dataset *table,
                       const double *x, double **z)
{
    tw_term right;
    TW_TRY(tw_formulas_use_rows(formulas, table, NULL, table->rows));
    TW_TRY(tw_formula_read(formulas, model, TW_FORMULA_MODELLED, &right));
    return tw_formula_values(formulas, right, x, z);
}

/* The variables are stored as a pipeline would start them. */
tw_status fit_save(void *self, const double *x, const char *name, tw_record *model)
{
    (void)name;
    const fit *f = self;
    tw_record_node(model, "model", f->model);
    if (f->define)
        tw_record_node(model, "define", f->define);
    tw_record_by_variable(tw_record_group(model, "variables"), &f->declared, x);
    tw_dataset_save_coding(&f->table, tw_record_group(model, "coding"));
    return TW_OK;
}

tw_status fit_predict(tw_scope *scope, const tw_node *model, const char *data, FILE *out)
{
    const tw_node *text = tw_node_get(model, "model"), *coding = tw_node_get(model, "coding");
    const tw_node *variables = tw_node_get(model, "variables");
    if (!text || !coding || !variables)
        return tw_refuse(scope, model, "a stored fit has `model`, `variables` and `coding`");
    tw_formulas *formulas;
    const char *heading;
    tw_problem fitted = {0};
    tw_formula_names wanted = {0};
    TW_TRY(tw_formula_observed_text(scope, text, &heading));
    TW_TRY(tw_formulas_declare(scope, variables, tw_node_get(model, "define"), &fitted, &formulas));
    TW_TRY(tw_formula_columns(formulas, text, TW_FORMULA_MODELLED, &wanted));

    static const char *const none[1];
    const tw_dataset_request request = {.wanted = wanted.count ? wanted.items : none,
                                        .wanted_count = wanted.count};
    tw_dataset table;
    TW_TRY(tw_dataset_load_coded(scope, coding, data, &request, &table));
    double *z;
    TW_TRY(fit_evaluate(formulas, text, &table, fitted.start, &z));

    tw_csv_write_text(out, heading);
    fputc('\n', out);
    for (size_t i = 0; i < table.rows; i++) {
        if (isfinite(z[i]))
            tw_csv_write_number(out, z[i]);
        else
            fputs("\"\"", out); /* readers skip a blank line, and later rows would shift */
        fputc('\n', out);
    }
    return TW_OK;
}

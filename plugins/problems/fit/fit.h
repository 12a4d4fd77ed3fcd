/* A curve fit: minimize |r|^2 / 2, with r = (observed - modelled) / sigma on each row. */
#pragma once

#include <talweg/kit/formula.h>
#include <talweg/kit/io.h>

typedef struct fit {
    tw_formulas *formulas; /* first, for tw_formula_least_squares */
    tw_dataset_source data;
    const tw_node *variables, *define, *model, *sigma, *where;
    int loss;
    double loss_scale;

    tw_scope *scope;
    tw_problem declared; /* only its variables */
    const char *observed_text;
    tw_dataset table;
    size_t rows;                     /* that `where` keeps */
    size_t *kept;                    /* [rows] their places in the table, or NULL for all */
    double *observed;                /* [rows] the left side */
    const tw_row_function *modelled; /* the right side */
    tw_predictions predictions;
} fit;

/* fit_rows.c: reads the data, and gives the formulas the rows that `where` keeps. */
tw_status fit_load_rows(fit *f);
/* The values of a formula of columns, which must be finite, and perhaps positive, on every row. */
tw_status fit_tabulate(fit *f, tw_term t, const char *what, bool positive, double **values);

/* stored_fit.c: the right side at x, on all rows of a table. */
tw_status fit_evaluate(tw_formulas *formulas, const tw_node *model, const tw_dataset *table,
                       const double *x, double **z);
tw_status fit_save(void *self, const double *x, const char *name, tw_record *model);
tw_status fit_predict(tw_scope *scope, const tw_node *model, const char *data, FILE *out);

/* charts.c */
tw_status fit_draw(const fit *f, tw_scope *scope, const double *x, tw_record *record);

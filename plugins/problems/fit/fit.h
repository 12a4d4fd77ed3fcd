/* A curve fit: minimize |r|^2 / 2, with r = (observed - modelled) / sigma on each row. */
#ifndef FIT_H
#define FIT_H

#include <talweg/kit/dataset.h>
#include <talweg/kit/formula/objective.h>
#include <talweg/kit/formula/variables.h>

#define FIT_MAX_VARIABLES 5000

typedef enum fit_loss { LOSS_SQUARED, LOSS_HUBER, LOSS_CAUCHY } fit_loss;

/* `left = right`; the sign is the token `sign`. */
typedef struct equation {
    source source;
    size_t sign;
} equation;

typedef struct fit {
    objective objective;
    tw_dataset_source data;
    const tw_node *variables, *define, *model, *sigma, *where;
    int loss;
    double loss_scale;

    tw_scope *scope;
    language language;
    equation equation;
    const tw_variable *declared;
    size_t declared_count, n;

    tw_dataset table;
    size_t rows;      /* that `where` keeps */
    size_t *kept;     /* [rows] their places in the table, or NULL for all */
    double *columns;  /* [table.columns][rows] */
    double *observed; /* [rows] the left side */

    /* The blocks of these have the columns [r], [J r], [z] and [dz/dx z]; z is the right side. */
    tape *residual, *linearized, *modelled, *sensitivity;
    tape *bend;
    double *triangles; /* for each thread, [R Q'r] by rows, and room for a step of its update */
    tw_predictions predictions;
} fit;

/* rows.c: reads the data, and gives the language the rows that `where` keeps. */
tw_status fit_load_rows(fit *f);
/* A table's rows, all or some, as one column after another. */
double *fit_columns(tw_scope *scope, const tw_dataset *table, const size_t *kept, size_t rows);
/* The values of a formula of columns, which must be finite, and perhaps positive, on every row. */
tw_status fit_tabulate(fit *f, term t, const char *what, bool positive, double **values);

/* residuals.c: compiles the tapes, and gives the problem its least-squares functions. */
tw_status fit_compile(fit *f, term residual, term modelled, term total, tw_problem *problem);

/* householder.c: updates the n x (n + 1) triangle, stored by rows, for the TAPE_BLOCK more rows in
 * `block`, which is used up. `dots` is room for n + 1 numbers. */
void householder_update(size_t n, double *triangle, double *block, double *dots);

/* model.c */
tw_status equation_read(tw_scope *scope, const tw_node *node, equation *e);
const char *equation_left(tw_scope *scope, const equation *e);
/* The right side at x, on the columns that the language has been given. */
tw_status equation_predict(language *l, const equation *e, const double *x, double *z);
tw_status fit_save(void *self, const double *x, const char *name, tw_record *model);
tw_status fit_predict(tw_scope *scope, const tw_node *model, const char *data, FILE *out);

/* charts.c */
tw_status fit_draw(fit *f, tw_scope *scope, const double *x, tw_record *record);

#endif

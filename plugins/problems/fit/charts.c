/* The charts of a finished fit: the data with the model, and the residuals. */
#include "fit.h"

#define MOST_POINTS 400
#define CURVE_POINTS 200

/* Evenly spaced rows. */
typedef struct sample {
    size_t count;
    double across[MOST_POINTS], observed[MOST_POINTS], modelled[MOST_POINTS], residual[MOST_POINTS];
} sample;

/* The only column that the right side uses, or else table.columns. */
static tw_status find_abscissa(fit *f, language *l, size_t *column)
{
    name_list names = {0};
    TW_TRY(language_unknown_names(l, &f->equation.source, f->equation.sign + 1, &names));
    size_t used = 0;
    for (size_t j = 0; j < f->table.columns; j++)
        for (size_t k = 0; k < names.count; k++)
            if (strcmp(names.items[k], f->table.names[j]) == 0) {
                *column = j;
                used++;
            }
    if (used != 1)
        *column = f->table.columns;
    return TW_OK;
}

static tw_status take_sample(fit *f, const double *x, const double *abscissa, sample *s)
{
    s->count = f->rows < MOST_POINTS ? f->rows : MOST_POINTS;
    for (size_t k = 0; k < s->count; k++) {
        const size_t row = k ? k * (f->rows - 1) / (s->count - 1) : 0;
        TW_TRY(f->predictions.predict(f, x, false, row, 1, &s->modelled[k], NULL));
        s->across[k] = abscissa ? abscissa[row] : s->modelled[k];
        s->observed[k] = f->observed[row];
        s->residual[k] = s->observed[k] - s->modelled[k];
    }
    return TW_OK;
}

static void spread(size_t count, const double *values, double *grid)
{
    double low = INFINITY, high = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    for (size_t k = 0; k < CURVE_POINTS; k++)
        grid[k] = low + (high - low) * (double)k / (CURVE_POINTS - 1);
}

tw_status fit_draw(fit *f, tw_scope *scope, const double *x, tw_record *record)
{
    language l;
    size_t column = 0;
    sample s;
    TW_TRY(language_open(&l, scope, f->define, f->declared, f->declared_count));
    language_place(&l, f->declared);
    TW_TRY(find_abscissa(f, &l, &column));
    const double *abscissa = column < f->table.columns ? f->columns + column * f->rows : NULL;
    TW_TRY(take_sample(f, x, abscissa, &s));

    const char *across = abscissa ? f->table.names[column] : "fitted value";
    const char *label = s.count < f->rows ? "data (a sample)" : "data";
    tw_record *chart =
        tw_record_chart(record, "Data and fit", across, equation_left(scope, &f->equation));
    tw_record_series(chart, label, "points", s.across, s.observed, s.count);
    double grid[CURVE_POINTS], curve[CURVE_POINTS];
    spread(abscissa ? f->rows : s.count, abscissa ? abscissa : s.across, grid);
    if (abscissa)
        language_set_columns(&l, f->table.names + column, 1, grid, CURVE_POINTS);
    if (!abscissa)
        tw_record_series(chart, "fit", "line", grid, grid, CURVE_POINTS);
    else if (equation_predict(&l, &f->equation, x, curve) == TW_OK)
        tw_record_series(chart, "fit", "line", grid, curve, CURVE_POINTS);
    else /* the column is an index, with no values in between */
        tw_record_series(chart, "fit", "points", s.across, s.modelled, s.count);

    chart = tw_record_chart(record, "Residuals", across, "observed - fitted");
    tw_record_series(chart, label, "points", s.across, s.residual, s.count);
    return TW_OK;
}

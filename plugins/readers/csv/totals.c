/* A last row of totals has the form of data, so it is told by its label or by its numbers. */
#include "layout.h"

#include <fnmatch.h>
#include <math.h>

enum {
    FEWEST_TERMS = 5, /* in all columns together; fewer add up by chance, as 1, 1, 1, 3 do */
    SUMMED_SHARE = 3, /* one column in so many must be summed; others may hold means */
};
static const double LARGEST_TERM = 0.45; /* of the sum; a series that doubles has 0.5 */
static const double ROUNDING = 1e-3;     /* the terms may be shown with only three digits */

/* The count of nonzero numbers above the last that add up to it, or 0. Ordinary data has a large
 * term among the first few. */
static size_t count_terms(const tw_table *t, size_t column)
{
    const double *x = (const double *)t->values + column, last = x[(t->rows - 1) * t->columns];
    double sum = 0;
    size_t terms = 0;
    for (size_t i = t->rows - 1; i--;) {
        const double term = isnan(x[i * t->columns]) ? 0 : x[i * t->columns];
        if (fabs(term) > LARGEST_TERM * fabs(last))
            return 0;
        sum += term;
        terms += term != 0;
    }
    return fabs(sum - last) <= ROUNDING * fabs(last) ? terms : 0;
}

/* A label that other rows have too is a category. */
static bool has_label(const tw_table *t, size_t column)
{
    static const char labels[] = "@(total|totals|grand total|sum|mean|average)?(:*)";
    const char *text = t->texts ? t->texts[(t->rows - 1) * t->columns + column] : NULL;
    bool found = text && fnmatch(labels, text, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
    for (size_t at = column; found && at < (t->rows - 1) * t->columns; at += t->columns)
        found = !t->texts[at] || strcmp(t->texts[at], text) != 0;
    return found;
}

tw_status totals_refuse(tw_scope *scope, const char *path, const tw_table *table)
{
    size_t numbers = 0, sums = 0, terms = 0;
    bool labelled = false;
    for (size_t j = 0; table->rows > 2 && j < table->columns; j++) {
        const double last = ((const double *)table->values)[(table->rows - 1) * table->columns + j];
        labelled |= !numbers && has_label(table, j);
        if (isnan(last) || last == 0)
            continue;
        const size_t count = count_terms(table, j);
        numbers++;
        sums += count > 0;
        terms += count;
    }
    if (!numbers || (!labelled && (terms < FEWEST_TERMS || SUMMED_SHARE * sums < numbers)))
        return TW_OK;
    return tw_refuse(scope, TW_IN_FILE(path, table->lines[table->rows - 1], 1),
                     "the last row looks like the totals or means of those above. Set `rows: %zu` "
                     "to leave it out, or `rows: %zu` if it is data.",
                     table->rows - 1, table->rows);
}

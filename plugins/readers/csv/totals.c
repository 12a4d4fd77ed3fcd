/* Rows of totals or means have the form of data. A row at either end of the table is taken for one
 * if data would be unlikely to have its label and its numbers by chance. */
#include "layout.h"

#include <fnmatch.h>
#include <talweg/vector.h>

/* All are empirical. */
enum {
    LAST_ROWS = 8,    /* that are examined */
    FEWEST_TERMS = 3, /* 1, 2, 3 is data */
    EVEN_TERMS = 4,   /* at an end, one sum suffices if it has more terms of like size */
    FEW_COLUMNS = 4,  /* and the table is no wider than this */
    MISMATCH = 3,     /* multiplies the chance, for each column that does not match */
    ABOVE_DATA = 30,  /* likewise, if the row below looks like data */
};
static const double UNLIKELY = 3e-4, CLEAR_LABEL = 1e-4, POSSIBLE_LABEL = 1e-2;
static const double ROUNDING = 2e-3; /* the terms may be shown with only three digits */

typedef struct {
    double *count, *sum, *squares; /* [columns] */
} column_sums;

TW_VECTORIZED static void add_rows(const tw_table *t, size_t first, size_t end, double times,
                                   column_sums sums)
{
    for (size_t i = first; i < end; i++) {
        const double *x = (const double *)t->values + i * t->columns;
#pragma omp simd
        for (size_t j = 0; j < t->columns; j++) {
            const double value = x[j] == x[j] ? x[j] : 0;
            sums.count[j] += x[j] == x[j] ? times : 0;
            sums.sum[j] += times * value;
            sums.squares[j] += times * value * value;
        }
    }
}

/* A label comes before the numbers. One that other rows have too is a category. */
static double label_chance(const tw_table *t, size_t row)
{
    static const char clear[] = "?(grand )@(total?(s)|sum|mean|average|avg?(.))?(:*)";
    static const char possible[] = "?(* |sub)@(total?(s)|sum|mean|average|avg|median|min?(imum)|"
                                   "max?(imum)|s[de]|st?(d)?(d)ev|std|count)?([ .:(]*)";
    const int flags = FNM_CASEFOLD | FNM_EXTMATCH;
    const double *x = (const double *)t->values + row * t->columns;
    for (size_t j = 0; t->texts && j < t->columns && (isnan(x[j]) || x[j] == 0); j++) {
        const char *text = t->texts[row * t->columns + j];
        bool found = text && fnmatch(possible, text, flags) == 0;
        for (size_t i = 0, at = j; found && i < t->rows; i++, at += t->columns)
            found = i == row || !t->texts[at] || strcmp(t->texts[at], text) != 0;
        if (found)
            return fnmatch(clear, text, flags) == 0 ? CLEAR_LABEL : POSSIBLE_LABEL;
    }
    return 1;
}

/* The chance that the row's cells round to the sums or means of `others`, by a normal model of each
 * column. Means count only if all columns match, as the centre point of a design has some. */
static double number_chance(const tw_table *t, size_t row, column_sums others, bool labelled)
{
    const double *x = (const double *)t->values + row * t->columns;
    const double *next = row ? x - t->columns : x + t->columns;
    const bool at_end = (!row || row + 1 == t->rows) && t->columns <= FEW_COLUMNS;
    double of_sums = 1, of_all = 1;
    size_t numbers = 0, sums = labelled, all = labelled;
    for (size_t j = 0; j < t->columns; j++) {
        const double count = others.count[j], sum = others.sum[j], squares = others.squares[j];
        numbers += !isnan(x[j]);
        if (isnan(x[j]) || x[j] == 0 || count < FEWEST_TERMS - labelled)
            continue;
        double unit = 1; /* of the last digit */
        while (unit > ROUNDING * fabs(x[j]) && fabs(remainder(x[j], unit)) > 1e-6 * fabs(x[j]))
            unit /= 10;
        unit = fmax(unit, ROUNDING * fabs(x[j]));
        const double mean = sum / count;
        const double spread = unit + sqrt(fmax(squares / count - mean * mean, 0));
        const double chance = unit / spread * exp(-pow((x[j] - mean) / spread, 2) / 2);
        const bool doubles = fabs(x[j] - 2 * next[j]) < unit / 2; /* 1, 1, 2, 4, 8 is data */
        const bool is_sum = fabs(x[j] - sum) <= unit / 2 && (labelled || !doubles);
        const bool is_mean = fabs(x[j] - mean) <= unit / 2;
        of_sums *= is_sum ? chance : MISMATCH;
        of_all *= is_sum || is_mean ? chance : labelled ? MISMATCH : (double)INFINITY;
        sums += is_sum ? 1 + (at_end && sum * sum > EVEN_TERMS * squares) : 0;
        all += is_sum || is_mean;
    }
    return numbers ? fmin(1, fmin(sums > 1 ? of_sums : 1, all > 1 ? of_all : 1)) : (double)INFINITY;
}

tw_status totals_refuse(tw_scope *scope, const char *path, const tw_table *t)
{
    if (t->rows < 3)
        return TW_OK;
    double *block = tw_doubles(scope, 3 * t->columns);
    TW_TRY(tw_allocated(scope));
    const column_sums sums = {block, block + t->columns, block + 2 * t->columns};
    add_rows(t, 1, t->rows, 1, sums);
    double label = label_chance(t, 0), labels = 1; /* the second: of consecutive rows */
    const bool first = label * number_chance(t, 0, sums, label < 1) < UNLIKELY;
    add_rows(t, 0, 1, 1, sums);

    size_t kept = t->rows;
    for (size_t i = t->rows - 1; i > 1 && i + LAST_ROWS >= t->rows; i--) {
        add_rows(t, i, i + 1, -1, sums);
        label = label_chance(t, i);
        labels = label < 1 ? labels * label : fmax(labels, 1);
        kept = labels * number_chance(t, i, sums, label < 1) < UNLIKELY ? i : kept;
        labels = label < 1 ? labels : ABOVE_DATA;
    }
    tw_release(scope, block);
    if (!first && kept == t->rows)
        return TW_OK;
    return tw_refuse(scope, TW_IN_FILE(path, t->lines[first ? 0 : kept], 1),
                     "this row looks like a summary of the others, such as their totals or means. "
                     "%s, or set `rows: %zu` if all rows are data.",
                     first ? "Put `# ` before it"
                           : tw_format(scope, "Set `rows: %zu` to end the table above it", kept),
                     t->rows);
}

/* The Hessian or its inverse, as a file; or several estimators of it, side by side. */
#include <talweg/kit/dense.h>
#include <talweg/plugin.h>

/* A single matrix is printed up to the first size, and decomposed up to the second. */
enum { PRINTED = 6, DECOMPOSED = 200, DRAWN = 200 };

typedef struct {
    const tw_node *estimator;
    const char *save;
    bool inverse;

    double *b;     /* [n x n] the current estimate */
    double *exact; /* [n x n] in a comparison, unless it is singular and so has no inverse */
    double *copy;  /* [n x n] to decompose */
    double *values, *scale; /* [n] */
    tw_record *chart;
} hessian;

typedef struct {
    const char *label;
    double counts[TW_COUNTER_COUNT], seconds, bytes;
} cost;

static const tw_option options[] = {
    TW_OPTION(hessian, estimator, TW_PLUGINS, exact, "hessian",
              "One estimator, or a list to set side by side against the exact matrix."),
    TW_OPTION(hessian, save, TW_TEXT, hessian.npy, NULL,
              "The file for the matrix, in the run's folder. A list's files are numbered from 1, "
              "as in hessian-1.npy."),
    TW_OPTION(hessian, inverse, TW_BOOL, false, NULL, "Give the inverse in place of the matrix."),
    {0},
};

static unsigned use(const hessian *s)
{
    return s->inverse ? TW_USE_INVERSE : TW_USE_MATRIX;
}

/* In a list, one that fits is enough: the others get a line that says why not. */
static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const hessian *s = state;
    const size_t count = s->estimator->count;
    tw_status status = TW_UNFIT;
    (void)uses;
    TW_TRY(tw_room(scope, 8.0 * (count > 1 ? 3 : 1 + s->inverse) * problem->n * problem->n,
                   count > 1 ? "comparing Hessians" : "the Hessian",
                   "the analysis `spectrum` needs no matrix"));
    for (size_t k = 0; k < count && status == TW_UNFIT; k++)
        status = tw_fits(scope, TW_KIND_HESSIAN, s->estimator->items[k], problem, use(s));
    return status;
}

static tw_status find_signs(hessian *s, tw_run *run, const double *b, tw_eigen_signs *signs)
{
    tw_copy(run->n * run->n, b, s->copy);
    return tw_eigen_scaled(run->scope, run->n, s->copy, false, run->problem->epsilon, s->scale,
                           s->values, signs);
}

static tw_status estimate(hessian *s, tw_run *run, const tw_point *at, const tw_node *spec,
                          double *b, cost *spent)
{
    tw_estimator *estimator;
    *spent = (cost){.seconds = -tw_clock(run->scope)};
    tw_axpy(TW_COUNTER_COUNT, -1, run->counts, spent->counts);
    TW_TRY(tw_estimator_open(run, spec, use(s), &estimator));
    tw_status status = tw_estimator_update(estimator, at);
    if (status == TW_OK)
        status =
            s->inverse ? tw_estimator_inverse(estimator, b) : tw_estimator_matrix(estimator, b);
    spent->seconds += tw_clock(run->scope);
    tw_axpy(TW_COUNTER_COUNT, 1, run->counts, spent->counts);
    spent->bytes = tw_scope_bytes(estimator->scope);
    spent->label = tw_format(run->scope, "%s", estimator->label);
    /* Rounding lets a singular matrix be inverted, into one that is singular itself. */
    tw_eigen_signs signs = {0};
    if (status == TW_OK && s->inverse && !estimator->plugin->inverse)
        status = find_signs(s, run, b, &signs);
    tw_scope_close(estimator->scope);
    return !spent->label ? TW_NO_MEMORY : signs.zero ? TW_UNDEFINED : status;
}

static const char *why_undefined(const hessian *s)
{
    return s->inverse ? "the matrix is singular or not finite here, so it has no inverse; "
                        "`sequential-inverse` always has one"
                      : "the matrix is not finite here";
}

static void record_cost(const cost *spent, tw_record *record)
{
#define COUNTER_NAME(code, name) name,
    static const char *const names[] = {TW_COUNTERS(COUNTER_NAME)};
    tw_record_text(record, "estimator", "%s", spent->label);
    for (size_t c = 0; c < TW_COUNTER_COUNT; c++)
        tw_record_number(tw_record_group(record, "evaluations"), names[c], spent->counts[c]);
    tw_record_number(record, "bytes", spent->bytes);
}

/* Leaves the eigenvalues in s->values. */
static tw_status record_definiteness(hessian *s, tw_run *run, tw_record *record, const char **word)
{
    const size_t n = run->n;
    tw_eigen_signs signs;
    TW_TRY(find_signs(s, run, s->b, &signs));
    if (signs.negative == 0)
        *word = signs.zero ? "positive semidefinite" : "positive definite";
    else if (signs.negative + signs.zero == n)
        *word = signs.zero ? "negative semidefinite" : "negative definite";
    else
        *word = "indefinite";
    tw_copy(n * n, s->b, s->copy);
    TW_TRY(tw_eigen_decompose(run->scope, n, s->copy, false, s->values));
    tw_record_text(record, "definiteness", "%s", *word);
    tw_record_number(record, "smallest_eigenvalue", s->values[0]);
    tw_record_number(record, "largest_eigenvalue", s->values[n - 1]);
    return TW_OK;
}

static void draw_eigenvalues(hessian *s, size_t n, const char *label, tw_record *record)
{
    const size_t count = tw_smaller(n, DRAWN);
    double ranks[DRAWN], values[DRAWN];
    for (size_t k = 0; k < count; k++) {
        const size_t rank = count > 1 ? k * (n - 1) / (count - 1) : 0;
        ranks[k] = rank + 1.0;
        values[k] = s->values[n - 1 - rank];
    }
    if (!s->chart)
        s->chart = tw_record_chart(record,
                                   s->inverse ? "Eigenvalues of the inverse Hessian"
                                              : "Eigenvalues of the Hessian",
                                   "rank", "eigenvalue");
    tw_record_series(s->chart, label, n > PRINTED ? "line" : "points", ranks, values, count);
}

static tw_status show_one(hessian *s, tw_run *run, const tw_point *at, tw_record *record)
{
    const size_t n = run->n;
    cost spent;
    const tw_status status = estimate(s, run, at, s->estimator->items[0], s->b, &spent);
    if (status != TW_OK)
        return status == TW_UNDEFINED ? tw_fail(run->scope, "%s", why_undefined(s)) : status;
    double trace = 0;
    for (size_t i = 0; i < n; i++)
        trace += s->b[i + i * n];
    record_cost(&spent, record);
    tw_record_number(record, "trace", trace);
    tw_record_say(record, "%s by %s: %zu x %zu, trace %.6g",
                  s->inverse ? "inverse Hessian" : "Hessian", spent.label, n, n, trace);
    for (size_t i = 0; n <= PRINTED && i < n; i++) {
        const char *row = "";
        for (size_t j = 0; row && j < n; j++)
            row = tw_format(run->scope, "%s%s%.6g", row, j ? "\t" : "", s->b[i + j * n]);
        if (row)
            tw_record_say(record, "%s", row);
    }
    if (n <= DECOMPOSED) {
        const char *word;
        TW_TRY(record_definiteness(s, run, record, &word));
        tw_record_say(record, "%s, with eigenvalues from %.6g to %.6g", word, s->values[0],
                      s->values[n - 1]);
        draw_eigenvalues(s, n, spent.label, record);
    }
    return tw_record_array(record, "matrix", s->save, s->b, n, n);
}

/* In the Frobenius norm. */
static double relative_error(hessian *s, size_t n)
{
    if (!s->exact)
        return NAN;
    tw_along(n * n, s->b, -1, s->exact, s->copy);
    const double error = tw_norm(n * n, s->copy);
    return error == 0 ? 0 : error / tw_norm(n * n, s->exact);
}

static tw_status add_row(hessian *s, tw_run *run, const cost *spent, size_t k, tw_record *row,
                         tw_record *record)
{
    const size_t n = run->n, length = strlen(s->save);
    const size_t stem = length > 4 && !strcmp(s->save + length - 4, ".npy") ? length - 4 : length;
    const double error = relative_error(s, n), *counts = spent->counts;
    const char *file = tw_format(run->scope, "%.*s-%zu.npy", (int)stem, s->save, k + 1);
    const char *shown = isnan(error) ? "-" : tw_format(run->scope, "%.2g", error), *word;
    TW_TRY(tw_allocated(run->scope));
    record_cost(spent, row);
    tw_record_number(row, "seconds", spent->seconds);
    tw_record_number(row, "error", error);
    TW_TRY(record_definiteness(s, run, row, &word));
    tw_record_say(record, "%s\t%s\t%s\t%.0f\t%.0f\t%.0f\t%.0f\t%.2g\t%.0f", spent->label, shown,
                  word, counts[TW_VALUES], counts[TW_GRADIENTS], counts[TW_HESSIANS],
                  counts[TW_PRODUCTS], spent->seconds, ceil(spent->bytes / 1e3));
    draw_eigenvalues(s, n, spent->label, record);
    return tw_record_array(row, "matrix", file, s->b, n, n);
}

static const char *label_of(const tw_node *spec)
{
    const tw_node *label = tw_node_get(spec, "label"), *name = tw_node_get(spec, "use");
    return (label ? label : name ? name : spec)->text;
}

static tw_status compare(hessian *s, tw_run *run, const tw_point *at, tw_record *record)
{
    const size_t count = s->estimator->count;
    const char **reasons = TW_NEW(run->scope, const char *, count);
    const tw_node *exact;
    cost spent;
    s->exact = tw_doubles(run->scope, run->n * run->n);
    TW_TRY(tw_allocated(run->scope));
    TW_TRY(tw_parse(run->scope, "exact", &exact));
    tw_status status = estimate(s, run, at, exact, s->exact, &spent);
    if (status == TW_UNDEFINED) {
        tw_record_say(record, "There is no exact matrix to compare with: %s.", why_undefined(s));
        s->exact = NULL;
    } else if (status != TW_OK) {
        return status;
    }
    tw_record_say(record, "estimator\terror\tdefiniteness\tvalues\tgradients\thessians\tproducts\t"
                          "seconds\tkB");
    for (size_t k = 0; k < count; k++) {
        tw_record *row = tw_record_add_group(record, "estimators");
        status = estimate(s, run, at, s->estimator->items[k], s->b, &spent);
        if (status == TW_UNFIT || status == TW_UNDEFINED) {
            reasons[k] = tw_format(run->scope, "%s",
                                   status == TW_UNFIT ? tw_error(run->scope) : why_undefined(s));
            TW_TRY(tw_allocated(run->scope));
            tw_record_text(row, "estimator", "%s", label_of(s->estimator->items[k]));
            tw_record_text(row, "skipped", "%s", reasons[k]);
        } else {
            TW_TRY(status);
            TW_TRY(add_row(s, run, &spent, k, row, record));
        }
    }
    for (size_t k = 0; k < count; k++)
        if (reasons[k])
            tw_record_say(record, "%s is left out: %s", label_of(s->estimator->items[k]),
                          reasons[k]);
    return TW_OK;
}

static tw_status analyse(void *state, tw_run *run, const tw_point *at, tw_record *record)
{
    hessian *s = state;
    const size_t n = run->n;
    const bool several = s->estimator->count > 1;
    s->b = tw_doubles(run->scope, n * n);
    if (several || s->inverse || n <= DECOMPOSED) {
        s->copy = tw_doubles(run->scope, n * n);
        s->values = tw_vector(run);
        s->scale = tw_vector(run);
    }
    TW_TRY(tw_allocated(run->scope));
    tw_record_number(record, "size", n);
    tw_record_flag(record, "inverse", s->inverse);
    if (run->problem->maximize)
        tw_record_say(record, "This is the Hessian of the negated objective, which is minimized.");
    return several ? compare(s, run, at, record) : show_one(s, run, at, record);
}

TW_ANALYSIS(hessian,
            .doc = "Saves the Hessian or its inverse. Given several estimators, compares their "
                   "error, definiteness, evaluations, time and memory.",
            .options = options, .fits = fits, .analyse = analyse);

/* The ends of the Hessian's spectrum, its trace and its density. */
#include "lanczos.h"

/* Up to this size, the whole matrix replaces a search that has cost as much as it would. */
enum { MATRIX_LIMIT = 4000 };

/* Products are so many times more accurate than `tolerance`; empirical. */
#define PRODUCT_MARGIN 30

typedef struct {
    const tw_node *estimator;
    size_t top, bottom;
    double tolerance;
    size_t products;
    bool trace, density;
    size_t probes, steps;

    linear_operator matrix;
    extremes ends[2]; /* of B, and of -B */
    double *all;      /* [n] ascending, or NULL unless the whole matrix was decomposed */
} spectrum;

static const tw_option options[] = {
    TW_OPTION(spectrum, estimator, TW_PLUGIN, exact, "hessian", "The matrix to study."),
    TW_OPTION(spectrum, top, TW_SIZE, 10, NULL, "How many of the largest eigenvalues to find."),
    TW_OPTION(spectrum, bottom, TW_SIZE, 0, NULL,
              "How many of the smallest to find. With 1 or more comes the condition number."),
    TW_OPTION(spectrum, tolerance, TW_DOUBLE, 1e-3, "(0, 1)",
              "The relative error allowed in each eigenvalue."),
    TW_OPTION(spectrum, products, TW_SIZE, 10000, "[1, inf)",
              "The most Hessian-vector products to spend on each end of the spectrum."),
    TW_OPTION(spectrum, trace, TW_BOOL, false, NULL, "Estimate the trace."),
    TW_OPTION(spectrum, density, TW_BOOL, false, NULL, "Estimate the spectral density."),
    TW_OPTION(spectrum, probes, TW_SIZE, 32, "[2, inf)",
              "Random vectors behind the trace and the density."),
    TW_OPTION(spectrum, steps, TW_SIZE, 50, "[2, 1000]",
              "Products for each probe of the density; more resolve finer detail."),
    {0},
};

static size_t vectors_kept(const spectrum *s, size_t n)
{
    return extremes_capacity(tw_smaller(tw_larger(s->top, s->bottom), n));
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const spectrum *s = state;
    const double n = problem->n, kept = vectors_kept(s, problem->n);
    (void)uses;
    TW_TRY(tw_fits(scope, TW_KIND_HESSIAN, s->estimator, problem,
                   kept >= n ? TW_USE_MATRIX : TW_USE_PRODUCT));
    return tw_room(scope, 8 * (kept >= n ? n * n : kept * (n + 6 * kept)), "the Lanczos basis",
                   "ask for fewer eigenvalues");
}

static tw_status decompose(spectrum *s, tw_run *run)
{
    const size_t n = run->n;
    double *b = tw_doubles(run->scope, n * n);
    s->all = tw_vector(run);
    TW_TRY(tw_allocated(run->scope));
    TW_TRY(tw_estimator_matrix(s->matrix.estimator, b));
    TW_TRY(tw_eigen_decompose(run->scope, n, b, false, s->all));
    for (size_t end = 0; end < 2; end++) {
        extremes *e = &s->ends[end];
        for (size_t i = 0; i < e->wanted; i++)
            e->values[i] = end ? -s->all[i] : s->all[n - 1 - i];
        tw_fill(e->wanted, 8 * run->problem->epsilon * tw_largest(n, s->all), e->errors);
        e->settled = true;
    }
    return TW_OK;
}

static bool meets_tolerance(const extremes *e)
{
    for (size_t i = 0; i < e->wanted; i++)
        if (e->errors[i] > e->tolerance * fabs(e->values[i]))
            return false;
    return true;
}

/* A product's error goes with the norm, which a wanted value may turn out to lie far below. */
static tw_status find_end(linear_operator *matrix, extremes *e)
{
    TW_TRY(extremes_find(matrix, e));
    if (matrix->at.tolerance == 0 || meets_tolerance(e))
        return TW_OK;
    matrix->at.tolerance = 0;
    return extremes_find(matrix, e);
}

static tw_status find_ends(spectrum *s, tw_run *run, const tw_point *at)
{
    const size_t n = run->n, wanted[] = {s->top, s->bottom};
    const bool small = vectors_kept(s, n) >= n;
    const bool whole = small || (n <= MATRIX_LIMIT && !tw_given(run->scope, "products"));
    const unsigned uses = (small ? 0 : TW_USE_PRODUCT) | (whole ? TW_USE_MATRIX : 0);
    for (size_t end = 0; end < 2; end++) {
        const size_t count = tw_smaller(wanted[end], n);
        s->ends[end] = (extremes){.wanted = count,
                                  .tolerance = s->tolerance,
                                  .limit = whole ? n : s->products,
                                  .values = tw_doubles(run->scope, count),
                                  .errors = tw_doubles(run->scope, count),
                                  .settled = count == 0};
    }
    TW_TRY(tw_allocated(run->scope));
    s->matrix = (linear_operator){.run = run, .at = *at};
    TW_TRY(tw_estimator_open(run, s->estimator, uses, &s->matrix.estimator));
    s->matrix.at.tolerance = s->bottom ? 0 : s->tolerance / PRODUCT_MARGIN;
    TW_TRY(tw_estimator_update(s->matrix.estimator, &s->matrix.at));
    if (small)
        return decompose(s, run);
    for (size_t end = 0; end < 2; end++) {
        s->matrix.sign = end ? -1 : 1;
        if (!s->ends[end].settled)
            TW_TRY(find_end(&s->matrix, &s->ends[end]));
        if (!s->ends[end].settled && whole)
            return decompose(s, run);
    }
    s->matrix.sign = 1;
    return TW_OK;
}

static tw_status report_end(const extremes *e, tw_run *run, const char *word, const char *key,
                            const char *errors_key, const char *file, tw_record *record)
{
    enum { SHOWN = 10, DRAWN = 300 };
    const size_t drawn = tw_smaller(e->wanted, DRAWN);
    const char *list = "";
    tw_record_numbers(record, key, e->values, e->wanted);
    tw_record_numbers(record, errors_key, e->errors, e->wanted);
    for (size_t i = 0; list && i < e->wanted && i < SHOWN; i++)
        list = tw_format(run->scope, "%s%s%.6g", list, i ? ", " : "", e->values[i]);
    const char *title = tw_format(run->scope, "The %s eigenvalues", word);
    TW_TRY(tw_allocated(run->scope));
    tw_record_say(record, "%s: %s%s", word, list, e->wanted > SHOWN ? ", ..." : "");
    if (!e->settled)
        tw_record_say(record,
                      "The %s eigenvalues have not settled, and the true ones may lie "
                      "further out; raise `products` or `tolerance`.",
                      word);
    else if (!meets_tolerance(e))
        tw_record_say(record,
                      "Rounding leaves these uncertain by %.2g, more than `tolerance` of some.",
                      e->errors[e->wanted - 1]);
    double ranks[DRAWN];
    for (size_t i = 0; i < drawn; i++)
        ranks[i] = i + 1.0;
    if (drawn > 1)
        tw_record_series(tw_record_chart(record, title, "rank", "eigenvalue"), word, "points",
                         ranks, e->values, drawn);
    return tw_record_array(tw_record_group(record, "files"), key, file, e->values, e->wanted, 0);
}

static void report_condition(const extremes *top, const extremes *bottom, tw_record *record)
{
    const double least = bottom->values[0], error = bottom->errors[0];
    const bool definite = top->settled && least > error;
    tw_record_number(record, "condition", definite ? top->values[0] / least : NAN);
    if (definite)
        tw_record_say(record, "condition number: %.4g", top->values[0] / least);
    else if (top->settled && bottom->settled)
        tw_record_say(record, "no condition number: the matrix is %s",
                      least < -error ? "not positive definite" : "singular to rounding");
}

static tw_status report_samples(spectrum *s, tw_run *run, tw_record *record)
{
    samples drawn = {.count = s->probes, .size = s->density ? s->steps : 1};
    if (s->all) {
        drawn = (samples){1, run->n, s->all, tw_vector(run), tw_doubles(run->scope, 1)};
        TW_TRY(tw_allocated(run->scope));
        tw_fill(run->n, 1.0 / run->n, drawn.weights);
    } else {
        TW_TRY(samples_draw(&s->matrix, &drawn));
    }
    if (s->trace)
        samples_report_trace(&drawn, run->n, record);
    return s->density ? samples_report_density(&drawn, record) : TW_OK;
}

static tw_status analyse(void *state, tw_run *run, const tw_point *at, tw_record *record)
{
    spectrum *s = state;
    extremes *top = &s->ends[0], *bottom = &s->ends[1];
    if (s->bottom && !s->top) /* for the condition number */
        s->top = 1;
    TW_TRY(find_ends(s, run, at));
    tw_scale(bottom->wanted, -1, bottom->values, bottom->values);
    if (run->problem->maximize)
        tw_record_say(record, "This is the Hessian of the negated objective, which is minimized.");
    if (top->wanted)
        TW_TRY(report_end(top, run, "largest", "eigenvalues", "errors", "eigenvalues.npy", record));
    if (bottom->wanted) {
        TW_TRY(report_end(bottom, run, "smallest", "smallest", "smallest_errors", "smallest.npy",
                          record));
        report_condition(top, bottom, record);
    }
    if (s->trace || s->density)
        TW_TRY(report_samples(s, run, record));
    tw_record_flag(record, "settled", top->settled && bottom->settled);
    tw_record_number(record, "products", s->matrix.products);
    if (s->all)
        tw_record_say(record, "from the whole matrix, %zu x %zu", run->n, run->n);
    else
        tw_record_say(record, "from %zu Hessian-vector products", s->matrix.products);
    return TW_OK;
}

TW_ANALYSIS(spectrum,
            .doc = "The Hessian's largest and smallest eigenvalues by Lanczos, with error bounds, "
                   "and its trace and density, from products alone.",
            .options = options, .fits = fits, .analyse = analyse);

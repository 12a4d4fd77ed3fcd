/* The Hessian's diagonal alone: Bishop 5.4.1. */
#include <talweg/kit/outer.h>

enum { AUTO, EXACT, OUTER_PRODUCT };

/* Up to here the exact diagonal is read from the problem's whole matrix. */
enum { MATRIX_LIMIT = 2000 };

typedef struct {
    int of;

    double *d; /* [n] */
    tw_outer *source;
    tw_pattern pattern; /* of a sparse Hessian, if `entries` is not NULL */
    double *entries, *matrix;
    double *unit, *column; /* [n] for products, where there is neither */
} diagonal;

static const tw_option options[] = {
    TW_OPTION(diagonal, of, TW_CHOICE, auto, "auto|exact|outer-product",
              "The matrix whose diagonal is taken. `auto` is `exact`, but `outer-product` for a "
              "network of over 2000 weights, where each exact entry would cost a product."),
    {0},
};

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const diagonal *s = state;
    (void)uses;
    return s->of == OUTER_PRODUCT ? tw_outer_fits(scope, problem, 0) : TW_OK;
}

static tw_status init(void *state, tw_scope *scope, tw_run *run, unsigned uses)
{
    diagonal *s = state;
    const tw_problem *problem = run->problem;
    const size_t n = run->n;
    (void)uses;
    s->d = tw_doubles(scope, n);
    if (s->of == AUTO && n > MATRIX_LIMIT && tw_extension(problem, TW_CURVATURE)) {
        tw_note(scope,
                "`diagonal` took the outer product's diagonal, as the exact one costs %zu "
                "products; `of: exact` asks for that.",
                n);
        s->of = OUTER_PRODUCT;
    }
    if (s->of == OUTER_PRODUCT)
        return (s->source = tw_outer_open(scope, run, 0)) ? TW_OK : TW_NO_MEMORY;
    if (problem->hessian_pattern && problem->hessian_pattern(problem->self, &s->pattern) == TW_OK) {
        s->entries = tw_doubles(scope, s->pattern.count);
    } else if (problem->hessian && n <= MATRIX_LIMIT) {
        s->matrix = tw_doubles(scope, n * n);
    } else {
        s->unit = tw_doubles(scope, n);
        s->column = tw_doubles(scope, n);
    }
    return tw_allocated(scope);
}

static tw_status update(void *state, tw_run *run, const tw_point *at)
{
    diagonal *s = state;
    if (s->source) {
        TW_TRY(tw_outer_update(s->source, at));
        TW_TRY(tw_outer_diagonal(s->source, s->d));
    } else if (s->entries) {
        TW_TRY(tw_hessian_entries(run, at, s->entries));
        tw_fill(run->n, 0, s->d);
        for (size_t k = 0; k < s->pattern.count; k++)
            if (s->pattern.rows[k] == s->pattern.columns[k])
                s->d[s->pattern.rows[k]] += s->entries[k];
    } else if (s->matrix) {
        TW_TRY(tw_hessian(run, at, s->matrix));
        for (size_t i = 0; i < run->n; i++)
            s->d[i] = s->matrix[i + i * run->n];
    } else {
        for (size_t i = 0; i < run->n; i++) {
            s->unit[i] = 1;
            const tw_status status = tw_product(run, at, s->unit, s->column);
            s->unit[i] = 0;
            TW_TRY(status);
            s->d[i] = s->column[i];
        }
    }
    return TW_OK;
}

static tw_status product(void *state, tw_run *run, const tw_point *at, const double *v, double *bv)
{
    const diagonal *s = state;
    (void)at;
    for (size_t i = 0; i < run->n; i++)
        bv[i] = s->d[i] * v[i];
    return TW_OK;
}

static tw_status matrix(void *state, tw_run *run, const tw_point *at, double *b)
{
    const diagonal *s = state;
    (void)at;
    tw_fill(run->n * run->n, 0, b);
    for (size_t i = 0; i < run->n; i++)
        b[i + i * run->n] = s->d[i];
    return TW_OK;
}

static tw_status entries(void *state, tw_run *run, const tw_point *at, double *d)
{
    const diagonal *s = state;
    (void)at;
    tw_copy(run->n, s->d, d);
    return TW_OK;
}

static tw_status solve(void *state, tw_run *run, const tw_point *at, const double *v, double *out)
{
    const diagonal *s = state;
    (void)at;
    for (size_t i = 0; i < run->n; i++)
        out[i] = v[i] / s->d[i];
    return tw_finite(run->n, out) ? TW_OK : TW_UNDEFINED;
}

TW_HESSIAN(diagonal, .doc = "The Hessian's diagonal, with zeros elsewhere.", .options = options,
           .fits = fits, .init = init, .update = update, .product = product, .matrix = matrix,
           .diagonal = entries, .solve = solve);

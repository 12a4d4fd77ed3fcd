/* P = (outer product + alpha I)^-1, in one pass over the data: Bishop 5.4.3. */
#include <talweg/kit/dense.h>
#include <talweg/kit/outer.h>

enum { TRIANGULAR, RANK_ONE };

typedef struct {
    double alpha;
    int form;

    size_t n;
    tw_outer *source;
    double *r;    /* [n x n] R'R = P^-1; gives B in both forms, and P in the triangular one */
    double *p;    /* [n x n] P of the rank-one form, or NULL */
    double *work; /* [n] */
} sequential_inverse;

static const tw_option options[] = {
    TW_OPTION(sequential_inverse, alpha, TW_DOUBLE, 1e-8, "(0, inf)",
              "Added to the matrix's diagonal: the pass starts from P = I / alpha."),
    TW_OPTION(sequential_inverse, form, TW_CHOICE, triangular, "triangular|rank-one",
              "How P is carried: as a triangular factor of its inverse, or by the textbook's "
              "rank-one update, which loses digits as alpha shrinks."),
    {0},
};

static bool needs_p(const sequential_inverse *s, unsigned uses)
{
    return s->form == RANK_ONE && uses & (TW_USE_SOLVE | TW_USE_INVERSE);
}

static bool needs_triangle(const sequential_inverse *s, unsigned uses)
{
    return s->form == TRIANGULAR || uses & (TW_USE_PRODUCT | TW_USE_MATRIX | TW_USE_DIAGONAL);
}

static unsigned source_needs(const sequential_inverse *s, unsigned uses)
{
    return TW_OUTER_PASSES | (needs_p(s, uses) ? TW_OUTER_EACH_ROW : 0);
}

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    const double matrices = needs_p(state, uses) + needs_triangle(state, uses);
    TW_TRY(tw_outer_fits(scope, problem, source_needs(state, uses)));
    return tw_room(scope, 8 * matrices * problem->n * problem->n, "the sequential inverse",
                   "use `kronecker` or `diagonal` for solves, or `outer-product` for products");
}

static tw_status init(void *state, tw_scope *scope, tw_run *run, unsigned uses)
{
    sequential_inverse *s = state;
    s->n = run->n;
    s->source = tw_outer_open(scope, run, source_needs(s, uses));
    if (needs_triangle(s, uses))
        s->r = tw_doubles(scope, s->n * s->n);
    if (needs_p(s, uses))
        s->p = tw_doubles(scope, s->n * s->n);
    s->work = tw_doubles(scope, s->n);
    return s->source ? tw_allocated(scope) : TW_NO_MEMORY;
}

/* (5.89): P <- P - P b b' P / (1 + b' P b) */
static void update_rank_one(void *self, const double *b, size_t count)
{
    sequential_inverse *s = self;
    const size_t n = s->n;
    double *pb = s->work;
    for (size_t k = 0; k < count; k++, b += n) {
        tw_gemv('N', n, n, 1, s->p, n, b, 0, pb);
        const double divisor = 1 + tw_dot(n, b, pb);
        for (size_t j = 0; j < n; j++)
            for (size_t i = 0; i < n; i++)
                s->p[i + j * n] -= pb[i] * pb[j] / divisor;
    }
}

static tw_status update(void *state, tw_run *run, const tw_point *at)
{
    sequential_inverse *s = state;
    (void)run;
    TW_TRY(tw_outer_update(s->source, at));
    if (s->r)
        TW_TRY(tw_outer_factor(s->source, s->alpha, NULL, s->n, s->r));
    if (!s->p)
        return TW_OK;
    tw_fill(s->n * s->n, 0, s->p);
    for (size_t i = 0; i < s->n; i++)
        s->p[i + i * s->n] = 1 / (s->alpha + tw_outer_penalty(s->source)[i]);
    return tw_outer_pass(s->source, update_rank_one, s);
}

static tw_status product(void *state, tw_run *run, const tw_point *at, const double *v, double *bv)
{
    const sequential_inverse *s = state;
    (void)run, (void)at;
    tw_gemv('N', s->n, s->n, 1, s->r, s->n, v, 0, s->work);
    tw_gemv('T', s->n, s->n, 1, s->r, s->n, s->work, 0, bv);
    return TW_OK;
}

static tw_status matrix(void *state, tw_run *run, const tw_point *at, double *b)
{
    const sequential_inverse *s = state;
    (void)run, (void)at;
    tw_syrk('T', s->n, s->n, 1, s->r, s->n, 0, b, s->n);
    tw_mirror_lower(s->n, b);
    return TW_OK;
}

static tw_status diagonal(void *state, tw_run *run, const tw_point *at, double *d)
{
    const sequential_inverse *s = state;
    (void)run, (void)at;
    for (size_t j = 0; j < s->n; j++)
        d[j] = tw_dot(j + 1, s->r + j * s->n, s->r + j * s->n);
    return TW_OK;
}

static tw_status solve(void *state, tw_run *run, const tw_point *at, const double *v, double *out)
{
    const sequential_inverse *s = state;
    (void)run, (void)at;
    if (s->p) {
        tw_gemv('N', s->n, s->n, 1, s->p, s->n, v, 0, out);
    } else {
        tw_copy(s->n, v, out);
        tw_trsv('U', 'T', s->n, s->r, s->n, out);
        tw_trsv('U', 'N', s->n, s->r, s->n, out);
    }
    return TW_OK;
}

static tw_status inverse(void *state, tw_run *run, const tw_point *at, double *p)
{
    const sequential_inverse *s = state;
    (void)run, (void)at;
    if (!s->p)
        return tw_outer_invert(s->n, s->r, p);
    tw_copy(s->n * s->n, s->p, p);
    return TW_OK;
}

TW_HESSIAN(sequential_inverse, .name = "sequential-inverse",
           .doc = "The inverse of the outer product plus alpha I, built in one pass over the data.",
           .options = options, .fits = fits, .init = init, .update = update, .product = product,
           .matrix = matrix, .diagonal = diagonal, .solve = solve, .inverse = inverse);

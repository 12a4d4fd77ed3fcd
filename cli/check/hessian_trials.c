/* The trials of a Hessian estimator. It may be far from the Hessian, but all its forms must be one
 * symmetric matrix. */
#include "cli/check/comparison.h"
#include "cli/check/test_problem.h"

#include <talweg/kit/dense.h>

#define TOLERANCE 1e-4 /* differences give some forms */

enum {
    ALL_USES = TW_USE_PRODUCT | TW_USE_MATRIX | TW_USE_DIAGONAL | TW_USE_SOLVE | TW_USE_INVERSE
};

typedef struct fixture {
    tw_scope *scope;
    tw_run *run;
    tw_point *at;
    tw_estimator *estimator;
    const tw_hessian_plugin *has;
    const char *source;      /* the function that `b` comes from */
    double *b, *other;       /* [n x n] */
    double *v, *bv, *result; /* [n] */
} fixture;

/* Moves it along a short path, for an estimator that learns from one, and forms B at the end. */
static tw_status open_fixture(subject *s, fixture *b)
{
    *b = (fixture){.scope = s->scope, .has = s->instance.public.plugin};
    TW_TRY(test_problem_for(s, ALL_USES, &b->run, &b->at));
    const size_t n = b->run->n;
    tw_point *before = tw_point_new(b->run);
    b->b = tw_doubles(s->scope, n * n);
    b->other = tw_doubles(s->scope, n * n);
    b->v = draw_normals(s->scope, b->run->random, n, 1);
    b->bv = tw_doubles(s->scope, n);
    b->result = tw_doubles(s->scope, n);
    TW_TRY(before && b->v ? tw_allocated(s->scope) : TW_NO_MEMORY);
    tw_along(n, b->at->x, 0.01, b->v, before->x);
    TW_TRY(tw_evaluate(b->run, before));
    TRY_CALLING(s->scope, "init", tw_estimator_open(b->run, s->spec, ALL_USES, &b->estimator));
    TRY_CALLING(s->scope, "update", tw_estimator_update(b->estimator, before));
    b->source = b->has->matrix    ? "matrix"
                : b->has->product ? "product"
                : b->has->inverse ? "inverse"
                                  : "solve";
    TRY_CALLING(s->scope, b->source, tw_estimator_matrix(b->estimator, b->b));
    TRY_CALLING(s->scope, "update", tw_estimator_update(b->estimator, b->at));
    tw_fill(n * n, NAN, b->b);
    TRY_CALLING(s->scope, b->source, tw_estimator_matrix(b->estimator, b->b));
    tw_gemv('T', n, n, 1, b->b, n, b->v, 0, b->bv);
    return TW_OK;
}

static tw_status expect(const fixture *b, const char *function, const double *wanted)
{
    const size_t i = first_difference(b->run->n, b->result, wanted, TOLERANCE);
    if (i == b->run->n)
        return TW_OK;
    return tw_fail(b->scope,
                   "`%s` is wrong at entry %zu: it gives %.7g, but the symmetric matrix from `%s` "
                   "gives %.7g",
                   function, i, b->result[i], b->source, wanted[i]);
}

/* By its residual, which a generalized inverse of a singular B also leaves at zero. */
static tw_status expect_solution(const fixture *b, const char *function)
{
    const size_t n = b->run->n;
    tw_gemv('T', n, n, 1, b->b, n, b->result, 0, b->other);
    const size_t i = first_difference(n, b->other, b->bv, TOLERANCE);
    if (i == n)
        return TW_OK;
    return tw_fail(b->scope,
                   "`%s` does not undo the matrix from `%s`: B B^-1 v has %.7g at entry %zu, where "
                   "v has %.7g",
                   function, b->source, b->other[i], i, b->bv[i]);
}

static double *blank_result(const fixture *b)
{
    tw_fill(b->run->n, NAN, b->result);
    return b->result;
}

static tw_status try_matrix(subject *s)
{
    fixture b;
    TW_TRY(open_fixture(s, &b));
    const size_t n = b.run->n;
    for (size_t k = 0; k < n * n; k++)
        b.other[k] = b.b[k / n + k % n * n];
    const size_t k = first_difference(n * n, b.b, b.other, TOLERANCE);
    if (k < n * n)
        return tw_fail(s->scope, "`%s` gives %.7g at (%zu, %zu), but %.7g at (%zu, %zu)", b.source,
                       b.b[k], k % n, k / n, b.other[k], k / n, k % n);
    if (tw_dot(n, b.v, b.bv) <= 0)
        return tw_fail(s->scope,
                       "`%s` gives v'Bv = %.7g near a minimum, where the Hessian is "
                       "positive definite",
                       b.source, tw_dot(n, b.v, b.bv));
    TW_TRY(tw_hessian(b.run, b.at, b.other));
    tw_axpy(n * n, -1, b.other, b.b);
    trial_remark("symmetric, and %.1g from the exact Hessian in relative norm",
                 tw_norm(n * n, b.b) / tw_norm(n * n, b.other));
    return TW_OK;
}

static tw_status try_forms(subject *s)
{
    fixture b;
    TW_TRY(open_fixture(s, &b));
    const size_t n = b.run->n;
    TRY_CALLING(s->scope, "product", tw_estimator_product(b.estimator, b.v, blank_result(&b)));
    TW_TRY(expect(&b, "product", b.bv));
    for (size_t i = 0; i < n; i++)
        b.other[i] = b.b[i + i * n];
    TRY_CALLING(s->scope, "diagonal", tw_estimator_diagonal(b.estimator, blank_result(&b)));
    TW_TRY(expect(&b, "diagonal", b.other));
    if (b.has->solve) {
        TRY_CALLING(s->scope, "solve", tw_estimator_solve(b.estimator, b.bv, blank_result(&b)));
        TW_TRY(expect_solution(&b, "solve"));
    }
    if (b.has->inverse) {
        tw_fill(n * n, NAN, b.other);
        TRY_CALLING(s->scope, "inverse", tw_estimator_inverse(b.estimator, b.other));
        tw_gemv('T', n, n, 1, b.other, n, b.bv, 0, b.result);
        TW_TRY(expect_solution(&b, "inverse"));
    }
    trial_remark("products, diagonal and inverse belong to that matrix");
    return TW_OK;
}

static tw_status try_repeating(subject *s)
{
    fixture a, b;
    TW_TRY(open_fixture(s, &a));
    TW_TRY(open_fixture(s, &b));
    const size_t n = a.run->n, k = first_difference(n * n, a.b, b.b, 0);
    if (k < n * n)
        return tw_fail(s->scope, "`%s` gave %.17g at (%zu, %zu), and then %.17g", a.source, a.b[k],
                       k % n, k / n, b.b[k]);
    trial_remark("two runs give the same bits");
    return TW_OK;
}

const trial hessian_suite[] = {{"matrix", try_matrix, NULL},
                               {"other forms", try_forms, NULL},
                               {"determinism", try_repeating, NULL},
                               {0}};

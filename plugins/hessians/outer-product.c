/* The outer-product, or Gauss-Newton, approximation: Bishop 5.4.2. */
#include <talweg/kit/outer.h>

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    (void)state, (void)uses;
    return tw_outer_fits(scope, problem, 0);
}

static tw_status init(void *state, tw_scope *scope, tw_run *run, unsigned uses)
{
    (void)uses;
    return tw_outer_open(state, scope, run, 0);
}

static tw_status update(void *state, tw_run *run, const tw_point *at)
{
    return tw_outer_update(state, run, at);
}

static tw_status product(void *state, tw_run *run, const tw_point *at, const double *v, double *bv)
{
    return tw_outer_product(state, run, at, v, bv);
}

static tw_status matrix(void *state, tw_run *run, const tw_point *at, double *b)
{
    return tw_outer_matrix(state, run, at, b);
}

static tw_status diagonal(void *state, tw_run *run, const tw_point *at, double *d)
{
    return tw_outer_diagonal(state, run, at, d);
}

TW_HESSIAN(tw_outer, .name = "outer-product",
           .doc = "The Gauss-Newton matrix: the mean of J'SJ over the rows, plus the penalty. It "
                  "needs first derivatives only, and is never indefinite.",
           .fits = fits, .init = init, .update = update, .product = product, .matrix = matrix,
           .diagonal = diagonal);

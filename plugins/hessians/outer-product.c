/* The outer-product, or Gauss-Newton, approximation: Bishop 5.4.2. */
#include <talweg/kit/outer.h>

typedef tw_outer *outer_product;

static tw_status fits(void *state, tw_scope *scope, const tw_problem *problem, unsigned uses)
{
    (void)state, (void)uses;
    return tw_outer_fits(scope, problem, 0);
}

static tw_status init(void *state, tw_scope *scope, tw_run *run, unsigned uses)
{
    (void)uses;
    return (*(outer_product *)state = tw_outer_open(scope, run, 0)) ? TW_OK : TW_NO_MEMORY;
}

static tw_status update(void *state, tw_run *run, const tw_point *at)
{
    (void)run;
    return tw_outer_update(*(outer_product *)state, at);
}

static tw_status product(void *state, tw_run *run, const tw_point *at, const double *v, double *bv)
{
    (void)run, (void)at;
    return tw_outer_product(*(outer_product *)state, v, bv);
}

static tw_status matrix(void *state, tw_run *run, const tw_point *at, double *b)
{
    (void)run, (void)at;
    return tw_outer_matrix(*(outer_product *)state, b);
}

static tw_status diagonal(void *state, tw_run *run, const tw_point *at, double *d)
{
    (void)run, (void)at;
    return tw_outer_diagonal(*(outer_product *)state, d);
}

TW_HESSIAN(outer_product, .name = "outer-product",
           .doc = "The Gauss-Newton matrix: the mean of J'SJ over the rows, plus the penalty. It "
                  "needs first derivatives only, and is never indefinite.",
           .fits = fits, .init = init, .update = update, .product = product, .matrix = matrix,
           .diagonal = diagonal);

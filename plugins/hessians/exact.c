/* The problem's own Hessian. */
#include <talweg/plugin.h>

static tw_status product(void *state, tw_run *run, const tw_point *at, const double *v, double *bv)
{
    (void)state;
    return tw_product(run, at, v, bv);
}

static tw_status matrix(void *state, tw_run *run, const tw_point *at, double *b)
{
    (void)state;
    return tw_hessian(run, at, b);
}

TW_HESSIAN(tw_stateless, .name = "exact",
           .doc = "The objective's own second derivatives, as products or as a matrix.",
           .product = product, .matrix = matrix);

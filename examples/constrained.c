/* Finds the point of the unit disc that is nearest to (3, 4), with x >= 0. */
#include <math.h>
#include <talweg/talweg.h>

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    const double *target = self;
    g[0] = at->x[0] - target[0];
    g[1] = at->x[1] - target[1];
    *f = (g[0] * g[0] + g[1] * g[1]) / 2;
    return TW_OK;
}

static tw_status radius_squared(void *self, const double *x, double *c)
{
    (void)self;
    c[0] = x[0] * x[0] + x[1] * x[1];
    return TW_OK;
}

int main(void)
{
    double target[] = {3, 4};
    const tw_constraints disc = {.size = sizeof disc,
                                 .count = 1,
                                 .lower = (double[]){-INFINITY},
                                 .upper = (double[]){1},
                                 .values = radius_squared};
    const tw_problem problem = {.size = sizeof problem,
                                .self = target,
                                .n = 2,
                                .lower = (double[]){0, -INFINITY},
                                .constraints = &disc,
                                .gradient = gradient};
    const tw_result *result;
    tw_context *context = tw_context_new();
    const tw_status status = tw_solve(context, &problem, "optimizer: kkt", &result);
    if (status == TW_OK)
        printf("%s at (%.4f, %.4f), with the multiplier %.4f\n", result->status, result->x[0],
               result->x[1], result->multipliers[0]);
    else
        fprintf(stderr, "%s\n", tw_context_error(context));
    tw_context_free(context);
    return status != TW_OK;
}

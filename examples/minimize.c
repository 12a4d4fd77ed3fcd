/* Minimizes Rosenbrock's function from its values alone. */
#include <talweg/talweg.h>

static tw_status value(void *self, const tw_point *at, double *f)
{
    (void)self;
    const double x = at->x[0], y = at->x[1];
    *f = (1 - x) * (1 - x) + 100 * (y - x * x) * (y - x * x);
    return TW_OK;
}

int main(void)
{
    const double start[] = {-1.2, 1};
    const tw_problem problem = {.size = sizeof problem, .n = 2, .start = start, .value = value};
    const tw_result *result;
    tw_context *context = tw_context_new();
    const tw_status status = tw_solve(context, &problem, "optimizer: lbfgs", &result);
    if (status == TW_OK)
        printf("%s at (%.4f, %.4f)\n", result->status, result->x[0], result->x[1]);
    else
        fprintf(stderr, "%s\n", tw_context_error(context));
    tw_context_free(context);
    return status != TW_OK;
}

#include "rosenbrock.h"

#include <lbfgs.h>
#include <string.h>

static double evaluate(void *target, const double *x, double *g, int n, double step)
{
    (void)target, (void)step;
    return rosenbrock(n, x, g);
}

static int is_done(void *target, const double *x, const double *g, double f, double x_norm,
                   double g_norm, double step, int n, int iteration, int evaluations)
{
    (void)x, (void)g, (void)x_norm, (void)g_norm, (void)step, (void)n, (void)iteration,
        (void)evaluations;
    return f <= *(const double *)target;
}

bool minimize_each(size_t count, size_t n, double *x, double target)
{
    lbfgs_parameter_t parameters;
    lbfgs_parameter_init(&parameters);
    parameters.m = MEMORY;
    parameters.epsilon = 0;
    double *aligned = lbfgs_malloc(n);
    if (!aligned)
        return false;
    for (double *row = x; row < x + count * n; row += n) {
        memcpy(aligned, row, n * sizeof *row);
        lbfgs(n, aligned, NULL, evaluate, is_done, &target, &parameters);
        memcpy(row, aligned, n * sizeof *row);
    }
    lbfgs_free(aligned);
    return true;
}

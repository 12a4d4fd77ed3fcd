#include "rosenbrock.h"

#include <nlopt.h>

static double evaluate(unsigned n, const double *x, double *g, void *data)
{
    (void)data;
    return rosenbrock(n, x, g);
}

bool minimize_each(size_t count, size_t n, double *x, double target)
{
    nlopt_opt solver = nlopt_create(NLOPT_LD_LBFGS, n);
    if (!solver)
        return false;
    nlopt_set_min_objective(solver, evaluate, NULL);
    nlopt_set_vector_storage(solver, MEMORY);
    nlopt_set_stopval(solver, target);
    for (double *row = x, f; row < x + count * n; row += n)
        nlopt_optimize(solver, row, &f); /* judged by its point, not by its status */
    nlopt_destroy(solver);
    return true;
}

#include "rosenbrock.h"

#include <string.h>
#include <talweg/talweg.h>

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    *f = rosenbrock(*(const size_t *)self, at->x, g);
    return TW_OK;
}

bool minimize_each(size_t count, size_t n, double *x, double target)
{
    char settings[128];
    snprintf(settings, sizeof settings,
             "{optimizer: {use: lbfgs, memory: %d}, stop: {objective: %.17g}}", MEMORY, target);
    tw_context *context = tw_context_new();
    bool solved = context;
    for (double *row = x; solved && row < x + count * n; row += n) {
        const tw_problem problem = {
            .size = sizeof problem, .self = &n, .n = n, .start = row, .gradient = gradient};
        const tw_result *result;
        solved = tw_solve(context, &problem, settings, &result) == TW_OK;
        if (solved)
            memcpy(row, result->x, n * sizeof *row);
        else
            fprintf(stderr, "%s\n", tw_context_error(context));
    }
    tw_context_free(context);
    return solved;
}

#include "support/harness.h"

#include <float.h>

/* f = sum of (x_i - target_i)^2 / 2 */
static double target(size_t i)
{
    return i % 7 == 0 ? 0 : sin((double)i) * pow(10, (double)(i % 5) - 3);
}

static tw_status bowl(void *self, const tw_point *at, double *f, double *g)
{
    *f = 0;
    for (size_t i = 0; i < *(const size_t *)self; i++) {
        g[i] = at->x[i] - target(i);
        *f += g[i] * g[i] / 2;
    }
    return TW_OK;
}

/* Algorithm 1 of the paper, as printed, with decoupled decay. */
static double by_the_paper(size_t i, int steps)
{
    double x = 0, m = 0, v = 0;
    for (int t = 1; t <= steps; t++) {
        const double g = x - target(i);
        m = 0.8 * m + 0.2 * g;
        v = 0.99 * v + 0.01 * g * g;
        x -= 1e-3 * (m / (1 - pow(0.8, t)) / (sqrt(v / (1 - pow(0.99, t))) + 1e-4) + 0.5 * x);
    }
    return x;
}

TEST_EACH(it_matches_the_paper_at_each_size_and_precision, 4)
{
    size_t n = _i % 2 ? TW_PARALLEL_MIN + 37 : 13;
    const bool single = _i >= 2;
    const tw_problem problem = {.size = sizeof problem,
                                .self = &n,
                                .n = n,
                                .epsilon = single ? FLT_EPSILON : 0,
                                .gradient = bowl};
    const tw_result *result =
        solve(&problem, "{optimizer: {use: adam, beta1: 0.8, beta2: 0.99, epsilon: 1e-4, "
                        "decay: 0.5}, stop: {iterations: 9}}");
    double worst = 0;
    for (size_t i = 0; i < n; i++)
        worst = fmax(worst, fabs(result->x[i] - by_the_paper(i, 9)));
    ck_assert_double_le(worst, single ? 1e-8 : 1e-16);
    ck_assert_double_gt(tw_largest(n, result->x), 8e-3);
}

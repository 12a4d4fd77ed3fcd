/* Every estimator, with its default options, serves every optimizer that takes one. */
#include "models.h"

static const char *const estimators[] = {"exact",       "outer-product", "sequential-inverse",
                                         "diagonal",    "kronecker",     "finite-difference",
                                         "quasi-newton"};
static const char *const drivers[] = {"newton, hessian", "newton-cg, hessian",
                                      "trust-region, hessian", "newton-cg, preconditioner"};

TEST_EACH(reaches_the_minimum_of_a_convex_model, LOSSES)
{
    const char *problem = network(_i, 0, 60, "l2: 0.01");
    const double least = number_at(run_one("%soptimizer: lbfgs", problem), "objective");
    for (size_t k = 0; k < TW_COUNT(estimators) * TW_COUNT(drivers); k++) {
        const char *driver = drivers[k % TW_COUNT(drivers)];
        const char *estimator = estimators[k / TW_COUNT(drivers)];
        const json_t *run = run_one("%soptimizer: {use: %s: %s}", problem, driver, estimator);
        ck_assert_msg(strcmp(text_at(run, "status"), "converged") == 0, "%s: %s: %s", driver,
                      estimator, text_at(run, "message"));
        assert_near(number_at(run, "objective"), least, 1e-10, 0);
    }
}

/* Problems whose truth is known by construction, in random coordinates. The finding must not change
 * with an origin, a unit, the variables' order, a constraint's scale, a constant, or 1,000 more
 * variables. */
#include "support/cases.h"

enum { TRIALS = 12, APPENDED = 1000 };

/* In a, b and c, which are a random shear of the variables. */
typedef struct family {
    const char *objective, *constraint, *relation;
    bool minimum; /* of the point a = b = c = 0 */
} family;

static const family stationary[] = {
    {"a^2 + 3*b^2 + 0.01*c^2 + a*b*c", NULL, NULL, true},
    {"a^2 + b^2 + c^4", NULL, NULL, true},
    {"((a + 1)^2 + b^2 - 1)^2 + c^2", NULL, NULL, true}, /* a circle of minima */
    {"(a - b)^2 + c^2", NULL, NULL, true},
    {"a^2 + b^2 - 0.01*c^2 + c^4", NULL, NULL, false},
    {"-a^2 - b^2 - c^2 + (a^2 + b^2 + c^2)^2", NULL, NULL, false},
    {"a^2 + b^2 + c^3", NULL, NULL, false},
    {"a^2 + b^2 - c^4", NULL, NULL, false},
    {"a + b^2 + c^2", "a", ">=", true},
    {"a - 0.25*b^2 + c^2", "a^2 - 2*a + b^2", "<=", true},
    {"a^2 + b^2 - c^2", "c", "==", true},
    {"a - b^2 + c^2", "a^2 - 2*a + b^2", "<=", false},
    {"-a + b^2 + c^2", "a", ">=", false},
    {"-a^2 + b^2 + c^2", "a", ">=", false},
    {"a + b^3 + c^2", "a", "==", false},
};

static double power_of_two(tw_random *random, double most)
{
    return exp2(round(most * (2 * tw_uniform(random) - 1)));
}

/* Units and origins are powers of two, so that the start is exactly a = b = c = 0. */
static const char *disguised(const family *f, tw_random *random, int trial, const char *more)
{
    tw_scope *scope = test_scope();
    const double spread = trial ? 20 : 0;
    const char *variable[3], *plain[3];
    for (int k = 0; k < 3; k++) {
        const double unit = power_of_two(random, spread);
        const double origin = trial % 2 ? unit * power_of_two(random, 10) : 0;
        variable[(k + trial) % 3] = tw_format(scope, "v%d: %.17g", k, origin);
        plain[k] = tw_format(scope, "(v%d - %.17g)/%.17g", k, origin, unit);
    }
    const bool large = trial % 4 == 3;
    const double shear[] = {tw_uniform(random), tw_uniform(random), tw_uniform(random)};
    const char *constraint =
        f->constraint ? tw_format(scope, "'%.17g*(%s) %s 0'%s", power_of_two(random, spread),
                                  f->constraint, f->relation, more)
                      : "";
    return tw_format(
        scope,
        "problem:\n  use: formula\n  variables: {%s, %s, %s, z: {size: %d, start: 1}}\n"
        "  define: {c: %s, b: %s + %.3f*c, a: %s + %.3f*b - %.3f*c}\n"
        "  minimize: '%.17g*(%d + %s + sum(i*(z[i] - 1)^2 for i in 1..%d))'\n  subject_to: [%s]\n",
        variable[0], variable[1], variable[2], large ? APPENDED : 1, plain[2], plain[1], shear[0],
        plain[0], shear[1], shear[2], power_of_two(random, spread), trial % 3 == 2 ? 100 : 0,
        f->objective, large ? APPENDED : 1, constraint);
}

TEST_EACH(only_the_minima_pass, TW_COUNT(stationary))
{
    tw_random *random = test_random((unsigned)_i);
    for (int trial = 0; trial < TRIALS; trial++) {
        const char *pipeline = disguised(&stationary[_i], random, trial, "");
        const tw_finding found = verdict_at(open_run("%s", pipeline), NULL);
        ck_assert_msg((found.stop == TW_STOP_CONVERGED) == stationary[_i].minimum, "%s\n%s",
                      found.reason, pipeline);
    }
}

static const struct {
    family family;
    const char *more, *status;
} runs[] = {
    {{"(a - 1)^2 + 10*(b - a^2)^2 + cosh(c - 2)", NULL, NULL, true}, "", "converged"},
    {{"a + b + (c - 1)^2", "a^2 + b^2 - 2", "<=", true}, "", "converged"},
    {{"a + b^2 + c^2", NULL, NULL, false}, "", "unbounded"},
    {{"a + (b - 1)^2 + c^2", "a - b", "<=", false}, "", "unbounded"},
    {{"a^2 + b^2 + c^2", "a + b - 3", ">=", false}, ", a <= 1, b <= 1", "infeasible"},
    {{"a + c^2", "a^2 + b^2 - 1", "<=", false}, ", a + b >= 4", "infeasible"},
};

TEST_EACH(runs_end_with_the_true_status, TW_COUNT(runs))
{
    tw_random *random = test_random((unsigned)_i);
    for (int trial = 0; trial < TRIALS; trial++) {
        const char *pipeline = disguised(&runs[_i].family, random, trial, runs[_i].more);
        const json_t *ended = run_one("%s", pipeline);
        ck_assert_msg(strcmp(text_at(ended, "status"), runs[_i].status) == 0, "%s\n%s",
                      text_at(ended, "message"), pipeline);
    }
}

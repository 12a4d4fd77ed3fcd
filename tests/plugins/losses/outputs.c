/* The output units where the formulas as written would overflow or cancel. */
#include "support/harness.h"

#include <float.h>

typedef struct answer {
    double f, g[6];
} answer;

/* One row of the class y, through a layer whose outputs are its biases z. */
static answer at_outputs(const char *loss, bool single, const double *z, size_t outputs, size_t y)
{
    write_text("rows.csv", "x,y\n0,0\n0,1\n%s", outputs == 3 ? "0,2\n" : "");
    const tw_problem *p = open_run("problem: {use: network, data: rows.csv, loss: %s, precision: "
                                   "float%d, layers: [{use: dense, units: %zu}]}",
                                   loss, single ? 32 : 64, outputs)
                              ->problem;
    double x[6] = {0};
    answer a = {0};
    tw_copy(outputs, z, x + outputs);
    assert_ok(
        p->gradient(p->self, &(tw_point){.x = x, .batch = {.rows = &y, .count = 1}}, &a.f, a.g));
    memmove(a.g, a.g + outputs, outputs * sizeof *a.g);
    return a;
}

TEST_EACH(sigmoid_is_right_to_rounding, 2)
{
    const double tolerance = 4 * (_i ? FLT_EPSILON : DBL_EPSILON), tiny = exp(-40);
    const struct {
        double z, f, slope; /* for the class 0 */
    } cases[] = {{0, M_LN2, 0.5}, {40, 40, 1}, {-40, tiny, tiny}, {800, 800, 1}, {-800, 0, 0}};
    for (size_t k = 0; k < TW_COUNT(cases); k++)
        for (size_t y = 0; y < 2; y++) {
            const double sign = y ? -1 : 1;
            const answer a = at_outputs("sigmoid", _i, &(double){sign * cases[k].z}, 1, y);
            assert_near(a.f, cases[k].f, tolerance, 0);
            assert_near(a.g[0], sign * cases[k].slope, tolerance, 0);
        }
}

TEST_EACH(softmax_is_right_to_rounding, 2)
{
    const double tolerance = 4 * (_i ? FLT_EPSILON : DBL_EPSILON);
    const double z[] = {1000, 999, -1000}, p[] = {1 / (1 + exp(-1)), 1 / (1 + exp(1)), 0};
    for (size_t y = 0; y < 3; y++) {
        const answer a = at_outputs("softmax", _i, z, 3, y);
        assert_near(a.f, log1p(exp(-1)) + (1000 - z[y]), tolerance, 0);
        for (size_t k = 0; k < 3; k++)
            assert_near(a.g[k], p[k] - (k == y), tolerance, 0);
    }
    const answer sure = at_outputs("softmax", _i, (double[]){0, 50, 0}, 3, 1);
    assert_near(sure.f, 2 * exp(-50), tolerance, 0);
    assert_near(sure.g[1], -2 * exp(-50), tolerance, 0);
}

TEST(the_clipped_output_has_no_gradient_outside_the_unit_interval)
{
    const struct {
        double z, p, slope; /* for the class 1 */
    } cases[] = {{-3, 1e-12, 0}, {-0.125, 1e-12, 0}, {0.25, 0.25, -4}, {1.125, 1, 0}};
    for (size_t k = 0; k < TW_COUNT(cases); k++)
        for (size_t y = 0; y < 2; y++) {
            const double z = y ? cases[k].z : 1 - cases[k].z;
            const answer a = at_outputs("clipped", false, &z, 1, y);
            assert_near(a.f, -log(cases[k].p), 1e-15, 0);
            ck_assert_double_eq(a.g[0], y ? cases[k].slope : -cases[k].slope);
        }
}

/* Plugins and programs that were built with earlier, shorter structs. The bytes past each stated
 * size are all ones, which as a flag is true and as a function crashes. */
#include "memory.h"

#define PARABOLA "problem: {use: formula, variables: {x: 5}, minimize: (x - 1)^2}\n"

static void *shortened(const void *whole, size_t full, size_t size)
{
    return memcpy(memset(tw_alloc(test_scope(), 1, full), 0xff, full), whole, size);
}

/* With rate * scale = 1/2 it reaches the parabola's minimum at once. */
static tw_status descend(void *state, tw_run *run, const tw_point *at, tw_point *next)
{
    const double *options = state;
    tw_along(run->n, at->x, -options[0] * options[1], at->g, next->x);
    return tw_evaluate(run, next);
}

TEST(a_shorter_descriptor_with_shorter_option_rows_works)
{
    static const struct {
        const char *name;
        tw_type type;
        size_t offset;
        const char *initial, *range, *doc;
    } rows[] = {{"rate", TW_DOUBLE, 0, "1", "(0, 1]", "One factor."},
                {"scale", TW_DOUBLE, sizeof(double), "2", NULL, "The other."},
                {0}};
    tw_optimizer_plugin plugin = {AN_OPTIMIZER("short"), .options = (const tw_option *)rows,
                                  .needs = TW_GRADIENT, .step = descend};
    plugin.size = offsetof(tw_optimizer_plugin, global);
    plugin.option_size = sizeof *rows;
    plugin.state_size = 2 * sizeof(double);
    ck_assert_uint_lt(plugin.option_size, sizeof(tw_option));
    add_plugin(shortened(&plugin, sizeof plugin, plugin.size));
    const json_t *run = run_one(PARABOLA "optimizer: {use: short, rate: 0.25}");
    assert_status(run, "converged"); /* were it global, it would go on */
    ck_assert(number_at(run, "variables.x") == 1 && number_at(run, "iterations") < 3);
    assert_contains(refusal(PARABOLA "optimizer: {use: short, rate: 2}"), "(0, 1]");
}

static void double_forward(const void *state, const tw_layer_tile_f64 *t)
{
    (void)state;
    tw_scale(t->inputs * t->rows, 2, t->x, t->y);
}

static void double_backward(const void *state, const tw_layer_tile_f64 *t, const double *dy,
                            double *dx, double *dw)
{
    (void)state, (void)dw;
    tw_scale(t->inputs * t->rows, 2, dy, dx);
}

static void square(const void *state, const tw_loss_tile_f64 *t, double *loss, double *gradient)
{
    (void)state;
    for (size_t r = 0; r < t->rows; r++) {
        gradient[r] = t->z[r] - t->targets[r];
        loss[r] = gradient[r] * gradient[r] / 2;
        t->curvature[r] = 1;
    }
}

/* The best line through (0, 0), (1, 1) and (2, 1) leaves residuals of 1/6, -1/3 and 1/6, whose mean
 * square is 1/18. The Newton method and the metrics ask for the functions that these lack. */
TEST(shorter_tables_of_a_layer_and_a_loss_work)
{
    const tw_layer_functions_f64 passes = {offsetof(tw_layer_functions_f64, forward_tangent),
                                           .forward = double_forward, .backward = double_backward};
    const tw_loss_functions_f64 values = {offsetof(tw_loss_functions_f64, predict),
                                          .evaluate = square};
    const tw_layer_plugin layer = {DESCRIBES(tw_layer_plugin, TW_KIND_LAYER, char, "twice"),
                                   .f64 = shortened(&passes, sizeof passes, passes.size)};
    const tw_loss_plugin loss = {DESCRIBES(tw_loss_plugin, TW_KIND_LOSS, char, "square"),
                                 .separable = true,
                                 .f64 = shortened(&values, sizeof values, values.size)};
    add_plugin(&layer);
    add_plugin(&loss);
    write_text("rows.csv", "a,y\n0,0\n1,1\n2,1\n");
    const json_t *run =
        run_one("problem: {use: network, data: rows.csv, loss: square, precision: float64,\n"
                "  layers: [{use: dense, units: 1}, twice]}\noptimizer: newton-cg");
    assert_status(run, "converged");
    const json_t *built_in =
        run_one("problem: {use: network, data: rows.csv, loss: squared, precision: float64,\n"
                "  layers: [{use: dense, units: 1}]}");
    assert_near(number_at(run, "objective"), number_at(built_in, "objective"), 1e-9, 0);
    assert_near(number_at(run, "metrics.train_rmse"), sqrt(1.0 / 18), 1e-7, 0);
}

static tw_status parabola(void *self, const tw_point *at, double *f)
{
    (void)self;
    *f = (at->x[0] - 1) * (at->x[0] - 1);
    return TW_OK;
}

TEST(a_shorter_problem_works)
{
    const size_t sizes[] = {offsetof(tw_problem, gradient), offsetof(tw_problem, noise)};
    for (size_t k = 0; k < TW_COUNT(sizes); k++) {
        const tw_problem problem = {.size = sizes[k], .n = 1, .value = parabola};
        const tw_result *r = solve(shortened(&problem, sizeof problem, problem.size), "{}");
        ck_assert_str_eq(r->status, "converged");
        assert_near(r->x[0], 1, 1e-6, 0);
    }
}

/* A descriptor of ABI 1 started with the same two numbers. */
TEST(a_file_of_abi_1_must_be_rebuilt)
{
    write_text("old.c", "const unsigned talweg_plugin[2] = {1, 0};\n");
    ck_assert_int_eq(shell("cc -shared -fPIC -o old.so old.c").status, 0);
    const char *message = refusal(PARABOLA "optimizer: ./old.so");
    assert_contains(message, "old.so was built for ABI version 1.0, and this talweg has 2.");
    assert_contains(message, "rebuild it");
}

TEST_EACH(a_released_source_builds_without_the_kit, 2)
{
    const shell_result r =
        shell("%s -Wall -Werror -I'%s/include' -shared -fPIC -Wl,--no-undefined -o released.so "
              "'%s/tests/core/plugin/released.c' -lm",
              _i ? "c++ -x c++" : "cc", SOURCE_FOLDER, SOURCE_FOLDER);
    ck_assert_msg(r.status == 0, "%.2000s", r.err);
    const json_t *run = run_one(PARABOLA "optimizer: {use: ./released.so, shrink: 0.1}");
    assert_status(run, "converged");
    assert_near(number_at(run, "variables.x"), 1, 1e-9, 0);
}

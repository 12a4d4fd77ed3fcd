/* A linear output with Gaussian noise of unit variance: J = |z - y|^2 / 2. */
#include <talweg/plugin.h>

TW_VECTORIZED static void evaluate(const void *state, const tw_loss_tile *t, tw_real *loss,
                                   tw_real *gradient)
{
    (void)state;
    const size_t rows = t->rows, count = t->outputs * rows;
    for (size_t i = 0; i < count; i++) {
        gradient[i] = t->z[i] - t->targets[i];
        t->curvature[i] = 1;
    }
    memset(loss, 0, rows * sizeof *loss);
    for (size_t i = 0; i < count; i += rows)
        for (size_t r = 0; r < rows; r++)
            loss[r] += gradient[i + r] * gradient[i + r] / 2;
}

TW_LOSS_FUNCTIONS(.evaluate = evaluate);
TW_LOSS(tw_stateless, .name = "squared", .doc = "Half the squared error, for regression.",
        .target = TW_TARGET_NUMBERS, .separable = true, .convex = true, .gaussian = true);

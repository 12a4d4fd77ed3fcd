/* P(y = 1) = sigmoid z, so J = softplus (1 - 2y) z. Goodfellow, Bengio and Courville, 6.2.2.2. */
#include <talweg/plugin.h>

TW_VECTORIZED static void evaluate(const void *state, const tw_loss_tile *t, tw_real *loss,
                                   tw_real *gradient)
{
    (void)state;
    const size_t rows = t->rows;
    tw_real *right = t->curvature, *wrong = gradient; /* each from its own side, without 1 - p */
    for (size_t r = 0; r < rows; r++) {
        loss[r] = (1 - 2 * t->targets[r]) * t->z[r];
        right[r] = -loss[r];
    }
    t->kernels->sigmoid(rows, right, right);
    t->kernels->sigmoid(rows, loss, wrong);
    t->kernels->softplus(rows, loss, loss);
    for (size_t r = 0; r < rows; r++) {
        t->curvature[r] = right[r] * wrong[r];
        gradient[r] = (1 - 2 * t->targets[r]) * wrong[r];
    }
}

static void predict(const void *state, const tw_loss_tile *t, tw_real *out)
{
    (void)state;
    t->kernels->sigmoid(t->rows, t->z, out);
}

TW_LOSS_FUNCTIONS(.evaluate = evaluate, .predict = predict);
TW_LOSS(tw_stateless, .name = "sigmoid",
        .doc = "The logistic output and its cross-entropy, for two classes and one output.",
        .target = TW_TARGET_TWO_CLASSES, .separable = true, .convex = true);

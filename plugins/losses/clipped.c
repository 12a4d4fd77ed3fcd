/* P(y = 1) = min(1, max(0, z)) and J = -log max(P(y), 1e-12). A row with z outside [0, 1] has no
 * gradient, however wrong it is: Goodfellow, Bengio and Courville's warning in 6.2.2.2. */
#include <talweg/plugin.h>

static const tw_real least = (tw_real)1e-12;

static tw_real clip(tw_real z, tw_real low)
{
    return z < low ? low : z > 1 ? 1 : z;
}

static void evaluate(const void *state, const tw_loss_tile *t, tw_real *loss, tw_real *gradient)
{
    (void)state;
    for (size_t r = 0; r < t->rows; r++) {
        const bool second = t->targets[r] > 0;
        const tw_real p = second ? t->z[r] : 1 - t->z[r];
        loss[r] = clip(p, least);
        gradient[r] = p > least && p < 1 ? (second ? -1 : 1) / p : 0;
        t->curvature[r] = gradient[r] * gradient[r];
    }
    t->kernels->log(t->rows, loss, loss);
    for (size_t r = 0; r < t->rows; r++)
        loss[r] = -loss[r];
}

static void predict(const void *state, const tw_loss_tile *t, tw_real *out)
{
    (void)state;
    for (size_t r = 0; r < t->rows; r++)
        out[r] = clip(t->z[r], 0);
}

TW_LOSS_FUNCTIONS(.evaluate = evaluate, .predict = predict);
TW_LOSS(tw_stateless, .name = "clipped",
        .doc = "A linear output clipped to [0, 1], for two classes. It shows how a saturated unit "
               "stalls learning; use `sigmoid` for real work.",
        .target = TW_TARGET_TWO_CLASSES, .separable = true);

/* The pseudo-Huber loss of a residual r: J = scale^2 (sqrt(1 + (r / scale)^2) - 1). It is r^2 / 2
 * for small r and grows linearly for large r, so outliers pull less. */
#include <talweg/plugin.h>
#include <tgmath.h> /* sqrt in tw_real's precision */

typedef struct {
    double scale;
} huber;

static const tw_option options[] = {
    TW_OPTION(huber, scale, TW_DOUBLE, 1, "(0, inf)", "The residual at which it turns linear."),
    {0},
};

/* Writes each row's J, and its first and second derivatives in each output z. Output i of row r
 * is at i * rows + r. */
static void evaluate(const void *state, const tw_loss_tile *t, tw_real *loss, tw_real *gradient)
{
    const tw_real scale = (tw_real)((const huber *)state)->scale;
    for (size_t r = 0; r < t->rows; r++) {
        loss[r] = 0;
        for (size_t k = r; k < t->outputs * t->rows; k += t->rows) {
            const tw_real residual = t->z[k] - t->targets[k], u = residual / scale;
            const tw_real root = sqrt(1 + u * u);
            loss[r] += residual * residual / (1 + root); /* J, without cancellation */
            gradient[k] = residual / root;
            t->curvature[k] = 1 / (root * root * root);
        }
    }
}

TW_LOSS_FUNCTIONS(.evaluate = evaluate);
TW_LOSS(huber, .name = "mine", .doc = "Squared for small residuals, and linear for large ones.",
        .options = options, .target = TW_TARGET_NUMBERS, .separable = true, .convex = true);

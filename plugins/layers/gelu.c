/* y = x P(x), with P and p the standard normal distribution and density. Hendrycks and Gimpel,
 * 2016. */
#include <talweg/plugin.h>

TW_VECTORIZED static void activate(const void *state, const tw_real_kernels *kernels, size_t count,
                                   const tw_real *x, tw_real *y, tw_real *derivative,
                                   tw_real *second_derivative)
{
    (void)state;
    const tw_real root_half = (tw_real)sqrt(0.5), peak = (tw_real)(1 / sqrt(2 * M_PI));
    for (size_t i = 0; i < count; i++)
        y[i] = x[i] * root_half;
    if (derivative) {
        for (size_t i = 0; i < count; i++)
            derivative[i] = -y[i] * y[i];
        kernels->exp(count, derivative, derivative); /* p / peak */
    }
    kernels->erf(count, y, y); /* 2 P - 1 */
    if (derivative && second_derivative)
        for (size_t i = 0; i < count; i++)
            second_derivative[i] = peak * (2 * derivative[i] - x[i] * derivative[i] * x[i]);
    if (derivative)
        for (size_t i = 0; i < count; i++)
            derivative[i] = (1 + y[i]) / 2 + peak * x[i] * derivative[i];
    for (size_t i = 0; i < count; i++)
        y[i] = x[i] * (1 + y[i]) / 2;
}

TW_LAYER_FUNCTIONS(.activate = activate);
TW_LAYER(tw_stateless, .name = "gelu",
         .doc = "The Gaussian error linear unit, x (1 + erf(x / sqrt(2))) / 2.", .gain = 2);

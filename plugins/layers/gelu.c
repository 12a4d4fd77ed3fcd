/* y = x P(x), with P and p the standard normal distribution and density. Hendrycks and Gimpel,
 * 2016. */
#include <talweg/plugin.h>

TW_VECTORIZED static void activate(const void *state, const tw_real_kernels *kernels, size_t count,
                                   const tw_real *x, tw_real *y, tw_real *slope, tw_real *bend)
{
    (void)state;
    const tw_real root_half = (tw_real)sqrt(0.5), peak = (tw_real)(1 / sqrt(2 * M_PI));
    for (size_t i = 0; i < count; i++)
        y[i] = x[i] * root_half;
    if (slope) {
        for (size_t i = 0; i < count; i++)
            slope[i] = -y[i] * y[i];
        kernels->exp(count, slope, slope); /* p / peak */
    }
    kernels->erf(count, y, y); /* 2 P - 1 */
    if (slope && bend)
        for (size_t i = 0; i < count; i++)
            bend[i] = peak * (2 * slope[i] - x[i] * slope[i] * x[i]);
    if (slope)
        for (size_t i = 0; i < count; i++)
            slope[i] = (1 + y[i]) / 2 + peak * x[i] * slope[i];
    for (size_t i = 0; i < count; i++)
        y[i] = x[i] * (1 + y[i]) / 2;
}

TW_LAYER_FUNCTIONS(.activate = activate);
TW_LAYER(tw_stateless, .name = "gelu",
         .doc = "The Gaussian error linear unit, x (1 + erf(x / sqrt(2))) / 2.", .gain = 2);

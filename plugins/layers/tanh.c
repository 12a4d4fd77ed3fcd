/* y = tanh x */
#include <talweg/plugin.h>

TW_VECTORIZED static void activate(const void *state, const tw_real_kernels *kernels, size_t count,
                                   const tw_real *x, tw_real *y, tw_real *slope, tw_real *bend)
{
    (void)state;
    kernels->tanh(count, x, y);
    if (slope)
        for (size_t i = 0; i < count; i++)
            slope[i] = (1 - y[i]) * (1 + y[i]);
    if (slope && bend)
        for (size_t i = 0; i < count; i++)
            bend[i] = -2 * y[i] * slope[i];
}

TW_LAYER_FUNCTIONS(.activate = activate);
TW_LAYER(tw_stateless, .name = "tanh", .doc = "The hyperbolic tangent of each input.");

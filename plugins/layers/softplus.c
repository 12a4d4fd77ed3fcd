/* y = log(1 + exp x) */
#include <talweg/plugin.h>

TW_VECTORIZED static void activate(const void *state, const tw_real_kernels *kernels, size_t count,
                                   const tw_real *x, tw_real *y, tw_real *slope, tw_real *bend)
{
    (void)state;
    kernels->softplus(count, x, y);
    if (slope)
        kernels->sigmoid(count, x, slope);
    if (slope && bend)
        for (size_t i = 0; i < count; i++)
            bend[i] = slope[i] * (1 - slope[i]);
}

TW_LAYER_FUNCTIONS(.activate = activate);
TW_LAYER(tw_stateless, .name = "softplus", .doc = "A smooth rectifier, log(1 + exp(x)).",
         .gain = 2);

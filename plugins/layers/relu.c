/* y = max(0, x), with the slope 0 at the kink. NaN stays NaN. */
#include <talweg/plugin.h>

TW_VECTORIZED static void activate(const void *state, const tw_real_kernels *kernels, size_t count,
                                   const tw_real *x, tw_real *y, tw_real *slope, tw_real *bend)
{
    (void)state, (void)kernels;
    for (size_t i = 0; i < count; i++)
        y[i] = x[i] < 0 ? 0 : x[i];
    if (slope)
        for (size_t i = 0; i < count; i++)
            slope[i] = x[i] > 0 ? 1 : 0;
    if (bend)
        memset(bend, 0, count * sizeof *bend);
}

TW_LAYER_FUNCTIONS(.activate = activate);
TW_LAYER(tw_stateless, .name = "relu",
         .doc = "The rectifier, max(0, x). Its kinks can stall second-order methods.", .gain = 2);

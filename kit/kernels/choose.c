/* Picks the kernels at run time. */
#include "kernels.h"

#include <stdlib.h>
#include <string.h>

#define KERNEL_SET(name)                                                                           \
    extern const tw_kernels_f64 kernels_##name##_f64;                                              \
    extern const tw_kernels_f32 kernels_##name##_f32;                                              \
    static const tw_kernels name = {#name, &kernels_##name##_f64, &kernels_##name##_f32}

KERNEL_SET(baseline);
#ifdef __x86_64__
KERNEL_SET(avx2);
KERNEL_SET(avx512);
static const tw_kernels vnni = {"avx512-vnni", &kernels_avx512_f64, &kernels_avx512_f32};
#endif

const tw_kernels *tw_kernels_supported(size_t index)
{
#ifdef __x86_64__
    if (index == 1 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return &avx2;
    if (index == 2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq"))
        return &avx512;
    if (index == 3 && __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw"))
        return &vnni;
#endif
    return index == 0 ? &baseline : NULL;
}

const tw_kernels *tw_kernels_for_this_cpu(void)
{
    const char *widest = getenv("TALWEG_INSTRUCTIONS");
    const tw_kernels *chosen = &baseline;
    for (size_t i = 1; tw_kernels_supported(i); i++) {
        if (widest && strcmp(widest, chosen->instructions) == 0)
            break;
        chosen = tw_kernels_supported(i);
    }
    return chosen;
}

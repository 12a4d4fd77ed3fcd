/* Prints the machine's limits: float64 operations a second, bytes a second read from memory, and
 * the threads that both used. Build it for the host's own instructions, with contraction on. */
#include "now.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

#if defined __AVX512F__
enum { LANES = 8, CHAINS = 24 };
#elif defined __AVX__
enum { LANES = 4, CHAINS = 12 };
#elif defined __aarch64__
enum { LANES = 2, CHAINS = 24 };
#else
enum { LANES = 2, CHAINS = 12 };
#endif
enum { ROUNDS = 2000000, TRIALS = 10, STREAMS = 4, BYTES = 1 << 30 };

typedef double vector __attribute__((vector_size(LANES * sizeof(double))));

/* Independent chains hide the latency of a multiply-add, and all stay in registers. */
static void multiply_add(void)
{
    volatile double opaque = 0.5;
    const vector half = (vector){0} + opaque;
    vector chains[CHAINS];
    for (int k = 0; k < CHAINS; k++)
        chains[k] = half + (double)k;
    for (int round = 0; round < ROUNDS; round++)
#pragma GCC unroll 24
        for (int k = 0; k < CHAINS; k++)
            chains[k] = chains[k] * half + half;
    for (int k = 0; k < CHAINS; k++)
        for (int lane = 0; lane < LANES; lane++)
            opaque += chains[k][lane];
}

/* Several streams keep more loads in flight than one does. */
static void read_all(const vector *memory, size_t count)
{
    const size_t part = count / STREAMS;
    vector sums[STREAMS] = {{0}};
#pragma omp for schedule(static)
    for (size_t i = 0; i < part; i++)
        for (int k = 0; k < STREAMS; k++)
            sums[k] += memory[k * part + i];
    volatile double opaque = 0;
    for (int k = 0; k < STREAMS; k++)
        for (int lane = 0; lane < LANES; lane++)
            opaque += sums[k][lane];
}

int main(void)
{
    const size_t count = BYTES / sizeof(vector);
    const int threads = omp_get_max_threads();
    vector *memory = aligned_alloc(sizeof(vector), BYTES);
    if (!memory)
        return EXIT_FAILURE;
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < count; i++)
        memory[i] = (vector){1};

    double computing = INFINITY, reading = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        const double began = now();
#pragma omp parallel
        multiply_add();
        const double between = now();
#pragma omp parallel
        read_all(memory, count);
        reading = fmin(reading, now() - between);
        computing = fmin(computing, between - began);
    }
    free(memory);
    printf("%g %g %d\n", 2.0 * LANES * CHAINS * ROUNDS * threads / computing, BYTES / reading,
           threads);
    return EXIT_SUCCESS;
}

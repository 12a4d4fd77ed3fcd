/* Seeded streams. The start, the order of rows and a method's own randomness each have one. */
#ifndef TALWEG_RANDOM_H
#define TALWEG_RANDOM_H

#include <talweg/host.h>

struct tw_random {
    const tw_host *host;
};

/* In [0, 1), with 32 random bits. */
static inline double tw_uniform(tw_random *random)
{
    return random->host->uniform(random);
}

static inline double tw_normal(tw_random *random)
{
    return random->host->normal(random);
}

#endif

/* The sequential inverse (Bishop 5.4.3) in a form that survives a tiny alpha. It carries the upper
 * triangle R with R'R = P^-1 = alpha I + penalty + sum of b b', and absorbs the vectors b by
 * Householder reflections, so nothing of the size of 1 / alpha ever has to cancel. A model's
 * structure gives the sum itself far faster, so that is factored where it is well conditioned. */
#ifndef TALWEG_KIT_SEQUENTIAL_H
#define TALWEG_KIT_SEQUENTIAL_H

#include <talweg/kit/outer.h>

typedef struct tw_sequential {
    double *r; /* [size x size] */
    size_t n, size;
    const size_t *chosen;
    double *rows, *reflectors, *work;
} tw_sequential;

/* `source` is open with TW_OUTER_PASSES. */
tw_status tw_sequential_open(tw_sequential *s, tw_scope *scope, size_t n, const tw_outer *source);

/* For the `size` variables in `chosen`, which rise; NULL stands for all. */
tw_status tw_sequential_absorb(tw_sequential *s, tw_outer *source, tw_run *run, const tw_point *at,
                               double alpha, const size_t *chosen, size_t size);

/* P, size x size. `p` may be s->r, which is then lost. */
tw_status tw_sequential_invert(const tw_sequential *s, double *p);

#endif

/* The sizes against which the method measures everything, so that no unit matters. They are the
 * largest met so far. */
#ifndef LAGRANGIAN_SCALES_H
#define LAGRANGIAN_SCALES_H

#include "augmented.h"

typedef struct scales {
    double *x;    /* [n] */
    double f, *c; /* how much f and each c [m] change when every variable moves by its size */
    double *work; /* [n + m] */
} scales;

tw_status scales_init(scales *s, tw_run *run);

/* Both take a's latest point. After the first, all are positive. */
void scales_begin(scales *s, const augmented *a);
void scales_follow(scales *s, const augmented *a);

#endif

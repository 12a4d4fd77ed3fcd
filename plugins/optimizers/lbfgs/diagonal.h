#ifndef LBFGS_DIAGONAL_H
#define LBFGS_DIAGONAL_H

#include "pairs.h"

/* Teaches the latest pair to a diagonal initial matrix d [n], whose scale does not matter. */
void diagonal_update(const pairs *p, double *d);

#endif

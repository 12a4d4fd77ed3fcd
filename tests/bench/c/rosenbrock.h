/* One problem for several libraries' L-BFGS. Each with_*.c is linked with rosenbrock.c. */
#ifndef BENCH_ROSENBROCK_H
#define BENCH_ROSENBROCK_H

#include <stdbool.h>
#include <stddef.h>

enum { MEMORY = 10 }; /* the steps that every library remembers */

/* The extended Rosenbrock function of an even number of variables. `g` may be NULL. */
double rosenbrock(size_t n, const double *x, double *g);

/* Moves each row of x, [count x n], to a point whose value is at most `target`. */
bool minimize_each(size_t count, size_t n, double *x, double target);

#endif

/* Sparse Jacobians and Hessians of formulas. Where one would be too large, the graph fails with
 * TW_UNFIT, so build a Hessian after everything else. */
#ifndef TALWEG_KIT_FORMULA_SPARSE_H
#define TALWEG_KIT_FORMULA_SPARSE_H

#include <talweg/kit/formula/expansion.h>
#include <talweg/kit/formula/tape.h>
#include <talweg/problem.h>

typedef struct sparse_derivative {
    tw_pattern pattern;
    tape *tape;
    size_t direct;                /* entries that the tape writes; the expansion has the others */
    GRAPH_LIST(uint32_t) doubled; /* entries that stand for two, as z[i]*z[j] does at i = j */
    expansion expansion;
} sparse_derivative;

/* Of m functions of n variables. Each item's `value` is a function, and its `input` the load from
 * ARRAY_V of its multiplier, which gives its loop and its rows. */
void sparse_jacobian(graph *g, const slope_list *functions, size_t m, size_t n,
                     sparse_derivative *d);
/* The lower triangle, for a scalar. */
void sparse_hessian(graph *g, term f, size_t n, sparse_derivative *d);
void sparse_run(const sparse_derivative *d, const double *x, const double *v, double *entries);

#endif

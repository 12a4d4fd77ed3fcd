/* Sparse Jacobians and Hessians of formulas. Where one would be too large, the graph fails with
 * TW_UNFIT, so build a Hessian after everything else. */
#pragma once

#include "tape.h"

#define SPARSE_MAX_ENTRIES 60000000 /* about 1 GB, with the pattern */

/* Row `row` gains values[coefficient] times row `source`. */
typedef struct expansion_part {
    uint32_t row, source, coefficient;
} expansion_part;

typedef GRAPH_LIST(expansion_part) expansion_parts;

typedef struct expansion_row {
    uint32_t part, entry; /* its first; the next row's are its ends */
    uint32_t width;       /* columns from here on are left out */
} expansion_row;

/* Sparse rows, each a linear combination of earlier ones; the first n are those of the identity.
 * The patterns are found once. The coefficients and the rows' entries share one array of values. */
typedef struct expansion {
    size_t n, given;                /* values[given + k] belongs to entry k, and entry 0 is a 1 */
    GRAPH_LIST(expansion_row) rows; /* and one more, that ends the last */
    expansion_parts parts;
    GRAPH_LIST(uint32_t) columns;
    uint32_t *seen;
    double *values, *dense;
} expansion;

void twf_expansion_open(graph *g, expansion *e, size_t n, size_t given);
/* Adds `count` rows, which the parts number from 0, and empties the list. In a triangle, the kth
 * of them ends at column k. */
void twf_expansion_add(graph *g, expansion *e, size_t count, expansion_parts *parts, bool triangle);
void twf_expansion_close(graph *g, expansion *e);
void twf_expansion_run(const expansion *e);

typedef struct sparse_derivative {
    tw_pattern pattern;
    tape *tape;
    size_t direct;                /* entries that the tape writes; the expansion has the others */
    GRAPH_LIST(uint32_t) doubled; /* entries that stand for two, as z[i]*z[j] does at i = j */
    expansion expansion;
} sparse_derivative;

/* Of m functions of n variables. Each item's `value` is a function, and its `input` the load from
 * ARRAY_V of its multiplier, which gives its loop and its rows. */
void twf_sparse_jacobian(graph *g, const partial_list *functions, size_t m, size_t n,
                         sparse_derivative *d);
/* The lower triangle, for a scalar. */
void twf_sparse_hessian(graph *g, term f, size_t n, sparse_derivative *d);
void twf_sparse_run(const sparse_derivative *d, const double *x, const double *v, double *entries);

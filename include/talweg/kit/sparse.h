/* P K P' = L D L' for a symmetric indefinite K, with its inertia: the multifrontal method of Duff
 * and Reid, ACM TOMS 9 (1983). D has blocks of order 1 and 2.
 *
 * The ordering (AMD) and the tree of fronts are found once. A pivot that would be unstable waits
 * for a later front, so the zeros on a KKT matrix's diagonal need no regularization. A small matrix
 * is a single dense front. */
#ifndef TALWEG_KIT_SPARSE_H
#define TALWEG_KIT_SPARSE_H

#include <talweg/problem.h>

typedef struct inertia {
    size_t negative, zero;
    double least; /* the smallest size of a pivot */
} inertia;

typedef struct front {
    uint32_t first, width; /* its own pivots, as a stretch of `order` */
    uint32_t parent;       /* the number of fronts, for a root */
    uint32_t children;
    size_t entries_end;    /* in `by_front` */
    uint32_t postponed_in; /* pivots that its children have left to it */
} front;

/* What a front leaves to its parent: a packed lower triangle, with its postponed pivots first. */
typedef struct remainder_block {
    uint32_t size, postponed;
    size_t indices, values; /* offsets in the two stacks */
} remainder_block;

/* An entry as its front assembles it. */
typedef struct placed {
    uint32_t row, column;
    double value;
} placed;

typedef struct pivot {
    uint32_t index;
    uint32_t length;          /* of its column of L */
    double inverse, coupling; /* D^-1: on the diagonal, and between this pivot and the next */
} pivot;

/* Postponed pivots make fronts larger than the analysis foresaw, so these arrays can grow. */
typedef struct growing {
    void *data;
    size_t capacity;
} growing;

typedef struct frontal {
    double *diagonal; /* [size] K's diagonal, which the caller fills */
    double *entries; /* [count] K's entries in the patterns, end to end; they add to the diagonal */

    size_t primal; /* set by the caller: the rows after these are constraints, listed last */

    tw_scope *scope;
    size_t size, count, front_count;
    uint32_t *rows, *columns, *by_front; /* [count] */
    placed *sorted;                      /* [count] balanced, in the order of `by_front` */
    uint32_t *order, *place;             /* [size] */
    front *fronts;
    remainder_block *stack;
    pivot *pivots;
    double threshold; /* the least ratio of a pivot to the entries that it eliminates */
    double *balance, *right, *residual; /* [size] */
    uint32_t *members;                  /* [size] the rows of the current front */
    growing dense, panel, stack_indices, stack_values, l_rows, l_values;
} frontal;

/* A part of K's pattern, moved down by `row_offset`. Each pair is listed in one triangle only. */
typedef struct frontal_part {
    tw_pattern pattern;
    size_t row_offset;
} frontal_part;

/* TW_UNFIT, with the size, where the factor would not fit in memory. */
tw_status frontal_open(frontal *f, tw_scope *scope, size_t size, const frontal_part *parts,
                       size_t part_count);

tw_status frontal_factor(frontal *f, inertia *found);

/* x = K^-1 x. A zero pivot contributes nothing. */
void frontal_solve(const frontal *f, double *x);

/* The same with iterative refinement. Where the residual stays large, later factors choose their
 * pivots more strictly, and the result is false if factoring again is thus worth while. */
bool frontal_solve_refined(frontal *f, double *x);

/* For the two source files. */
static inline tw_status frontal_reserve(frontal *f, growing *array, size_t count, size_t size)
{
    if (count <= array->capacity && array->data)
        return TW_OK;
    void *data = tw_resize(f->scope, array->data, count + count / 2, size);
    if (!data)
        return TW_NO_MEMORY;
    *array = (growing){data, count + count / 2};
    return TW_OK;
}

#endif

/* Sparse rows, each a linear combination of earlier ones. The patterns are found once; the
 * coefficients and the rows' entries share one array of values, which a run brings up to date.
 * The first n rows are those of the identity. */
#ifndef TALWEG_KIT_FORMULA_EXPANSION_H
#define TALWEG_KIT_FORMULA_EXPANSION_H

#include <talweg/kit/formula/graph.h>

#define SPARSE_MAX_ENTRIES 60000000

/* Row `row` gains values[coefficient] times row `source`. */
typedef struct expansion_part {
    uint32_t row, source, coefficient;
} expansion_part;

typedef GRAPH_LIST(expansion_part) expansion_parts;

typedef struct expansion_row {
    uint32_t part, entry; /* its first; the next row's are its ends */
    uint32_t width;       /* columns from here on are left out */
} expansion_row;

typedef struct expansion {
    size_t n, given;                /* values[given + k] belongs to entry k, and entry 0 is a 1 */
    GRAPH_LIST(expansion_row) rows; /* and one more, that ends the last */
    expansion_parts parts;
    GRAPH_LIST(uint32_t) columns;
    uint32_t *seen;
    double *values, *dense;
} expansion;

void expansion_open(graph *g, expansion *e, size_t n, size_t given);
/* Adds `count` rows, which the parts number from 0, and empties the list. In a triangle, the kth
 * of them ends at column k. */
void expansion_add(graph *g, expansion *e, size_t count, expansion_parts *parts, bool triangle);
void expansion_close(graph *g, expansion *e);
void expansion_run(const expansion *e);

#endif

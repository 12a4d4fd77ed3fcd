/* Derivatives, as further terms of the same graph. */
#ifndef TALWEG_KIT_FORMULA_DERIVE_H
#define TALWEG_KIT_FORMULA_DERIVE_H

#include <talweg/kit/formula/graph.h>

/* A derivative with respect to a load from the variables, or to a sum. */
typedef struct slope {
    term input, value;
} slope;

typedef GRAPH_LIST(slope) slope_list;

/* The gradient of the total of weight * t over `loop`, with the weight held fixed. It replaces
 * `slopes`; each slope has a value at each point of its input's loop. */
void derive_total(graph *g, term t, term weight, uint32_t loop, slope_list *slopes);

/* Likewise at each single point, and with the sums taken for independent variables. */
void derive_local(graph *g, term t, term weight, slope_list *slopes);

/* Replaces each value by its derivative along the direction in ARRAY_V. */
void derive_along(graph *g, slope *slopes, size_t count);

#endif

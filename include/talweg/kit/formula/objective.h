/* A scalar term as a problem's objective, with all its derivatives. */
#ifndef TALWEG_KIT_FORMULA_OBJECTIVE_H
#define TALWEG_KIT_FORMULA_OBJECTIVE_H

#include <talweg/kit/formula/sparse.h>

/* The problem's functions take this as `self`, so it comes first in a plugin's state. */
typedef struct objective {
    graph *graph;
    term f;
    size_t n;
    tape *value, *gradient, *product;
    sparse_derivative hessian;
    bool hessian_tried;
    double *scratch; /* for a dense Hessian */
} objective;

/* Needs problem->n. Compile any other tape of the graph first. */
tw_status objective_init(objective *o, graph *g, term f, const tw_node *where, tw_problem *problem);

#endif

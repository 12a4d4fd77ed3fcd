/* A tape computes some terms of a graph. It is a series of passes: scalars are computed one by
 * one, and a loop a block of points at a time, on several threads if it is long. Its results do
 * not depend on the number of threads. One tape runs on one thread's behalf at a time. */
#ifndef TALWEG_KIT_FORMULA_TAPE_H
#define TALWEG_KIT_FORMULA_TAPE_H

#include <talweg/kit/formula/derive.h>

#define TAPE_BLOCK 128 /* points; some 30 blocks fit the first cache */

typedef struct tape tape;

/* What becomes of a term at each point of `loop`. OP_STORE and OP_SCATTER set and add to places
 * in an array; OP_COPY hands it to a visitor, as column `map.offset` of a block. */
typedef struct tape_output {
    operation action;
    term value;
    uint32_t loop;
    graph_array array;
    graph_map map;
} tape_output;

typedef GRAPH_LIST(tape_output) tape_outputs;

/* Stores the values side by side, from `offset` on. */
void tape_store(graph *g, tape_outputs *outputs, term t, uint32_t loop, graph_array array,
                size_t offset);
/* Adds the slopes in the variables to a gradient in ARRAY_OUT. */
void tape_scatter(graph *g, tape_outputs *outputs, const slope_list *slopes);

/* Frees the outputs. NULL once the graph has failed. */
tape *tape_compile(graph *g, tape_outputs *outputs);
void tape_run(const tape *t, const double *x, const double *v, double *out, double *aside);

/* Takes the blocks of the points first, ..., first + count - 1. A block is stored by columns of
 * TAPE_BLOCK entries, and is the visitor's to overwrite. Each thread gets its blocks in order. */
typedef struct tape_visitor {
    void (*take)(void *context, int thread, size_t first, size_t count, double *block);
    void *context;
    size_t first, count;
} tape_visitor;

void tape_visit(const tape *t, const double *x, double *aside, const tape_visitor *visitor);
/* The most threads that it will use. */
int tape_threads(const tape *t);

/* The values over `loop` of a term that does not vary, in the graph's scope, or NULL. */
double *tape_tabulate(graph *g, term t, uint32_t loop);

#endif

/* A tape's insides, which tape.c writes and machine.c runs. */
#ifndef TALWEG_KIT_FORMULA_MACHINE_H
#define TALWEG_KIT_FORMULA_MACHINE_H

#include <talweg/kit/formula/tape.h>

#define MAX_CHUNKS 64

/* to = op(a, b), on scalars or on blocks. The others are:
 *   OP_LOAD     to = array[b]       on blocks, b is the number of an access
 *   OP_STORE    array[b] = a
 *   OP_SCATTER  array[b] += a
 *   OP_SUM      the pass's total number b += a, which ends up in the scalar `to`
 *   OP_COPY     to = a */
typedef struct instruction {
    uint8_t op, array;
    bool scalar_a, scalar_b; /* among blocks */
    uint32_t to, a, b;
} instruction;

typedef struct tape_access {
    const double *data; /* for ARRAY_DATA */
    graph_map map;
} tape_access;

/* A thread takes whole chunks of points, and totals are added chunk by chunk. */
typedef struct tape_pass {
    size_t begin, end; /* its instructions */
    bool scalar, parallel, visited;
    bool alternate; /* even chunks go before odd ones, since neighbours add to the same places */
    size_t points, chunk_size, chunks, totals;
} tape_pass;

struct tape {
    GRAPH_LIST(instruction) code;
    GRAPH_LIST(tape_access) accesses;
    GRAPH_LIST(tape_pass) passes;
    const tw_kernels_f64 *kernels;
    double *scalars;
    double *blocks; /* block_count for each thread */
    double *totals; /* a pass's, for each chunk */
    double *work;   /* values that go from one pass to another */
    size_t block_count, work_size;
    int threads;
};

#endif

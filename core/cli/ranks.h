/* The ranks of `mpirun talweg run`. They share a file system, so they pass on only the folder's
 * name and how they fared. MPI lives in a module of its own, which no other command has to load. */
#ifndef CLI_RANKS_H
#define CLI_RANKS_H

#include "context.h"

typedef struct ranks {
    int rank, count;
    bool crowded; /* another rank is on this machine */
    /* The largest of all ranks' values. */
    int (*agree)(int value);
    /* Rank 0's bytes, to all. */
    void (*share)(char *bytes, int size);
    void (*leave)(void);
} ranks;

/* A single rank, unless a launcher started several. */
tw_status ranks_join(tw_scope *scope, ranks *r);

#endif

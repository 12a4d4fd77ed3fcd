/* The ranks of `mpirun talweg run`. They share a file system, so they pass on only the folder's
 * name and whether they succeeded. MPI lives in a module of its own, which no other command has to
 * load. */
#pragma once

#include "cli/command.h"

typedef struct ranks {
    int rank, count;
    size_t on_this_machine, on_these_cores; /* the launcher's ranks, this one too */
    /* The largest of all ranks' values. */
    int (*agree)(int value);
    /* Rank 0's bytes, to all. */
    void (*share)(char *bytes, int size);
    void (*leave)(void *unused);
} ranks;

/* A single rank, unless a launcher started several with the same command. It leaves MPI when the
 * scope closes. */
tw_status ranks_join(tw_scope *scope, const arguments *a, ranks *r);

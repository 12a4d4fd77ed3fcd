/* All that talweg asks of MPI. */
#include "cli/ranks.h"

#include <mpi.h>
#include <sched.h>
#include <time.h>

/* A blocking call would spin, and take a core from the runs that are still being timed. */
static int agree(int value)
{
    MPI_Request request;
    int largest = value, done = 0;
    MPI_Iallreduce(&value, &largest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, &request);
    while (MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return largest;
}

static void share(char *bytes, int size)
{
    MPI_Bcast(bytes, size, MPI_CHAR, 0, MPI_COMM_WORLD);
}

static void leave(void *unused)
{
    (void)unused;
    MPI_Finalize();
}

/* A launcher may have bound each rank to cores of its own, to a socket, or not at all. */
static size_t ranks_on_these_cores(MPI_Comm machine, int count)
{
    cpu_set_t mine = {0};
    size_t sharing = 0;
    sched_getaffinity(0, sizeof mine, &mine);
    for (int rank = 0; rank < count; rank++) {
        cpu_set_t theirs = mine;
        MPI_Bcast(&theirs, sizeof theirs, MPI_BYTE, rank, machine);
        CPU_AND(&theirs, &theirs, &mine);
        sharing += CPU_COUNT(&theirs) > 0;
    }
    return tw_larger(sharing, 1);
}

static void join(ranks *r)
{
    MPI_Comm machine;
    int neighbours;
    *r = (ranks){.agree = agree, .share = share, .leave = leave};
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &r->rank);
    MPI_Comm_size(MPI_COMM_WORLD, &r->count);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    r->on_this_machine = (size_t)neighbours;
    r->on_these_cores = ranks_on_these_cores(machine, neighbours);
    MPI_Comm_free(&machine);
}

__attribute__((visibility("default"))) void (*const talweg_ranks_join)(ranks *) = join;

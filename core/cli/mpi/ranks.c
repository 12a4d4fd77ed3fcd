/* All that talweg asks of MPI. */
#include "cli/ranks.h"

#include <mpi.h>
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

static void leave(void)
{
    MPI_Finalize();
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
    MPI_Comm_free(&machine);
    r->crowded = neighbours > 1;
}

__attribute__((visibility("default"))) void (*const talweg_ranks_join)(ranks *) = join;

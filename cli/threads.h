/* The command's share of the machine's cores. */
#pragma once

#include "base/context.h"

/* Undoes the binding that OMP_PROC_BIND gave this process as it loaded, which workers would
 * inherit, and keeps the default number of threads within a cgroup's quota. */
void threads_start(void);

/* The threads for each of `jobs` workers, where `ranks` commands run on these cores. */
int threads_share(size_t jobs, size_t ranks);

/* Sets the environment that workers of so many threads inherit. */
tw_status threads_set_for_workers(int threads, bool shared);

/* For a worker: makes its waiting threads sleep at once while other processes compete for its
 * cores. The number of threads stays, and so do the results. */
void threads_throttle_under_contention(void);

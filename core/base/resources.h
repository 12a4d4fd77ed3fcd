/* What this process may use of the machine, under its cgroups and its resource limits. */
#pragma once

#include <talweg/scope.h>

/* The tightest limit of the process's cgroup and those above it, in version 1 or 2; else infinity.
 * `root` goes before /proc and /sys, and is "" outside tests. */
double cgroup_cores(const char *root);
double cgroup_free_bytes(const char *root);

/* The first or second number after `label` in a file of the kernel's; else NaN, as for "max". */
double kernel_number(const char *folder, const char *name, const char *label, int skip);

double clock_seconds(void);

/* For tw_room. */
tw_status memory_check(tw_scope *scope, double bytes, const char *what, const char *advice);

/* OpenBLAS maps a buffer for each of its threads and for each caller. Where `ulimit -v` or `-d`
 * forbids that, it tries again for ever, so the room for `count` buffers is tried beforehand. */
bool blas_buffers_fit(size_t count);
/* Under such a limit, makes OpenBLAS map now all that it can need, before data takes the room. */
tw_status blas_reserve(tw_scope *scope);

#define BLAS_ADVICE "raise `ulimit -v` or `-d`, or lower OMP_NUM_THREADS"

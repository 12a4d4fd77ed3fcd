#include "cli/threads.h"

#include "base/resources.h"

#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* How long a thread spins before it sleeps. libgomp's own 300,000 turns last milliseconds, for
 * which a waiting thread keeps the core from the thread that it waits for, if the machine is busy.
 * These last about 25 microseconds, which is what waking a thread costs. */
#define SPIN_COUNT "1000"

static cpu_set_t allowed_cpus;

/* Runs before libgomp binds this thread and before OpenBLAS maps a buffer for each of its threads.
 * getenv does not work yet. */
static void before_libraries(int argc, char **argv, char **environment)
{
    static const char name[] = "OMP_NUM_THREADS=";
    (void)argc;
    (void)argv;
    size_t threads = sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus) == 0
                         ? (size_t)CPU_COUNT(&allowed_cpus)
                         : 1;
    for (; *environment; environment++)
        if (strncmp(*environment, name, strlen(name)) == 0) {
            const size_t wanted = strtoul(*environment + strlen(name), NULL, 10);
            threads = wanted && wanted < threads ? wanted : threads;
        }
    if (!blas_buffers_fit(threads)) {
        dprintf(STDERR_FILENO, "talweg: out of memory for OpenBLAS's threads; " BLAS_ADVICE "\n");
        _exit(1);
    }
}

__attribute__((section(".preinit_array"),
               used)) static void (*const preinit)(int, char **, char **) = before_libraries;

void threads_start(void)
{
    if (omp_get_proc_bind() != omp_proc_bind_false && CPU_COUNT(&allowed_cpus))
        sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    if (!getenv("OMP_NUM_THREADS"))
        omp_set_num_threads((int)fmax(1, fmin(omp_get_max_threads(), cgroup_cores(""))));
}

int threads_share(size_t jobs, size_t ranks)
{
    /* OMP_NUM_THREADS is meant for each rank. */
    const size_t workers = jobs * (getenv("OMP_NUM_THREADS") ? 1 : ranks);
    return (int)tw_larger((size_t)omp_get_max_threads() / workers, 1);
}

char **threads_environment(tw_scope *scope, int threads, bool shared)
{
    size_t inherited = 0, count = 0;
    while (environ[inherited])
        inherited++;
    char **list = TW_NEW(scope, char *, inherited + 4);
    if (!list)
        return NULL;
    list[count++] = tw_format(scope, "OMP_NUM_THREADS=%d", threads);
    if (shared) /* each worker would bind its threads from the first core on */
        list[count++] = "OMP_PROC_BIND=false";
    if (!getenv("GOMP_SPINCOUNT") && !getenv("OMP_WAIT_POLICY"))
        list[count++] = "GOMP_SPINCOUNT=" SPIN_COUNT;
    for (size_t i = 0, own = count; list[0] && i < inherited; i++) {
        bool replaced = false;
        for (size_t k = 0; k < own; k++)
            replaced |= strncmp(list[k], environ[i], strcspn(list[k], "=") + 1) == 0;
        if (!replaced)
            list[count++] = environ[i];
    }
    return list[0] ? list : NULL;
}

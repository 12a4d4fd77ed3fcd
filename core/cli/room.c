/* OpenBLAS maps a buffer for each thread as it loads, and one more at its first call. Where a cap
 * on memory forbids that, it tries again for ever. So this looks first, before any library starts.
 */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#ifdef __x86_64__
enum { BUFFER_MB = 128 };
#else
enum { BUFFER_MB = 32 };
#endif

enum { SPARE_MB = 16 }; /* for a thread's stack, and what is allocated in between */

static int is_capped(int resource)
{
    struct rlimit cap;
    return getrlimit(resource, &cap) == 0 && cap.rlim_cur != RLIM_INFINITY;
}

/* getenv does not work yet. */
static size_t thread_count(char **environment)
{
    static const char name[] = "OMP_NUM_THREADS=";
    cpu_set_t cpus;
    size_t count = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    for (; *environment; environment++)
        if (strncmp(*environment, name, strlen(name)) == 0) {
            const size_t wanted = strtoul(*environment + strlen(name), NULL, 10);
            count = wanted && wanted < count ? wanted : count;
        }
    return count;
}

static void check_room(int argc, char **argv, char **environment)
{
    (void)argc;
    (void)argv;
    if (!is_capped(RLIMIT_AS) && !is_capped(RLIMIT_DATA))
        return;
    const size_t threads = thread_count(environment),
                 megabytes = (threads + 1) * (BUFFER_MB + SPARE_MB);
    void *room = mmap(NULL, megabytes << 20, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED) {
        dprintf(STDERR_FILENO,
                "talweg: out of memory: OpenBLAS and its threads reserve %zu MB; raise `ulimit -v` "
                "or `-d`%s\n",
                megabytes, threads > 1 ? ", or lower OMP_NUM_THREADS" : "");
        _exit(1);
    }
    munmap(room, megabytes << 20);
}

__attribute__((section(".preinit_array"),
               used)) static void (*const before_libraries)(int, char **, char **) = check_room;

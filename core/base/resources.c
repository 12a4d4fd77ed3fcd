#include "base/resources.h"

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

double kernel_number(const char *folder, const char *name, const char *label, int skip)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    double numbers[2] = {NAN, NAN};
    for (char line[128]; file && isnan(numbers[0]) && fgets(line, sizeof line, file);)
        if (strncmp(line, label, strlen(label)) == 0)
            sscanf(line + strlen(label), "%lf %lf", &numbers[0], &numbers[1]);
    if (file)
        fclose(file);
    return numbers[skip];
}

static double cores_of(const char *group, bool version_2)
{
    const double quota = kernel_number(group, version_2 ? "cpu.max" : "cpu.cfs_quota_us", "", 0);
    const double period =
        kernel_number(group, version_2 ? "cpu.max" : "cpu.cfs_period_us", "", version_2);
    return quota > 0 ? quota / period : NAN;
}

/* The kernel drops cached files before it enforces the limit, so they count as free. */
static double free_bytes_of(const char *group, bool version_2)
{
    const char *const *name =
        version_2 ? (const char *[]){"memory.max", "memory.current", "active_file", "inactive_file"}
                  : (const char *[]){"memory.limit_in_bytes", "memory.usage_in_bytes",
                                     "total_active_file", "total_inactive_file"};
    const double used = kernel_number(group, name[1], "", 0) -
                        kernel_number(group, "memory.stat", name[2], 0) -
                        kernel_number(group, "memory.stat", name[3], 0);
    return kernel_number(group, name[0], "", 0) - fmax(used, 0);
}

/* A line of /proc/self/cgroup is ID:CONTROLLERS:PATH, with no controllers in version 2. A container
 * may have its own group mounted at the top, which the way up from PATH reaches too. */
static double cgroup_limit(const char *root, const char *controller,
                           double (*limit_of)(const char *, bool))
{
    char line[PATH_MAX], group[PATH_MAX], wanted[32], listed[128];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    snprintf(wanted, sizeof wanted, ",%s,", controller);
    FILE *file = fopen(line, "re");
    double least = INFINITY;
    while (file && fgets(line, sizeof line, file)) {
        char *path = line;
        strsep(&path, ":");
        const char *controllers = strsep(&path, ":");
        snprintf(listed, sizeof listed, ",%s,", path ? controllers : "");
        if (!path || (*controllers && !strstr(listed, wanted)))
            continue;
        const char *top =
            group + snprintf(group, sizeof group, "%s/sys/fs/cgroup/%s", root, controllers);
        strncat(group, strsep(&path, "\n"), sizeof group - strlen(group) - 1);
        for (char *end = strchr(group, 0); end >= top; end = strrchr(group, '/')) {
            *end = 0;
            least = fmin(least, limit_of(group, !*controllers));
        }
    }
    if (file)
        fclose(file);
    return least;
}

double cgroup_cores(const char *root)
{
    return cgroup_limit(root, "cpu", cores_of);
}

double cgroup_free_bytes(const char *root)
{
    return cgroup_limit(root, "memory", free_bytes_of);
}

static double limit_on(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY
               ? (double)limit.rlim_cur
               : INFINITY;
}

static double free_bytes(void)
{
    const double addresses =
        limit_on(RLIMIT_AS) - 1024 * kernel_number("/proc/self", "status", "VmSize:", 0);
    const double data =
        limit_on(RLIMIT_DATA) - 1024 * kernel_number("/proc/self", "status", "VmData:", 0);
    const double machine = 1024 * kernel_number("/proc", "meminfo", "MemAvailable:", 0);
    return fmin(fmin(machine, cgroup_free_bytes("")), fmin(addresses, data));
}

tw_status memory_check(tw_scope *scope, double bytes, const char *what, const char *advice)
{
    const double not_worth_asking = 3e7, usable_share = 0.9;
    const double available = bytes < not_worth_asking ? INFINITY : fmax(free_bytes(), 0);
    if (bytes <= usable_share * available)
        return TW_OK;
    return tw_unfit(scope, "%s needs %.*f GB, and %.1f GB are free%s%s", what, bytes < 1e10,
                    bytes / 1e9, available / 1e9, advice ? "; " : "", advice ? advice : "");
}

/* OpenBLAS's BUFFER_SIZE, and 16 MB for a thread's stack and what is allocated in between. */
#ifdef __x86_64__
enum { BLAS_BUFFER_MB = 128 + 16 };
#else
enum { BLAS_BUFFER_MB = 32 + 16 };
#endif

/* OpenBLAS exports these; a freed buffer stays mapped for the next caller. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);
int openblas_get_num_threads(void);

static bool is_limited(void)
{
    return isfinite(limit_on(RLIMIT_AS)) || isfinite(limit_on(RLIMIT_DATA));
}

bool blas_buffers_fit(size_t count)
{
    const size_t bytes = count * BLAS_BUFFER_MB << 20;
    if (!is_limited())
        return true;
    void *trial = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

tw_status blas_reserve(tw_scope *scope)
{
    static atomic_int reserved_threads; /* OpenBLAS's buffers are the process's too */
    const int threads = omp_get_max_threads();
    if (threads <= reserved_threads)
        return TW_OK;
    /* Each thread may call it, and it has yet to map the buffers of threads beyond its own. */
    const size_t count = is_limited() ? threads + fmax(threads - openblas_get_num_threads(), 0) : 0;
    if (!blas_buffers_fit(count))
        return tw_fail(scope, "out of memory: OpenBLAS needs %zu MB more; " BLAS_ADVICE,
                       count * BLAS_BUFFER_MB);
    void **buffers = TW_NEW(scope, void *, count);
    for (size_t i = 0; buffers && i < count; i++)
        buffers[i] = blas_memory_alloc(0);
    for (size_t i = 0; buffers && i < count; i++)
        blas_memory_free(buffers[i]);
    reserved_threads = buffers ? threads : 0;
    return tw_allocated(scope);
}

double clock_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

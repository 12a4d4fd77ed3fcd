#include "cli/ranks.h"

#include "plugin/loader.h"

#include <dlfcn.h>
#include <stdlib.h>

static int agree_alone(int value)
{
    return value;
}

/* Open MPI's launcher, and MPICH's or Slurm's. */
static bool launched_as_several(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE");
    size = size ? size : getenv("PMI_SIZE");
    return size && strtol(size, NULL, 10) > 1;
}

tw_status ranks_join(tw_scope *scope, ranks *r)
{
    *r = (ranks){.count = 1, .agree = agree_alone};
    if (!launched_as_several())
        return TW_OK;
    const char *folders[] = {built_in_folder(scope), core_folder(scope)};
    static const char *const places[] = {"mpi", "core/cli/mpi"}; /* installed, or only built */
    void *module = NULL;
    for (size_t i = 0; !module && i < TW_COUNT(places); i++) {
        const char *path =
            folders[i] ? tw_format(scope, "%s/%s/ranks.so", folders[i], places[i]) : NULL;
        module = path ? dlopen(path, RTLD_NOW | RTLD_GLOBAL) : NULL; /* for MPI's own plugins */
    }
    void (*const *join)(ranks *) = module ? dlsym(module, "talweg_ranks_join") : NULL;
    if (!join)
        return tw_refuse(scope, NULL,
                         "this talweg was built without MPI, so every rank would make every run; "
                         "rebuild it with MPI installed, or give each task a --shard");
    (*join)(r);
    return TW_OK;
}

/* What the numbers and the times depend on. */
#include "results/record.h"

#include "kit/kernels/kernels.h"

#include <omp.h>
#include <sys/utsname.h>

/* From OpenBLAS's cblas.h, which cannot be told from other CBLAS headers by its name. */
char *openblas_get_config(void);
char *openblas_get_corename(void);

static json_t *cpu_name(const char *otherwise)
{
    FILE *file = fopen("/proc/cpuinfo", "re");
    json_t *name = NULL;
    for (char line[256], text[200]; file && !name && fgets(line, sizeof line, file);)
        if (sscanf(line, "model name : %199[^\n]", text) == 1)
            name = json_text(text);
    if (file)
        fclose(file);
    return name ? name : json_text(otherwise);
}

json_t *machine_describe(tw_scope *scope)
{
    tw_context *context = context_of(scope);
    if (context->machine)
        return context->machine;
    struct utsname system = {0};
    char blas[32] = "", release[32] = "";
    uname(&system);
#pragma omp critical(talweg_machine) /* OpenBLAS builds the text in one static buffer */
    sscanf(openblas_get_config(), "%31s %31s", blas, release);
    context->machine = tw_json_keep(
        context->scope,
        json_pack("{s:o, s:i, s:o, s:s, s:o, s:s}", "cpu", cpu_name(system.machine), "cores",
                  omp_get_num_procs(), "blas",
                  json_sprintf("%s %s, %s", blas, release, openblas_get_corename()), "instructions",
                  tw_kernels_for_this_cpu()->instructions, "system",
                  json_sprintf("%s %s", system.sysname, system.machine), "version", tw_version()));
    return context->machine;
}

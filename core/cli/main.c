#include "results/results.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    tw_context *context = tw_context_new();
    const char *out = NULL, *sets[64];
    size_t count = 0;
    for (int i = 3; i + 1 < argc; i++) {
        if (!strcmp(argv[i], "--out"))
            out = argv[i + 1];
        if (!strcmp(argv[i], "--set"))
            sets[count++] = argv[i + 1];
    }
    json_t *results;
    tw_status status = pipeline_run(context->scope, argv[2], sets, count, out, &results);
    if (status == TW_OK && out)
        status = results_finish(context->scope, results, out);
    if (status != TW_OK) {
        explain(context->scope, status);
        fprintf(stderr, "%s\n", context->error);
        return 2;
    }
    json_dumpf(results, stdout, JSON_INDENT(1));
    const json_t *runs = json_object_get(results, "runs");
    int code = 0;
    for (size_t i = 0; i < json_array_size(runs); i++)
        code |= !job_succeeded(json_array_get(runs, i));
    tw_context_free(context);
    return code;
}

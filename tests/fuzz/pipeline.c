/* A pipeline from its text to its plan. Its last line, if it starts with `#set `, is a --set. */
#include "cli/set.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static tw_context *context;
    context = context ? context : tw_context_new();
    tw_scope *scope = tw_scope_open(context->scope);
    const char *text = tw_format(scope, "%.*s", (int)size, (const char *)bytes);
    const char *set = strstr(text, "#set "), *assignment = set ? set + strlen("#set ") : NULL;
    plan p;
    /* No path, so that nothing outside the empty folder is read or loaded. */
    if (!strchr(text, '/') && !strchr(text, '\\') &&
        plan_read_with(scope, "nowhere/fuzz.yaml", text, &assignment, set != NULL, &p) == TW_OK &&
        (!p.run_count || !plan_job(&p, p.run_count - 1).optimizer->label))
        abort();
    tw_scope_close(scope);
    return 0;
}

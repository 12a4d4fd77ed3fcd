/* Stored results through all the reports: results.json, then after a NUL the file trace.csv. */
#include "cli/stored_results.h"

#include "base/files.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static tw_context *context;
    context = context ? context : tw_context_new();
    tw_scope *scope = tw_scope_open(context->scope);
    const size_t length = strnlen((const char *)bytes, size), rest = length + (length < size);
    json_t *results;
    if (file_write(scope, "stored/results.json", NULL, 0, bytes, length) != TW_OK ||
        file_write(scope, "stored/trace.csv", NULL, 0, bytes + rest, size - rest) != TW_OK)
        abort();
    if (results_read(scope, "stored", &results) == TW_OK)
        results_finish(scope, results, "stored", NULL);
    tw_scope_close(scope);
    return 0;
}

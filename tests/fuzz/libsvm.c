#include "data.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const options[] = {"", "rows: 2, scale: 2"};
    return fuzz_reader("libsvm", options, TW_COUNT(options), bytes, size);
}

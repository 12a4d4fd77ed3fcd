#include "data.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const options[] = {"", "missing: mean, standardize: true",
                                          "missing: drop, rows: 2, scale: 2"};
    return fuzz_reader("idx", options, TW_COUNT(options), bytes, size);
}

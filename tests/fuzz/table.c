#include "data.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const options[] = {"",
                                          "missing: mean, standardize: true",
                                          "missing: drop, categorical: 1, rows: 3",
                                          "header: true, units: true, decimal: comma",
                                          "header: false, skip: 1, delimiter: space",
                                          "target: [1], drop: 2, names: {t: 1}",
                                          "encoding: utf-16",
                                          "missing: mean, scale: 2"};
    return fuzz_reader("csv", options, TW_COUNT(options), bytes, size);
}

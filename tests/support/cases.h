/* Pipelines' parts that several suites use. */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include "support/harness.h"

/* The minimum is 0, at (1, -2); a step of 0.1 multiplies the errors by 0.8 and 0.6. */
#define BOWL "{use: formula, variables: {x: 0, y: 0}, minimize: (x - 1)^2 + 2*(y + 2)^2}"
#define VALLEY "{use: formula, variables: {x: -1.2, y: 1}, minimize: (1 - x)^2 + 100*(y - x^2)^2}"
#define FAULTY BUILD_FOLDER "/tests/fixtures/faulty.so"
/* MPI itself leaks, and talks only through this machine's memory here. */
#define MPIRUN                                                                                     \
    "ASAN_OPTIONS=detect_leaks=0 mpirun --allow-run-as-root --oversubscribe --mca btl self,vader " \
    "--mca oob_tcp_if_include lo -n 2"

static inline json_t *parsed(const char *text)
{
    json_t *json = json_loads(text, 0, NULL);
    ck_assert_msg(json != NULL, "not JSON: %.500s", text);
    return keep_json(json);
}

static inline json_t *results_in(const char *folder)
{
    return parsed(read_text(tw_format(test_scope(), "%s/results.json", folder)));
}

#endif

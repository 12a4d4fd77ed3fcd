/* What a study is ranked by, and how its amounts are shown to people. */
#pragma once

#include "history.h"

/* A run reaches target k at a feasible f <= f* + t (f0 - f*), with t = target_shares[k]. */
#define TARGET_COUNT 4
extern const double target_shares[TARGET_COUNT];
extern const char *const target_names[TARGET_COUNT];

#define SAME_VALUE 1e-10 /* final values that differ by this share do so by rounding; empirical */

typedef struct measure {
    const char *name; /* as in rank_by */
    const char *noun; /* as in a sentence */
    int column;       /* of the trace, for a cost */
    bool is_cost;     /* spent to reach the targets; or else a value at the run's end */
    size_t cases;     /* numbers that each run gives: one for each target, or its one value */
} measure;

measure measure_of(const study *s);

/* Each gives "-" for a number that is not finite. */
tw_number_text format_number(double value, int digits);
tw_number_text format_seconds(double seconds);
tw_number_text format_count(double count);
/* A final value gets the digits to show `spread`, the width of its interval, unless that is 0. */
tw_number_text format_amount(const measure *m, double amount, double spread);
/* A median in the ranking: over several problems, it is a ratio to the best. */
tw_number_text format_median(const study *s, const measure *m, double median);

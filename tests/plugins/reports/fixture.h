/* Results made by hand, whose rankings and charts can be worked out on paper. */
#ifndef TESTS_REPORTS_FIXTURE_H
#define TESTS_REPORTS_FIXTURE_H

#include "support/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define TRACE_HEADER                                                                               \
    "iteration,seconds,value,gradient,hessian,hessian_vector,passes,objective,gradient_norm,"      \
    "violation,feasible"

static inline const char *dumped(const json_t *json)
{
    char *text = json_dumps(json, 0);
    assert_ok(tw_defer(test_scope(), free, text));
    return text;
}

static inline json_t *new_results(const char *rank_by)
{
    return keep_json(json_pack("{s:s, s:s, s:[], s:[]}", "name", "study", "rank_by", rank_by,
                               "problems", "runs"));
}

/* Sets the members that a JSON object's text gives, and returns `object`. */
static inline json_t *with(json_t *object, const char *members)
{
    ck_assert_int_eq(json_object_update_new(object, json_loads(members, 0, NULL)), 0);
    return object;
}

static inline json_t *add_problem(json_t *results, const char *name, const char *facts)
{
    json_t *problem = with(json_pack("{s:s}", "name", name), facts);
    ck_assert_int_eq(json_array_append_new(json_object_get(results, "problems"), problem), 0);
    return problem;
}

/* A run without a trace; an objective of NaN is null. */
static inline json_t *add_run(json_t *results, const char *problem, const char *optimizer, int seed,
                              double objective)
{
    json_t *run = json_pack("{s:s, s:s, s:s, s:i, s:s, s:o?, s:f}", "problem", problem, "optimizer",
                            optimizer, "method", optimizer, "seed", seed, "status",
                            isnan(objective) ? "crashed" : "converged", "objective",
                            json_real(objective), "violation", 0.0);
    ck_assert_int_eq(json_array_append_new(json_object_get(results, "runs"), run), 0);
    return run;
}

/* Gives the last run a trace; `rows` starts with the rest of the header's line. */
static inline void add_trace(json_t *results, const char *rows)
{
    const json_t *runs = json_object_get(results, "runs");
    char name[32];
    snprintf(name, sizeof name, "trace%zu.csv", json_array_size(runs));
    write_text(name, TRACE_HEADER "%s", rows);
    ck_assert_int_eq(json_object_set_new(json_array_get(runs, json_array_size(runs) - 1), "trace",
                                         json_string(name)),
                     0);
}

/* A run from f = 1 that passes 1e-1, 1e-3, 1e-5 and 1e-7 at these counts of values, and takes a
 * millisecond for each. A cost of 0 ends it short of that target. */
static inline json_t *add_descent(json_t *results, const char *problem, const char *optimizer,
                                  int seed, const double costs[4])
{
    char rows[1000] = "\n0,0,0,0,0,0,0,1,1,0,1\n";
    double f = 1;
    for (int t = 0; t < 4 && costs[t] > 0; t++) {
        f = 0.05 * pow(0.01, t);
        snprintf(rows + strlen(rows), sizeof rows - strlen(rows),
                 "%d,%.17g,%.17g,0,0,0,0,%.17g,1,0,1\n", t + 1, costs[t] / 1000, costs[t], f);
    }
    json_t *run = add_run(results, problem, optimizer, seed, f);
    add_trace(results, rows);
    return run;
}

static inline json_t *add_flat_descent(json_t *results, const char *optimizer, int seed,
                                       double cost)
{
    return add_descent(results, "p", optimizer, seed, (double[]){cost, cost, cost, cost});
}

#endif

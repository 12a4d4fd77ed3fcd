/* Failed allocations, and input past the limits under a cap on memory and time. AddressSanitizer
 * allows neither a preloaded allocator nor a cap on addresses. */
#include "support/cases.h"

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define SANITIZED
#endif
#endif
#if !defined(SANITIZED) && !defined(__SANITIZE_ADDRESS__)

static const char *const problems[] = {
    "problem: " VALLEY,
    "problem: {use: formula, variables: {x: 1, y: 0}, minimize: x + y, subject_to: [x^2 + y^2 <= "
    "1]}",
    "problem: {use: fit, data: rows.csv, variables: {a: 1, k: 0.1}, model: y = a*exp(-k*t)}",
    "problem: {use: network, data: rows.csv, layers: [{use: dense, units: 1}], loss: squared}\n"
    "analyses: [{use: spectrum, top: 1}]",
};

static const char *const starved_processes[] = {"run", "--worker"};

static shell_result run_starved(const char *process, int allocation)
{
    return shell("rm -rf out; STARVE_IN=%s STARVE_AT=%d LD_PRELOAD='" BUILD_FOLDER
                 "/tests/fixtures/starve.so' talweg run p.yaml --threads 1 --json --out out; "
                 "status=$?; find . -name '*.part' | grep . && exit 99; exit $status",
                 process, allocation);
}

TEST_EACH(a_failed_allocation_gives_the_result_or_says_so, 2 * TW_COUNT(problems))
{
    const char *process = starved_processes[_i % 2];
    write_text("rows.csv", "t,y\n0,2\n1,1.2\n2,0.75\n3,0.44\n");
    write_text("p.yaml", "%s", problems[_i / 2]);
    const double objective = number_at(parsed(run_starved(process, -1).out), "runs.0.objective");
    size_t refusals = 0;
    for (int allocation = 5 + _i; allocation < 4000; allocation += allocation / 2 + 37) {
        const shell_result r = run_starved(process, allocation);
        refusals += r.status != 0;
        if (r.status == 0)
            assert_near(number_at(parsed(r.out), "runs.0.objective"), objective, 1e-9, 1e-3);
        else
            ck_assert_msg(r.status <= 2 && !strstr(r.out, "\"crashed\"") &&
                              (strstr(r.err, " memory") || strstr(r.out, "out of memory")),
                          "allocation %d: status %d, %s%.600s", allocation, r.status, r.err, r.out);
    }
    ck_assert_uint_gt(refusals, 0);
}

static void assert_refused_under_a_cap(const char *message)
{
    const shell_result r =
        shell("ulimit -d 400000; ulimit -t 5; OMP_NUM_THREADS=1 talweg run p.yaml");
    assert_contains(r.err, message);
    ck_assert_int_eq(r.status, 2);
}

TEST(a_cap_too_low_for_the_blas_is_an_error_and_no_hang)
{
    write_text("p.yaml", "problem: " BOWL);
    const shell_result r = shell("ulimit -d 50000; ulimit -t 5; talweg run p.yaml");
    ck_assert_int_eq(r.status, 1);
    assert_contains(r.err, "out of memory");
}

/* Under the lower caps the Hessian would fit, but not a buffer for the BLAS after it. */
TEST_EACH(data_cannot_take_the_room_of_the_blas, 5)
{
    write_text("p.yaml",
               "problem: {use: formula, variables: {z: {size: 1900, start: 1}}, "
               "minimize: 'sum((z[i] - i)^4 for i in 1..1900)'}\n"
               "optimizer: {use: newton, hessian: finite-difference}\nstop: {iterations: 1}");
    const shell_result r = shell("ulimit -d %d; ulimit -t 10; OMP_NUM_THREADS=1 talweg run p.yaml",
                                 300000 + 30000 * _i);
    ck_assert_msg(r.status == 0 ||
                      (_i < 4 && (strstr(r.err, "out of memory") || strstr(r.err, "GB are free"))),
                  "status %d: %s%s", r.status, r.err, r.out);
}

#define WIDE_SWEEP "{sweep: {from: 1, to: 2, count: 100000}}"

TEST(too_many_runs_are_refused_before_any_is_planned)
{
    write_text("p.yaml", "problem: {use: formula, variables: {x: " WIDE_SWEEP "}, minimize: x^2}\n"
                         "optimizer: {use: gd, step: " WIDE_SWEEP "}");
    assert_refused_under_a_cap("this makes 10000000000 runs");
}

static const char *repeated(const char *item, int count)
{
    const char *list = item;
    while (--count)
        list = tw_format(test_scope(), "%s, %s", list, item);
    return list;
}

TEST(includes_cannot_multiply_the_limit_on_values)
{
    write_text("million.yaml", "[&a [%s], &b [%s], %s]", repeated("1", 100), repeated("*a", 100),
               repeated("*b", 100));
    write_text("p.yaml", "problems: [%s]", repeated("{include: million.yaml}", 900));
    assert_refused_under_a_cap("with this file, the pipeline has more than");
}

#endif

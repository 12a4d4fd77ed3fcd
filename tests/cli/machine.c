/* Sharing the machine: threads, bindings and ranks. */
#include "support/cases.h"

#include <sched.h>

#define PLACED                                                                                     \
    "problem: " BOWL "\nrepeats: 2\nanalyses: ['" BUILD_FOLDER "/tests/fixtures/placement.so']"

static int cores(void)
{
    cpu_set_t cpus;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cpus, &cpus), 0);
    return CPU_COUNT(&cpus);
}

static const char *const bindings[] = {"OMP_PROC_BIND=true", "OMP_PLACES=threads"};

TEST_EACH(a_binding_leaves_the_workers_every_core, 2 * TW_COUNT(bindings))
{
    write_text("p.yaml", PLACED);
    const json_t *results =
        parsed(shell("%s talweg run p.yaml --json %s", bindings[_i / 2],
                     _i % 2 ? "--jobs 2" : tw_format(test_scope(), "--threads %d", cores()))
                   .out);
    ck_assert_int_eq(number_at(results, "runs.0.analyses.0.cores"), cores());
    ck_assert_int_eq(number_at(results, "runs.1.analyses.0.cores"), cores());
}

TEST(waiting_threads_soon_sleep_unless_the_user_says_otherwise)
{
    write_text("p.yaml", PLACED);
    const char *run = "talweg run p.yaml --json", *spins = "runs.0.analyses.0.spins";
    ck_assert(number_at(parsed(shell("%s", run).out), spins) <= 10000);
    ck_assert(number_at(parsed(shell("GOMP_SPINCOUNT=70000 %s", run).out), spins) == 70000);
    ck_assert(isnan(number_at(parsed(shell("OMP_WAIT_POLICY=active %s", run).out), spins)));
}

/* A copy of the program finds no MPI module beside it. */
static const char *const launchers[] = {"OMPI_COMM_WORLD_SIZE=2", "PMI_SIZE=2", "PMIX_RANK=1",
                                        "PMIX_RANK=0 SLURM_STEP_NUM_TASKS=2"};

TEST_EACH(without_mpi_ranks_are_told_to_take_shards_and_can, TW_COUNT(launchers))
{
    write_text("p.yaml", "problem: " BOWL "\nrepeats: 4");
    const char *run = tw_format(test_scope(),
                                "cp '" BUILD_FOLDER "/talweg' . && %s ./talweg run p.yaml "
                                "--plugin-path '" BUILD_FOLDER "/plugins'",
                                launchers[_i]);
    const shell_result r = shell("%s", run);
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "--shard");
    ck_assert_int_eq(shell("%s --shard 2/2 --out two", run).status, 0);
    ck_assert_uint_eq(json_array_size(json_at(results_in("two"), "runs")), 2);
}

#if BUILT_MPI
TEST(ranks_on_the_same_cores_divide_them)
{
    write_text("p.yaml", PLACED);
    const json_t *results = parsed(shell(MPIRUN " --bind-to none talweg run p.yaml --json").out);
    ck_assert_int_le(number_at(results, "runs.0.threads"), tw_larger(cores() / 2, 1));
    ck_assert_int_le(number_at(results, "runs.1.threads"), tw_larger(cores() / 2, 1));
}

TEST(ranks_that_only_pmix_announces_share_the_runs)
{
    write_text("p.yaml", PLACED);
    const shell_result r = shell(MPIRUN " env -u OMPI_COMM_WORLD_SIZE talweg run p.yaml --quiet "
                                        "&& find results -name run.json | wc -l");
    ck_assert_str_eq(r.out, "2\n");
}

TEST(ranks_with_shards_of_their_own_each_make_theirs)
{
    write_text("p.yaml", "problem: " BOWL "\nrepeats: 5");
    write_text("task", "i=$((OMPI_COMM_WORLD_RANK + 1)); talweg run p.yaml --shard $i/2 --out $i");
    ck_assert_int_eq(shell(MPIRUN " sh task").status, 0);
    ck_assert_uint_eq(json_array_size(json_at(results_in("1"), "runs")), 3);
    ck_assert_uint_eq(json_array_size(json_at(results_in("2"), "runs")), 2);
}
#endif

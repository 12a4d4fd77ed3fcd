/* `talweg run` as a process: exit statuses, the folder, and faults. */
#include "support/cases.h"

TEST(one_run_prints_its_result_and_fills_a_new_folder)
{
    write_text("bowl.yaml", "problem: " BOWL);
    const shell_result r = shell("talweg run bowl.yaml && talweg run bowl.yaml --quiet && ls "
                                 "results/bowl/*/report.html | wc -l");
    ck_assert_int_eq(r.status, 0);
    assert_contains(r.out, "bowl, auto: converged\n");
    assert_contains(r.out, "report.html\n2\n");
    ck_assert_str_eq(r.err, ""); /* no progress line in a pipe */
}

TEST(exit_statuses)
{
    write_text("p.yaml", "problem: " VALLEY "\noptimizer: gd");
    ck_assert_int_eq(shell("talweg run p.yaml --set stop.iterations=3").status, 0);
    ck_assert_int_eq(shell("talweg run p.yaml --set optimizer.step=1 --out diverged").status, 1);
    ck_assert_str_eq(text_at(results_in("diverged"), "runs.0.status"), "failed");
    const shell_result r = shell("talweg run p.yaml --set 'problem.minimize=x + z' --out none");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "p.yaml (--set problem.minimize):1:5: ");
    ck_assert_int_ne(shell("test -e none").status, 0);
    ck_assert_int_eq(shell("talweg run absent.yaml").status, 2);
    ck_assert_int_eq(shell("talweg run p.yaml --shard 3/2").status, 2);
    assert_contains(shell("talweg run p.yaml --treads 2").err, "did you mean `--threads`?");
    assert_contains(shell("talweg rnu").err, "did you mean `run`?");
}

TEST(set_reaches_into_defaults_and_short_forms)
{
    write_text("p.yaml", "problem: {use: formula, variables: {data: pi/2}, minimize: data^2}");
    const json_t *results =
        parsed(shell("talweg run p.yaml --json --set optimizer.stop.iterations=0 --set "
                     "problem.variables.data.max=9")
                   .out);
    ck_assert_str_eq(text_at(results, "runs.0.optimizer"), "auto");
    assert_near(number_at(results, "runs.0.variables.data"), M_PI / 2, 1e-15, 0);
    assert_contains(
        shell("talweg run p.yaml --set 'optimizers=[gd, cg]' --set optimizer.step=1").err,
        "start the key with `optimizers.0.`");
}

TEST(many_variables_get_a_short_default_limit)
{
    write_text(
        "p.yaml",
        "problem: {use: formula, variables: {z: {size: 100000, start: 1}}, minimize: 'z[1]^2'}\n"
        "optimizer: {use: gd, step: 1e-6}");
    assert_contains(shell("talweg run p.yaml").out, "default limit of 1000 iterations");
}

TEST(a_fine_sweep_has_distinct_labels)
{
    write_text("p.yaml",
               "problem: " BOWL
               "\noptimizer: {use: gd, step: {sweep: {from: 0.1, to: 0.1000001, count: 4}}}");
    ck_assert_str_eq(text_at(parsed(shell("talweg run p.yaml --json").out), "runs.1.optimizer"),
                     "gd step=0.100000033333");
}

TEST(a_folder_with_files_is_refused_and_never_emptied)
{
    write_text("p.yaml", "problem: " BOWL);
    write_text("out/mine.txt", "mine");
    const shell_result r = shell("talweg run p.yaml --out out");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "--force");
    ck_assert_int_eq(shell("talweg run p.yaml --out out --force").status, 0);
    ck_assert_str_eq(read_text("out/mine.txt"), "mine");
}

TEST(json_is_all_that_standard_output_gets)
{
    write_text("p.yaml", "problem: " BOWL "\noptimizer: {use: '" FAULTY "', fault: print}");
    const shell_result r = shell("cat p.yaml | talweg run /dev/stdin --json --out out");
    ck_assert(json_equal(parsed(r.out), results_in("out")));
    assert_contains(r.err, "chatter");
}

static const char *const faults[] = {"crash", "abort", "exit", "hang"};

TEST_EACH(a_fault_in_a_plugin_costs_one_row, TW_COUNT(faults))
{
    write_text("p.yaml",
               "problem: " BOWL "\noptimizers: [{use: '" FAULTY
               "', fault: %s, stop: {seconds: 0.5}}, newton]",
               faults[_i]);
    ck_assert_int_eq(shell("ulimit -c 0; talweg run p.yaml --out out").status, 1);
    const json_t *results = results_in("out");
    ck_assert_str_eq(text_at(results, "runs.0.status"), "crashed");
    ck_assert_str_eq(text_at(results, "runs.1.status"), "converged");
    assert_near(number_at(results, "runs.0.objective"), pow(0.8, 6) + 8 * pow(0.6, 6), 1e-14, 0);
    assert_contains(read_text(tw_format(test_scope(), "out/%s", text_at(results, "runs.0.trace"))),
                    "\n3,");
}

TEST(an_interrupt_keeps_the_trace_and_the_point)
{
    write_text("p.yaml", "problem: " VALLEY "\noptimizers: [{use: '" FAULTY
                         "', step: 1e-4, fault: dawdle}, newton]");
    const shell_result r = shell("talweg run p.yaml --out out & until [ -e started ]; do sleep "
                                 "0.01; done; kill -INT $!; wait $!");
    ck_assert_int_eq(r.status, 1);
    const json_t *results = results_in("out");
    ck_assert_uint_eq(json_array_size(json_at(results, "runs")), 1);
    ck_assert_str_eq(text_at(results, "runs.0.status"), "interrupted");
    ck_assert(number_at(results, "runs.0.iterations") >= 3 &&
              number_at(results, "runs.0.variables.x") > -1.2);
    assert_contains(r.out, "--resume");
}

#define FAULTY_ANALYSIS BUILD_FOLDER "/tests/fixtures/faulty_analysis.so"

TEST(a_crash_in_an_analysis_keeps_the_runs_result)
{
    write_text("armed", " ");
    write_text("p.yaml",
               "problem: " BOWL "\nanalyses: [{use: '" FAULTY_ANALYSIS "', fault: crash}]");
    const shell_result r =
        shell("ulimit -c 0; ASAN_OPTIONS=handle_segv=0 talweg run p.yaml --out out");
    ck_assert_int_eq(r.status, 1);
    assert_contains(r.out, "its analyses did not finish. Its process died of signal 11");
    assert_near(number_at(results_in("out"), "runs.0.variables.y"), -2, 1e-9, 0);
    ck_assert_int_eq(shell("talweg run p.yaml --out out --resume").status, 0);
}

static const char *const cuts[] = {"interrupt", "starve"};

TEST_EACH(resume_remakes_a_run_whose_analysis_was_cut_short, TW_COUNT(cuts))
{
    write_text("armed", " ");
    write_text("p.yaml", "problem: " BOWL "\nanalyses: [{use: '" FAULTY_ANALYSIS "', fault: %s}]",
               cuts[_i]);
    ck_assert_int_eq(shell("talweg run p.yaml --out out").status, 1);
    ck_assert_int_eq(shell("talweg run p.yaml --out out --resume").status, 0);
}

TEST(resume_sees_data_that_changed_during_a_run)
{
    write_text("armed", "t,y\n1,5\n2,10\n");
    write_text("line.csv", "t,y\n1,2\n2,4\n");
    write_text("p.yaml", "problem: {use: fit, data: line.csv, variables: {a: 0}, model: y = a*t}\n"
                         "optimizer: {use: '" FAULTY "', fault: edit}");
    ck_assert_int_eq(shell("talweg run p.yaml --out out").status, 0);
    assert_near(number_at(results_in("out"), "runs.0.variables.a"), 2, 1e-6, 0);
    ck_assert_int_eq(shell("talweg run p.yaml --out out --resume").status, 0);
    assert_near(number_at(results_in("out"), "runs.0.variables.a"), 5, 1e-6, 0);
}

TEST(resume_after_a_kill_makes_only_what_is_missing_or_changed)
{
    write_text("line.csv", "t,y\n0,1\n1,3\n2,5\n");
    write_text("armed", " ");
    write_text("p.yaml", "problems: [" BOWL
                         ", {use: fit, data: line.csv, variables: {a: 0}, model: y = a*t}]\n"
                         "optimizers: [newton, {use: ./faulty.so, fault: kill-parent}]");
    ck_assert_int_eq(
        shell("cp '" FAULTY "' .; talweg run p.yaml --out out; echo $? >status").status, 0);
    ck_assert_str_eq(read_text("status"), "137\n");
    assert_contains(shell("talweg compare out").err, "not finished");
    assert_contains(shell("talweg run p.yaml --out out --resume").err,
                    "Keeping 1 finished run, and making 3");
    const double seconds = number_at(results_in("out"), "runs.1.seconds");
    assert_contains(shell("talweg run p.yaml --out out --resume").err, "making 0");
    write_text("line.csv", "t,y\n0,1\n1,3\n2,6\n");
    assert_contains(shell("talweg run p.yaml --out out --resume").err, "making 2");
    ck_assert(number_at(results_in("out"), "runs.1.seconds") == seconds);
    assert_near(number_at(results_in("out"), "runs.2.variables.a"), 3, 1e-12, 0);
    assert_contains(shell("echo >>faulty.so; talweg run p.yaml --out out --resume").err,
                    "making 2");
    assert_contains(shell("talweg run p.yaml --out out --resume --set optimizers.1.step=0.05").err,
                    "making 2");
}

/* A limit on files' size stands in for a full disk: both fail a write part of the way. */
TEST(a_failed_write_leaves_whole_files_and_can_be_resumed)
{
    write_text("p.yaml",
               "problem: " VALLEY "\noptimizers: [newton, cg]\nrepeats: 150\nscatter: 0.1");
    const shell_result r = shell("ulimit -f 600; talweg run p.yaml --out out");
    ck_assert_int_eq(r.status, 1);
    assert_contains(r.err, "cannot write it: File too large");
    ck_assert_str_eq(shell("find out -name '*.part' -o -name results.json").out, "");
    ck_assert_int_eq(shell("talweg run p.yaml --out out --resume").status, 0);
}

TEST(output_that_cannot_be_written_is_an_error)
{
    write_text("p.yaml", "problem: " BOWL);
    const shell_result r = shell("talweg run p.yaml --json --out out >/dev/full");
    ck_assert_int_eq(r.status, 1);
    assert_contains(r.err, "cannot write to standard output");
    ck_assert_str_eq(text_at(results_in("out"), "runs.0.status"), "converged");
    assert_contains(shell("talweg run p.yaml >&-").err, "cannot write to standard output");
    assert_contains(shell("mkfifo pipe; : <pipe & exec 3>pipe; wait; talweg run p.yaml >&3").err,
                    "cannot write to standard output: Broken pipe");
    assert_contains(shell("talweg run p.yaml <&- 2>&-").out, "converged");
    assert_contains(shell("talweg run p.yaml --out p.yaml/out").err, "cannot make this folder");
}

#define GRID                                                                                       \
    "problems: [" BOWL ", " VALLEY "]\noptimizers: [lbfgs, newton]\nrepeats: 3\nscatter: 0.5\n"

static void assert_same_numbers(const json_t *a, const json_t *b)
{
    static const char *const keys[] = {"problem",   "optimizer", "seed",
                                       "objective", "variables", "evaluations"};
    ck_assert_uint_eq(json_array_size(json_at(b, "runs")), 12);
    for (size_t i = 0; i < 12; i++)
        for (size_t k = 0; k < TW_COUNT(keys); k++) {
            const char *path = tw_format(test_scope(), "runs.%zu.%s", i, keys[k]);
            ck_assert_msg(json_equal(json_at(a, path), json_at(b, path)), "%s differs", path);
        }
}

TEST(jobs_and_shards_give_one_processs_numbers)
{
    write_text("p.yaml", GRID);
    ck_assert_int_eq(
        shell(
            "set -e; run='talweg run p.yaml --threads 1'; $run --out one; $run --jobs 3 --out "
            "jobs\n"
            "for i in 1 2 3 4 5; do $run --shard $i/5 --out s$i; done; talweg compare s? --out all")
            .status,
        0);
    assert_same_numbers(results_in("one"), results_in("jobs"));
    assert_same_numbers(results_in("one"), results_in("all"));
    ck_assert(json_is_true(json_at(results_in("jobs"), "runs.0.shared")));
    ck_assert(json_is_false(json_at(results_in("one"), "runs.0.shared")));
    ck_assert_uint_eq(json_array_size(json_at(results_in("all"), "warnings")), 0);
}

#if BUILT_MPI
TEST(two_ranks_give_one_processs_numbers)
{
    write_text("p.yaml", GRID);
    const shell_result r = shell("talweg run p.yaml --threads 1 --out one --quiet && "
                                 "%s talweg run p.yaml --threads 1 --out ranks --json",
                                 MPIRUN);
    ck_assert_msg(r.status == 0, "%s", r.err);
    assert_same_numbers(results_in("one"), parsed(r.out));
    ck_assert_int_eq(shell("%s talweg run p.yaml --out ranks", MPIRUN).status, 2);
}
#endif

TEST(compare_keeps_methods_apart_and_warns_of_differences)
{
    write_text("p.yaml", "problem: " VALLEY "\noptimizer: lbfgs");
    write_text("other.yaml", "problem: " VALLEY "\noptimizer: cg");
    const shell_result r = shell(
        "set -e; talweg run p.yaml --out a --threads 1; talweg run other.yaml --out c --threads 1\n"
        "talweg run p.yaml --out b --threads 2 --set stop.iterations=5 --set "
        "problem.variables.x=2\n"
        "talweg compare a b c --out all >shown; rm -r a b c; talweg compare all --out again");
    ck_assert_msg(r.status == 0, "%s", r.err);
    const json_t *results = results_in("again");
    ck_assert_str_eq(text_at(results, "runs.1.optimizer"), "lbfgs [b]");
    ck_assert_str_eq(text_at(results, "runs.2.problem"), "p");
    assert_contains(
        read_text(tw_format(test_scope(), "again/%s", text_at(results, "runs.2.trace"))),
        "iteration,");
    assert_contains(read_text("shown"), "The problem `p` differs in b");
    assert_contains(read_text("shown"), "The budgets (`stop`) of a and b differ");
    assert_contains(read_text("shown"), "threads of a and b differ");
    write_text("later/results.json", "{\"format\": 2, \"runs\": []}");
    assert_contains(shell("talweg compare later").err, "format 2, from a later talweg");
}

TEST(a_label_cannot_drive_the_terminal_or_leave_the_folder)
{
    write_text("p.yaml", "name: ../up\nproblem: " BOWL
                         "\noptimizers: [{use: cg, label: \"../\\e[2Jx\\ty\"}, bfgs]");
    const shell_result r = shell("talweg run p.yaml && find . -name run.json");
    ck_assert_ptr_null(strchr(r.out, '\033'));
    assert_contains(r.out, "\n./results/_._up/");
}

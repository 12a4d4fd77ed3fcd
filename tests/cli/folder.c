/* The results folder: nothing of the user's is lost, and nothing stale is kept. */
#include "support/cases.h"

#define FIT(data) "problem: {use: fit, data: " data ", variables: {a: 0}, model: y = a*t}\n"
#define LINE "t,y\n1,2\n2,4\n"

TEST(resume_refuses_a_folder_that_never_held_results)
{
    write_text("p.yaml", "problem: " BOWL);
    write_text("report.html", "mine");
    write_text("results.json", "{}");
    write_text("runs/first/run.json", "{}");
    write_text("runs/resnet-lr-1-20240115/events", "another program's");
    const shell_result r = shell("talweg run p.yaml --out . --resume");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "no runs to resume");
    ck_assert_str_eq(read_text("report.html"), "mine");
    ck_assert_int_ne(shell("test -e .talweg-lock").status, 0);
    ck_assert_int_eq(shell("mkdir empty; talweg run p.yaml --out empty --resume").status, 0);
}

static const struct {
    const char *input, *contents, *pipeline, *before;
} inputs[] = {
    {"summary.csv", LINE, FIT("summary.csv"), ""},
    {"line.csv", LINE, FIT("summary.csv"), "ln -s line.csv summary.csv;"},
    {"report.html", "[newton]", "problem: " BOWL "\noptimizers: [{include: report.html}]", ""},
    {"h.npy", LINE, FIT("{path: h.npy, format: csv}") "analyses: [{use: hessian, save: h.npy}]",
     ""},
};

TEST_EACH(force_never_writes_over_an_input, TW_COUNT(inputs))
{
    write_text(inputs[_i].input, "%s", inputs[_i].contents);
    write_text("p.yaml", "%s", inputs[_i].pipeline);
    const shell_result r = shell("%s talweg run p.yaml --out . --force", inputs[_i].before);
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "which the pipeline reads");
    ck_assert_str_eq(read_text(inputs[_i].input), inputs[_i].contents);
}

TEST(force_never_writes_over_the_pipeline)
{
    write_text("results.json", "problem: " BOWL);
    ck_assert_int_eq(shell("talweg run results.json --out . --force").status, 2);
    ck_assert_str_eq(read_text("results.json"), "problem: " BOWL);
}

TEST(a_folder_has_one_writer)
{
    write_text("slow.yaml",
               "problem: " VALLEY "\noptimizer: {use: '" FAULTY "', step: 1e-4, fault: dawdle}");
    write_text("p.yaml", "problem: " BOWL);
    const shell_result r =
        shell("talweg run p.yaml --out other --quiet; talweg run slow.yaml --out out >/dev/null &\n"
              "until [ -e started ]; do sleep 0.01; done\n"
              "for how in '' --force --resume; do talweg run p.yaml --out out $how; echo $?; done\n"
              "talweg compare other --out out --force; echo $?\n"
              "kill -KILL $!; wait; talweg run p.yaml --out out --resume --quiet");
    ck_assert_str_eq(r.out, "2\n2\n2\n2\n");
    assert_contains(r.err, "another talweg is writing there");
    ck_assert_int_eq(r.status, 0);
}

static const char *const odd_folders[] = {"caf\xE9", "100%41", "caf\xC3\xA9"};

TEST_EACH(resume_follows_data_whatever_bytes_its_path_has, TW_COUNT(odd_folders))
{
    const char *data = tw_format(test_scope(), "%s/line.csv", odd_folders[_i]);
    const char *command =
        tw_format(test_scope(), "talweg run '%s/p.yaml' --out out --resume", odd_folders[_i]);
    write_text(tw_format(test_scope(), "%s/p.yaml", odd_folders[_i]), FIT("line.csv"));
    write_text(data, LINE);
    ck_assert_int_eq(shell("%s", command).status, 0);
    assert_contains(shell("%s", command).err, "making 0");
    write_text(data, "t,y\n1,5\n2,10\n");
    assert_contains(shell("%s", command).err, "making 1");
    assert_near(number_at(results_in("out"), "runs.0.variables.a"), 5, 1e-9, 0);
}

TEST(resume_keeps_no_run_whose_data_came_through_a_pipe)
{
    write_text("p.yaml", FIT("/dev/stdin"));
    const shell_result r =
        shell("printf 't,y\\n1,2\\n2,4\\n' | talweg run p.yaml --out out &&\n"
              "printf 't,y\\n1,5\\n2,10\\n' | talweg run p.yaml --out out --resume");
    ck_assert_msg(r.status == 0, "%s", r.err);
    assert_near(number_at(results_in("out"), "runs.0.variables.a"), 5, 1e-9, 0);
}

#define FILES(folder) "cd " folder "; find . -type f | sort"

TEST_EACH(a_resumed_folder_has_the_files_of_a_new_one, 2)
{
    write_text("p.yaml", "problem: " BOWL "\noptimizer: newton\nrepeats: %d", _i + 1);
    const shell_result r = shell(
        "set -e; talweg run p.yaml --out out --set 'analyses=[{use: hessian, save: h.npy}, "
        "spectrum]'; find out -name h.npy | grep .; echo >$(ls -d out/runs/* | head -n 1)/notes\n"
        "talweg run p.yaml --out out --resume; rm out/runs/*/notes; talweg run p.yaml --out new");
    ck_assert_msg(r.status == 0, "%s", r.err);
    ck_assert_str_eq(shell(FILES("out")).out, shell(FILES("new")).out);
}

TEST(a_run_whose_files_another_replaced_or_that_lost_one_is_made_again)
{
    write_text("p.yaml", "problem: " BOWL "\nanalyses: [{use: hessian, save: h.npy}]");
    ck_assert_int_eq(shell("talweg run p.yaml --out out").status, 0);
    ck_assert_int_eq(shell("talweg run p.yaml --out out --resume --set optimizer=cg").status, 0);
    assert_contains(shell("talweg run p.yaml --out out --resume").err, "making 1");
    assert_contains(shell("talweg run p.yaml --out out --resume").err, "making 0");
    assert_contains(shell("rm out/h.npy; talweg run p.yaml --out out --resume").err, "making 1");
}

TEST(a_file_is_not_taken_for_the_folder)
{
    write_text("p.yaml", "problem: " BOWL);
    write_text("a.csv", LINE);
    const shell_result r = shell("talweg run p.yaml --out a.csv --force");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "a.csv is not a folder");
    ck_assert_str_eq(read_text("a.csv"), LINE);
}

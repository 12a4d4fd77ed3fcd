#include "cli/templates.h"

#define WITH "problem: {use: formula, variables: {x: 1}, minimize: x^2}\noptimizer: %s\n"

static shell_result run_with(const char *optimizer, const char *flags)
{
    write_text("p.yaml", WITH, optimizer);
    return shell("talweg run p.yaml %s", flags);
}

TEST(an_unknown_name_gets_the_nearest_and_the_paths)
{
    const shell_result r = run_with("lbgfs", "--plugin-path /usr");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "p.yaml:2:12: there is no optimizer `lbgfs`; did you mean `lbfgs`?");
    assert_contains(r.err, "(searched /usr and " BUILD_FOLDER "/plugins)");
}

TEST(a_file_must_be_a_plugin)
{
    assert_contains(refusal(WITH, "./none.so"), "none.so: No such file");
    write_text("text.so",
               "This is text, and long enough to hold the header of a library, were it one.");
    assert_contains(refusal(WITH, "./text.so"), "text.so is not a library");
    ck_assert_int_eq(shell("echo 'int x;' | cc -shared -o plain.so -x c -").status, 0);
    assert_contains(refusal(WITH, "./plain.so"), "is a library but not a talweg plugin");
}

/* As when a copy was interrupted. The dynamic linker would die of SIGBUS on it. */
TEST(a_truncated_library_is_refused)
{
    shell("head -c 5000 '%s/plugins/optimizers/gd.so' >short.so", BUILD_FOLDER);
    assert_contains(refusal(WITH, "./short.so"), "short.so is cut short");
}

TEST(the_wrong_kind_is_named)
{
    assert_contains(refusal(WITH, "tanh"),
                    "`tanh` is a layer plugin, and an optimizer belongs here");
    assert_contains(refusal(WITH, BUILD_FOLDER "/plugins/layers/tanh.so"), "is a layer plugin");
}

static const char *const faults[][2] = {
    {"/^#include/a #undef TW_ABI_MAJOR\\n#define TW_ABI_MAJOR 99", "built for ABI version 99."},
    {"/^#include/a #undef TW_ABI_MINOR\\n#define TW_ABI_MINOR 99", ".99, and this talweg has"},
    {"s/.step = step/.step = NULL/", "has no step function"},
};

TEST_EACH(a_bad_descriptor_is_refused, TW_COUNT(faults))
{
    build_edited("optimizer", faults[_i][0]);
    assert_contains(refusal(WITH, "mine/mine.so"), faults[_i][1]);
    const shell_result r = shell("talweg check mine/mine.so");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, faults[_i][1]);
}

TEST(a_layer_or_a_loss_without_its_functions_is_refused)
{
    build_edited("loss", "s/.evaluate = evaluate/.evaluate = NULL/");
    assert_contains(shell("talweg check mine/mine.so").err, "has no evaluate function");
    shell("rm -r mine");
    build_edited("layer",
                 "s/TW_LAYER_FUNCTIONS(.[a-z]* = [a-z]*/TW_LAYER_FUNCTIONS(.activate = NULL/");
    assert_contains(shell("talweg check mine/mine.so").err, "has no activate, or forward and");
}

TEST(two_plugins_of_one_name_are_refused)
{
    shell("mkdir extra && cp '%s/plugins/optimizers/gd.so' extra", BUILD_FOLDER);
    const shell_result r = run_with("gd", "--plugin-path extra");
    ck_assert_int_eq(r.status, 2);
    assert_contains(r.err, "two plugins are called `gd`");
    assert_contains(r.err, "extra/gd.so and " BUILD_FOLDER "/plugins/optimizers/gd.so");
    ck_assert_int_eq(run_with("extra/gd.so", "--plugin-path extra").status, 0);
}

/* In PATH, an empty entry would mean the working directory. */
TEST(the_working_directory_is_searched_only_when_asked)
{
    shell("mkdir optimizers; cp '%s/plugins/optimizers/gd.so' here.so; cp here.so "
          "optimizers/under.so",
          BUILD_FOLDER);
    assert_contains(run_with("under", "").err, "there is no optimizer `under`");
    assert_contains(run_with("here", "").err, "there is no optimizer `here`");
    assert_contains(shell("TALWEG_PLUGIN_PATH=:: talweg run p.yaml").err, "there is no optimizer");
    ck_assert_int_eq(shell("TALWEG_PLUGIN_PATH=. talweg run p.yaml").status, 0);
}

#include "cli/set.h"

#include "support/cases.h"

static const char *const same_pipelines[] = {
    "problem: " BOWL "\noptimizer: {use: gd, step: 0.1}\nstop: {iterations: 2}\n",
    "problem: " BOWL "\r\noptimizer:\r\n  use: gd\r\n  step: 0.1\r\nstop: {iterations: 2}",
    "\xEF\xBB\xBFproblem: " BOWL "\noptimizer: {use: gd, step: 0.1}\nstop: {iterations: 2}\n",
    "---\nproblem: " BOWL "\noptimizer: {use: 'gd', step: \"0.1\"}\nstop: {iterations: '2'}\n...\n",
    "x-slow: &slow {use: gd, step: 9}\nproblem: " BOWL "\noptimizer: {step: 1e-1, <<: *slow}\n"
    "stop: {iterations: 2.0}\n",
    "x-a: &a {step: .1}\nx-b: &b {use: gd, step: 5}\nproblem: " BOWL "\noptimizer: {<<: [*a, *b]}\n"
    "stop: {iterations: 2}\n---\n",
};

TEST_EACH(pipelines_as_people_save_them, TW_COUNT(same_pipelines))
{
    const json_t *run = run_one("%s", same_pipelines[_i]);
    assert_near(number_at(run, "variables.x"), 1 - 0.8 * 0.8, 1e-15, 1);
    assert_near(number_at(run, "variables.y"), -2 + 2 * 0.6 * 0.6, 1e-15, 1);
}

static const struct {
    const char *text, *message;
} mistakes[] = {
    {"", "test.yaml:1:1: this is empty"},
    {"- 1", "a pipeline is a mapping"},
    {"seed: 1", "needs a `problem`"},
    {"problem: " BOWL "\nseed: 1\nseed: 2",
     "test.yaml:3:1: `seed` is repeated; it is also on line 2"},
    {"problem: " BOWL "\noptimiser: gd",
     "test.yaml:2:1: unknown key `optimiser`; did you mean `optimizer`?"},
    {"problem: " BOWL "\noptimizer: lbgfs",
     "test.yaml:2:12: there is no optimizer `lbgfs`; did you mean `lbfgs`?"},
    {"problem: " BOWL "\noptimizer: {use: adam, beta1: 1.2}",
     ":2:31: adam: `beta1` is `1.2`, expected a number in [0, 1)"},
    {"problem: " BOWL "\noptimizer: {use: adam, step: nan}", "expected a number"},
    {"problem: " BOWL "\noptimizer: {use: gd, step: tailor}", "did you mean `taylor`?"},
    {"problem: " BOWL "\noptimizer: {step: 1}", "needs `use:`"},
    {"problem: " BOWL "\noptimizer: {use: stages, of: [{use: gd, stepp: 1}]}",
     "did you mean `step`?"},
    {"problem: " BOWL "\noptimizer: {use: lbfgs, schedule: cosine}", "whose `step` is a number"},
    {"problem: " BOWL "\noptimizer: {use: adam, batch: 8}",
     "`batch` needs a problem that is a mean"},
    {"problem: " BOWL "\noptimizer: [gd, adam]", "for a list, write `optimizers`"},
    {"problem: " BOWL "\noptimizer: gd\noptimizers: [gd]", "not both"},
    {"problem: " BOWL "\noptimizers: [{use: gd, label: a}, {use: cg, label: a}]", "used twice"},
    {"problem: " BOWL "\nrepeats: 1.5", "expected a whole number"},
    {"problem: " BOWL "\nstop: 5", "expected a mapping"},
    {"problem: " BOWL "\nstop: {iterations:5}", "put a space after the colon"},
    {"problem: " BOWL "\nstop: {iterations: {sweep: [1, 2]}}", "cannot be swept here"},
    {"problem: " BOWL "\nrank_by: iterations", "cannot rank by `iterations`"},
    {"problem: " BOWL "\n---\nseed: 1", "test.yaml:3:1: a second document"},
    {"problem:\n\tuse: formula", "indent with spaces"},
    {"name: caf\xE9\nproblem: " BOWL, "test.yaml:1:11: this is not UTF-8"},
    {"problem: &p [*p]", "no finished anchor"},
    {"problems: [{include: test.yaml}]", "does test.yaml include itself?"},
    {"problem: " BOWL
     "\noptimizer: {use: gd, step: {sweep: {from: 0, to: 1, count: 3, log: true}}}",
     "of one sign"},
    {"problem: " BOWL "\nrepeats: 99999\noptimizers: [gd, cg]",
     "199998 runs, and the limit is 100000"},
};

TEST_EACH(a_mistake_is_named_and_placed, TW_COUNT(mistakes))
{
    assert_contains(refusal("%s", mistakes[_i].text), mistakes[_i].message);
}

TEST(nesting_and_aliases_are_bounded)
{
    char brackets[100001] = "";
    memset(brackets, '[', sizeof brackets - 1);
    assert_contains(refusal("problem: %s", brackets), "nested more than 64 deep");
    const char *text = "x-0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n";
    for (int k = 1; k < 30; k++)
        text = tw_format(test_scope(), "%sx-%d: &a%d [*a%d, *a%d, *a%d]\n", text, k, k, k - 1,
                         k - 1, k - 1);
    assert_contains(refusal("%s", text), "with its aliases written out");
}

static plan planned(const char *text, const char *const *assignments, size_t count)
{
    plan p;
    assert_ok(plan_read_with(test_scope(), "sub/test.yaml", text, assignments, count, &p));
    return p;
}

TEST(runs_go_by_problem_then_optimizer_then_seed)
{
    write_text("sub/more.yaml", "- {label: b, <<: " BOWL "}\n- {label: c, <<: " VALLEY "}\n");
    const plan p = planned(
        "problems: [{label: a, <<: " BOWL "}, {include: more.yaml}]\n"
        "optimizers: [cg, {use: gd, step: {sweep: {from: 1e-3, to: 0.1, count: 3, log: true}},\n"
        "                  momentum: {sweep: [0, 0.5]}}]\nseed: 5\nrepeats: 2",
        NULL, 0);
    ck_assert_uint_eq(p.run_count, 3 * 7 * 2);
    const job j = plan_job(&p, 2 * 14 + 4 * 2 + 1);
    ck_assert_str_eq(j.problem->label, "c");
    ck_assert_str_eq(j.optimizer->label, "gd step=0.01 momentum=0.5");
    ck_assert_str_eq(j.optimizer->method, "gd");
    ck_assert_uint_eq(j.seed, 6);
    ck_assert_uint_eq(json_array_size(j.optimizer->edges), 1);
    ck_assert_str_eq(text_at(j.optimizer->edges, "0"), "momentum");
}

TEST(two_of_one_plugin_are_told_apart)
{
    const plan p =
        planned("problem: " BOWL "\noptimizers: [gd, {use: gd, momentum: 0.9}, gd]", NULL, 0);
    ck_assert_str_eq(p.optimizer_list.items[1].label, "gd momentum=0.9");
    ck_assert_str_eq(p.optimizer_list.items[2].label, "gd (2)");
}

TEST(set_replaces_creates_and_indexes)
{
    static const char *const sets[] = {"stop.seconds=5", "optimizers.1.memory=3",
                                       "optimizers.2={use: cg}", "problem.variables.x.min=-1"};
    const plan p = planned("problem: " BOWL "\noptimizers: [gd, lbfgs]", sets, TW_COUNT(sets));
    ck_assert(p.stop.seconds == 5);
    ck_assert_uint_eq(p.optimizer_list.count, 3);
    ck_assert(number_at(p.optimizer_list.items[1].options, "memory") == 3);
    ck_assert_str_eq(text_at(p.problem_list.items[0].options, "variables.x.start"), "0");
    const plan one =
        planned("problem: " BOWL "\noptimizers: [gd, lbfgs]", &(const char *){"optimizer=cg"}, 1);
    ck_assert_uint_eq(one.run_count, 1);
}

/* Whatever a slip of the hand makes of a pipeline is a plan or a message with a place. */
TEST(mangled_pipelines_are_refused_with_a_place)
{
    static const char sound[] =
        "x-a: &a {use: gd}\nproblem: " BOWL "\noptimizers:\n  - {<<: *a, step: {sweep: [1, 2]}}\n"
        "  - use: stages\n    of: [adam, newton]\nstop: {seconds: 1}\n";
    static const char slips[] = "{}[]:,-&*<#'\" \n0a\xFF";
    tw_random *random = test_random(1);
    size_t refused = 0;
    for (int trial = 0; trial < 1500; trial++) {
        char text[sizeof sound];
        memcpy(text, sound, sizeof sound);
        for (int k = 0; k <= trial % 3; k++)
            text[(size_t)(tw_uniform(random) * (sizeof sound - 1))] =
                slips[(size_t)(tw_uniform(random) * (sizeof slips - 1))];
        plan p;
        tw_scope *scope = tw_scope_open(test_scope());
        if (plan_read_with(scope, "test.yaml", text, NULL, 0, &p) != TW_OK) {
            ck_assert_msg(strncmp(context_of(scope)->error, "test.yaml:", 10) == 0 &&
                              strchr("123456789", context_of(scope)->error[10]),
                          "%s", context_of(scope)->error);
            refused++;
        }
        tw_scope_close(scope);
    }
    ck_assert_uint_gt(refused, 500);
}

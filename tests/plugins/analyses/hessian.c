#include "../hessians/models.h"

#define AT_START "stop: {iterations: 0}\n"
#define FORMULA(text) "problem: {use: formula, variables: {x: 1, y: 2}, minimize: " text "}\n"

TEST(saves_the_matrix_or_its_inverse)
{
    const double h[] = {4, 2, 2, 6}, p[] = {0.3, -0.1, -0.1, 0.2};
    const json_t *run =
        run_one(FORMULA("x^2*y + 3*y^2") AT_START "analyses: [{use: hessian, save: h.npy}, "
                                                  "{use: hessian, inverse: true, save: p.npy}]");
    assert_same(4, read_npy(result_path("h.npy"), 4), h, 1e-15);
    assert_same(4, read_npy(result_path("p.npy"), 4), p, 1e-15);
    ck_assert_str_eq(text_at(run, "analyses.0.definiteness"), "positive definite");
    assert_near(number_at(run, "analyses.0.smallest_eigenvalue"), 5 - sqrt(5), 1e-14, 0);
}

TEST(two_analyses_keep_their_own_files)
{
    const json_t *run = run_one(FORMULA("x^2*y + 3*y^2") AT_START
                                "analyses: [hessian, {use: hessian, inverse: true}]");
    assert_near(array_at(run, "analyses.0.matrix", 4)[0], 4, 1e-15, 0);
    assert_near(array_at(run, "analyses.1.matrix", 4)[0], 0.3, 1e-15, 0);
}

TEST_EACH(definiteness_does_not_depend_on_units, 4)
{
    static const char *const cases[][2] = {{"1e20*x^2 + 1e-20*y^2", "positive definite"},
                                           {"1e20*x^2 - 1e-20*y^2", "indefinite"},
                                           {"(1e10*x + y/3)^2", "positive semidefinite"},
                                           {"-x^2 - y^2", "negative definite"}};
    const json_t *run = run_one(FORMULA("%s") AT_START "analyses: [hessian]", cases[_i][0]);
    ck_assert_str_eq(text_at(run, "analyses.0.definiteness"), cases[_i][1]);
}

TEST(sets_estimators_side_by_side_and_says_why_one_is_missing)
{
    const json_t *run = run_one(FORMULA("x^2*y + 3*y^2") AT_START
                                "analyses: [{use: hessian, estimator: [kronecker, diagonal, "
                                "finite-difference]}]");
    const json_t *rows = json_at(run, "analyses.0.estimators");
    assert_contains(text_at(rows, "0.skipped"), "layers");
    assert_near(number_at(rows, "1.error"), sqrt(8.0 / 60), 1e-14, 0);
    ck_assert_double_eq(number_at(rows, "2.evaluations.gradient"), 4);
    ck_assert_double_gt(number_at(rows, "2.bytes"), 0);
    assert_contains(summary_of(run), "diagonal\t0.37\tpositive definite");
}

TEST(a_singular_matrix_has_no_inverse)
{
    const json_t *run =
        run_one(FORMULA("(x + y)^2") AT_START "analyses: [{use: hessian, inverse: true}]");
    assert_contains(json_shown(run), "has no inverse");
}

TEST(refuses_a_matrix_too_large_for_memory)
{
    const char *message = refusal("problem: {use: formula, variables: {z: {size: 2000000}}, "
                                  "minimize: 'sum(z[i]^2 for i in 1..2000000)'}\n"
                                  "analyses: [hessian]");
    assert_contains(message, "32000 GB");
    assert_contains(message, "`spectrum`");
}

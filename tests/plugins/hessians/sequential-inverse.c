#include "models.h"

static const char *const forms[] = {"triangular", "rank-one"};

static double *shifted_outer_product(tw_run *run, const tw_point *at, double alpha)
{
    double *b = matrix_of(run, at, "outer-product");
    tw_axpy(run->n * run->n, alpha, identity(run->n), b);
    return b;
}

TEST_EACH(inverts_the_outer_product_plus_alpha, 2 * LOSSES)
{
    tw_run *run = open_run("%s", network(_i / 2, 3, 300, "l2: 0.01")); /* several blocks of rows */
    const size_t n = run->n;
    const tw_point *at = point_at(run, normals(n, 3));
    const double *b = shifted_outer_product(run, at, 1e-3);
    const char *spec =
        tw_format(run->scope, "{use: sequential-inverse, alpha: 1e-3, form: %s}", forms[_i % 2]);
    const double passes = run->counts[TW_HESSIANS];
    assert_same(n * n, times(n, inverse_of(run, at, spec), b, n), identity(n), 1e-10);
    ck_assert_double_eq(run->counts[TW_HESSIANS], passes + 1);
    assert_same(n * n, matrix_of(run, at, spec), b, 1e-13);
    assert_forms_agree(run, at, spec, b, 1e-10);
}

TEST(follows_a_minibatch)
{
    static const size_t rows[] = {7, 2, 30, 11};
    tw_run *run = open_run("%s", network(SOFTMAX, 2, 40, "l2: 0.01"));
    tw_point *at = point_at(run, normals(run->n, 3));
    at->batch = (tw_batch){.rows = rows, .count = TW_COUNT(rows)};
    assert_ok(tw_evaluate(run, at));
    assert_same(run->n * run->n, matrix_of(run, at, "{use: sequential-inverse, alpha: 0.5}"),
                shifted_outer_product(run, at, 0.5), 1e-13);
}

TEST(the_default_form_survives_an_alpha_that_ruins_the_textbook_one)
{
    /* The inverse of [1400 300; 300 600]. */
    const double want[] = {600 / 750000.0, -300 / 750000.0, -300 / 750000.0, 1400 / 750000.0};
    write_text("d.csv", "p,q,b\n30,10,0\n10,20,0\n20,-10,0\n");
    tw_run *run = open_run("problem: {use: least-squares, data: d.csv}");
    const tw_point *at = point_at(run, NULL);
    assert_same(4, inverse_of(run, at, "{use: sequential-inverse, alpha: 1e-14}"), want, 1e-14);
    const double *p =
        inverse_of(run, at, "{use: sequential-inverse, alpha: 1e-14, form: rank-one}");
    ck_assert_double_gt(mismatch(4, p, want), 0.01);
}

/* 400 short rows are summed. The long row after them would round their sum away. */
TEST(stops_summing_before_a_row_that_would_swamp_the_rest)
{
    const double along = 1 / (1 + 2e16), across = 1 / (1 + 800.0);
    const double same = (along + across) / 2, other = (along - across) / 2;
    const double want[] = {same, other, other, same};
    FILE *file = fopen("d.csv", "w");
    ck_assert_ptr_nonnull(file);
    fputs("p,q,b\n", file);
    for (int i = 0; i < 400; i++)
        fputs("1,-1,0\n", file);
    fputs("1e8,1e8,0\n", file);
    fclose(file);
    tw_run *run = open_run("problem: {use: least-squares, data: d.csv}");
    assert_same(4, inverse_of(run, point_at(run, NULL), "{use: sequential-inverse, alpha: 1}"),
                want, 1e-8);
}

#include "../hessians/models.h"
#include <lapacke.h>

/* Correlated columns, so that removing one weight moves the others. */
typedef struct {
    size_t rows, n;
    double *a, *b; /* A by rows */
} linear_system;

static linear_system write_system(size_t rows, size_t n)
{
    linear_system s = {rows, n, normals(rows * n, 4), normals(rows, 5)};
    for (size_t e = 0; e < rows * n; e++)
        s.a[e] += e % n ? 0.8 * s.a[e - 1] : 0;
    write_npy("a.npy", s.a, rows, n);
    write_npy("b.npy", s.b, rows, 0);
    return s;
}

#define SYSTEM "problem: {use: least-squares, data: {path: a.npy, labels: b.npy}}\n"

/* The QR solution on the columns where `kept` is not 0; returns its objective. */
static double refit(const linear_system *s, const double *kept, double *x)
{
    double *a = doubles(s->rows * s->n), *b = doubles(s->rows);
    size_t count = 0;
    for (size_t j = 0; j < s->n; count += kept[j++] != 0)
        for (size_t i = 0; i < s->rows; i++)
            a[i + count * s->rows] = s->a[i * s->n + j];
    tw_copy(s->rows, s->b, b);
    ck_assert_int_eq(
        LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', s->rows, count, 1, a, s->rows, b, s->rows), 0);
    for (size_t j = 0, k = 0; j < s->n; j++)
        x[j] = kept[j] != 0 ? b[k++] : 0;
    return tw_dot(s->rows - count, b + count, b + count) / 2;
}

TEST(obs_is_exact_on_a_linear_model)
{
    enum { N = 6 };
    const linear_system s = write_system(20, N);
    const json_t *run = run_one(SYSTEM "analyses: [{use: prune, weights: 2, alpha: 1e-14}]");
    const double *curve = array_at(run, "analyses.0.curve", (N + 1) * 2);
    double kept[N] = {1, 1, 1, 1, 1, 1}, *x = doubles(N);
    for (size_t step = 1; step <= N - 2; step++) { /* backward elimination, by brute force */
        size_t best = 0;
        double least = INFINITY;
        for (size_t q = 0; q < N; q++) {
            if (kept[q] == 0)
                continue;
            kept[q] = 0;
            const double f = refit(&s, kept, x);
            best = f < least ? q : best;
            least = fmin(least, f);
            kept[q] = 1;
        }
        kept[best] = 0;
        ck_assert_double_eq(curve[2 * step], N - step);
        assert_near(curve[2 * step + 1], least, 1e-12, 0);
    }
    refit(&s, kept, x);
    assert_same(N, array_at(run, "analyses.0.point", N), x, 1e-9);
}

TEST(obs_keeps_weights_removed_through_a_group)
{
    enum { N = 130 };
    const linear_system s = write_system(200, N);
    const json_t *run = run_one(SYSTEM "analyses: [{use: prune, weights: 100, share: 1, curve: "
                                       "false}]");
    const double *got = array_at(run, "analyses.0.point", N);
    double *want = doubles(N);
    ck_assert_double_eq(array_at(run, "analyses.0.curve", 2 * 2)[2], 100); /* in one step */
    refit(&s, got, want);
    assert_same(N, got, want, 1e-7);
}

TEST_EACH(obd_and_magnitude_zero_their_own_choice_and_move_nothing, 2)
{
    /* x = (0.5, 2, 3), and the diagonal of A'A is (100, 1, 4). */
    write_text("d.csv", "p,q,r,b\n10,0,0,5\n0,1,0,2\n0,0,2,6\n");
    const json_t *run = run_one("problem: {use: least-squares, data: d.csv}\n"
                                "analyses: [{use: prune, method: %s, weights: 2}]",
                                _i ? "magnitude" : "obd");
    const double want[][3] = {{0.5, 0, 3}, {0, 2, 3}};
    assert_same(3, array_at(run, "analyses.0.point", 3), want[_i], 1e-12);
}

TEST_EACH(retraining_refits_the_weights_that_are_left, 2)
{
    enum { N = 6 };
    const linear_system s = write_system(20, N);
    const json_t *run =
        run_one(SYSTEM "analyses: [{use: prune, method: magnitude, weights: 3, retrain: %s}]",
                _i ? "newton" : "lbfgs");
    const double *got = array_at(run, "analyses.0.point", N);
    double *want = doubles(N);
    refit(&s, got, want);
    assert_same(N, got, want, 1e-6);
    ck_assert_double_eq(number_at(run, "analyses.0.weights_left"), 3);
}

TEST_EACH(a_regression_stops_before_the_objective_rises_too_far, 2)
{
    enum { N = 12 };
    const double rise = _i ? 0.2 : 0.05;
    write_system(40, N);
    const json_t *run = run_one(SYSTEM "analyses: [{use: prune%s}]", _i ? ", rise: 0.2" : "");
    const double *curve = array_at(run, "analyses.0.curve", (N + 1) * 2);
    const size_t removed = N - (size_t)number_at(run, "analyses.0.weights_left");
    ck_assert_double_le(curve[2 * removed + 1], (1 + rise) * curve[1]);
    ck_assert_double_gt(curve[2 * removed + 3], (1 + rise) * curve[1]);
}

TEST(a_perfect_fit_sheds_its_idle_weights)
{
    write_text("d.csv", "p,q,r,b\n1,0.3,0.7,3\n2,0.9,0.1,6\n0.1,1,2,0.3\n4,3,1,12\n");
    const json_t *run = run_one("problem: {use: least-squares, data: d.csv}\nanalyses: [prune]");
    ck_assert_double_eq(number_at(run, "analyses.0.weights_left"), 1);
}

TEST_EACH(a_classifier_keeps_its_accuracy_whatever_the_test_rows, 2)
{
    const int loss = _i ? SOFTMAX : SIGMOID;
    const json_t *runs[2];
    for (int k = 0; k < 2; k++) {
        const char *test = k ? "l2: 0.01, test: {path: x.npy, labels: y.npy, rows: 9}" : "l2: 0.01";
        runs[k] = run_one("%sanalyses: [prune]", network(loss, 3, 40, test));
    }
    const json_t *record = json_at(runs[1], "analyses.0");
    const size_t n = (size_t)number_at(record, "weights");
    const double *x = array_at(record, "point", n);
    size_t left = 0;
    for (size_t i = 0; i < n; i++)
        left += x[i] != 0;
    ck_assert_uint_lt(left, n);
    ck_assert_double_eq(number_at(record, "weights_left"), left);
    ck_assert_double_ge(number_at(record, "train_accuracy"),
                        number_at(runs[1], "metrics.train_accuracy"));
    ck_assert_double_eq(number_at(record, "objective"), number_at(runs[0], "analyses.0.objective"));
    ck_assert(isfinite(number_at(record, "test_accuracy")));
    ck_assert_ptr_nonnull(read_text(result_path(text_at(record, "model"))));
}

TEST(refuses_what_it_cannot_prune)
{
    const char *formula = "problem: {use: formula, variables: {x: %s}, minimize: cosh(x)}\n"
                          "analyses: [prune]";
    assert_contains(refusal(formula, "1"), "method: magnitude");
    assert_contains(refusal(formula, "{start: 1, min: 0}"), "no bounds");
}

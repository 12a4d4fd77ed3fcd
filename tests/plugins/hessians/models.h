/* Small models, and plain matrix arithmetic, for the tests of estimators and analyses. */
#ifndef TESTS_MODELS_H
#define TESTS_MODELS_H

#include "support/harness.h"

enum { SQUARED, SIGMOID, SOFTMAX, LOSSES };
enum { INPUTS = 3 };

static inline double *doubles(size_t count)
{
    return tw_doubles(test_scope(), count);
}

static inline double *normals(size_t count, unsigned seed)
{
    tw_random *random = test_random(seed);
    double *values = doubles(count);
    for (size_t i = 0; i < count; i++)
        values[i] = tw_normal(random);
    return values;
}

static inline size_t outputs_of(int loss)
{
    return loss == SOFTMAX ? 3 : 1;
}

/* Writes noisy rows, whose inputs are normals(rows * INPUTS, 1), and gives a network on them as a
 * pipeline's `problem`. Without hidden units it is a linear model. */
static inline const char *network(int loss, size_t hidden, size_t rows, const char *more)
{
    static const char *const names[] = {"squared", "sigmoid", "softmax"};
    const double *x = normals(rows * INPUTS, 1), *noise = normals(rows, 2);
    double *y = doubles(rows);
    for (size_t i = 0; i < rows; i++) {
        const double z = x[i * INPUTS] - 0.5 * x[i * INPUTS + 1] + noise[i];
        y[i] = loss == SQUARED ? z : loss == SIGMOID ? z > 0 : (z > -0.5) + (z > 0.5);
    }
    write_npy("x.npy", x, rows, INPUTS);
    write_npy("y.npy", y, rows, 0);
    return tw_format(test_scope(),
                     "problem: {use: network, data: {path: x.npy, labels: y.npy}, loss: %s, "
                     "layers: [%s{use: dense, units: %zu}], %s}\n",
                     names[loss],
                     hidden ? tw_format(test_scope(), "{use: dense, units: %zu}, tanh, ", hidden)
                            : "",
                     outputs_of(loss), more);
}

static inline tw_estimator *estimator_at(tw_run *run, const tw_point *at, const char *yaml,
                                         unsigned uses)
{
    const tw_node *spec = NULL;
    tw_estimator *estimator = NULL;
    assert_ok(tw_parse(run->scope, yaml, &spec));
    assert_ok(tw_estimator_open(run, spec, uses, &estimator));
    assert_ok(tw_estimator_update(estimator, at));
    return estimator;
}

static inline double *matrix_of(tw_run *run, const tw_point *at, const char *yaml)
{
    double *b = doubles(run->n * run->n);
    assert_ok(tw_estimator_matrix(estimator_at(run, at, yaml, TW_USE_MATRIX), b));
    return b;
}

static inline double *inverse_of(tw_run *run, const tw_point *at, const char *yaml)
{
    double *p = doubles(run->n * run->n);
    assert_ok(tw_estimator_inverse(estimator_at(run, at, yaml, TW_USE_INVERSE), p));
    return p;
}

/* The largest difference, over the largest entry wanted. */
static inline double mismatch(size_t count, const double *got, const double *want)
{
    double *difference = doubles(count);
    tw_along(count, got, -1, want, difference);
    return tw_largest(count, difference) / tw_largest(count, want);
}

#define assert_same(count, got, want, tolerance)                                                   \
    ck_assert_double_le(mismatch(count, got, want), tolerance)

/* A (n x n) times B (n x columns), by columns. */
static inline double *times(size_t n, const double *a, const double *b, size_t columns)
{
    double *c = doubles(n * columns);
    for (size_t j = 0; j < columns; j++)
        for (size_t k = 0; k < n; k++)
            tw_axpy(n, b[k + j * n], a + k * n, c + j * n);
    return c;
}

static inline double *identity(size_t n)
{
    double *a = doubles(n * n);
    for (size_t i = 0; i < n; i++)
        a[i + i * n] = 1;
    return a;
}

/* An estimator's products, diagonal and solves all belong to the matrix b. */
static inline void assert_forms_agree(tw_run *run, const tw_point *at, const char *yaml,
                                      const double *b, double tolerance)
{
    const size_t n = run->n;
    const double *v = normals(n, 9), *bv = times(n, b, v, 1);
    double *out = doubles(n);
    tw_estimator *e = estimator_at(run, at, yaml, TW_USE_PRODUCT | TW_USE_DIAGONAL | TW_USE_SOLVE);
    assert_ok(tw_estimator_product(e, v, out));
    assert_same(n, out, bv, tolerance);
    assert_ok(tw_estimator_diagonal(e, out));
    for (size_t i = 0; i < n; i++)
        assert_near(out[i], b[i + i * n], tolerance, tw_largest(n * n, b));
    assert_ok(tw_estimator_solve(e, bv, out));
    assert_same(n, times(n, b, out, 1), bv, tolerance);
}

/* The array that the record names at `path`. */
static inline double *array_at(const json_t *record, const char *path, size_t count)
{
    return read_npy(result_path(text_at(record, path)), count);
}

static inline const char *summary_of(const json_t *run)
{
    const char *text = "";
    const json_t *lines = json_at(run, "analyses.0.summary");
    for (size_t i = 0; i < json_array_size(lines); i++)
        text = tw_format(test_scope(), "%s%s\n", text, json_string_value(json_array_get(lines, i)));
    return text;
}

#endif

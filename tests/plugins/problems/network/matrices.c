/* The matrices that come from the layers' structure, against products and against their
 * definitions; and the preconditioners. */
#include "sample.h"

static double *zeros(size_t count)
{
    return tw_doubles(test_scope(), count);
}

typedef tw_status multiplier(void *self, const tw_point *at, const double *v, double *out);

/* Symmetric, and right on random vectors. */
static void check_matrix(const sample *s, tw_random *random, const tw_point *at, const double *h,
                         multiplier *product)
{
    const size_t n = s->n;
    double *v = normals(random, n, 1), *got = zeros(n), *want = zeros(n);
    bool symmetric = true;
    for (size_t i = 0; i < n; i++) {
        got[i] = tw_dot(n, h + i * n, v);
        for (size_t j = 0; j < i; j++)
            symmetric &= h[i * n + j] == h[j * n + i];
    }
    ck_assert(symmetric);
    assert_ok(product(s->run->problem->self, at, v, want));
    ck_assert_double_le(distance(n, got, want), s->single ? 1e-4 : 1e-12);
}

static void check_matrices(const sample *s, tw_random *random, tw_batch batch)
{
    const tw_problem *p = s->run->problem;
    const tw_curvature *outer = tw_extension(p, TW_CURVATURE);
    const tw_point at = {.x = s->x, .batch = batch};
    double *h = zeros(s->n * s->n), *d = zeros(s->n), *want = zeros(s->n);
    tw_fill(s->n * s->n, NAN, h);
    assert_ok(p->hessian(p->self, &at, h));
    check_matrix(s, random, &at, h, p->product);
    assert_ok(outer->matrix(p->self, &at, h));
    check_matrix(s, random, &at, h, outer->product);
    assert_ok(outer->diagonal(p->self, &at, d));
    for (size_t i = 0; i < s->n; i++)
        want[i] = h[i * (s->n + 1)];
    ck_assert_double_le(distance(s->n, d, want), 1e-12);
}

TEST_EACH(matrices_match_products, LAYER_KINDS *LOSS_KINDS)
{
    tw_random *random = test_random(_i);
    sample s =
        sample_draw(random, _i % LAYER_KINDS, _i / LAYER_KINDS, (_i + _i / 4) % STORAGE_KINDS);
    s.single = _i % 5 == 0 && s.loss != CLIPPED;
    omp_set_num_threads(1 + _i % 2);
    sample_open(&s, random);
    check_matrices(&s, random, (tw_batch){0});
    check_matrices(&s, random, batch_draw(random, s.rows));
}

TEST_EACH(threads_share_a_matrix_by_units_or_by_rows, 4)
{
    tw_random *random = test_random(50 + _i);
    sample s = {.rows = 421,
                .inputs = 21,
                .depth = 5,
                .layers = {DENSE, TANH, DENSE, GELU, DENSE},
                .units = {_i % 2 ? 13 : 3, 0, 9, 0, 3},
                .loss = SOFTMAX,
                .l2 = 0.1,
                .storage = _i};
    omp_set_num_threads(2 + _i / 2);
    sample_open(&s, random);
    check_matrices(&s, random, (tw_batch){0});
}

/* S of METHODS: I, p (1 - p), or diag p - p p'. */
static double loss_curvature(const sample *s, const double *z, size_t i, size_t j)
{
    double sum = s->loss == LOGISTIC;
    for (size_t k = 0; k < s->outputs; k++)
        sum += exp(z[k]);
    return s->loss == SQUARED ? i == j : exp(z[i]) / sum * ((i == j) - exp(z[j]) / sum);
}

TEST_EACH(the_outer_product_is_the_mean_of_jacobians_around_the_curvature, 3)
{
    tw_random *random = test_random(60 + _i);
    sample s = sample_draw(random, TANH, _i, _i ? _i + 1 : DOUBLES);
    s.l2 = 0.01;
    sample_open(&s, random);
    const tw_problem *p = s.run->problem;
    const tw_curvature *outer = tw_extension(p, TW_CURVATURE);
    const tw_predictions *model = tw_extension(p, TW_PREDICTIONS);
    const size_t n = s.n, width = s.outputs, count = s.rows * width;
    double *z = zeros(count), *jacobian = zeros(count * n), *b = zeros(count * n);
    assert_ok(model->predict(p->self, s.x, false, 0, s.rows, z, jacobian));
    assert_ok(outer->factors(p->self, s.x, 0, 2, b));
    assert_ok(outer->factors(p->self, s.x, 2, s.rows - 2, b + 2 * width * n));

    double *v = normals(random, n, 1), *want = zeros(n), *from_factors = zeros(n), *got = zeros(n);
    const long double *before = moved(&s, -1e-7, v, 0, v), *after = moved(&s, 1e-7, v, 0, v);
    for (size_t i = 0; i < n; i++)
        want[i] = from_factors[i] = outer->penalty[i] * v[i];
    for (size_t k = 0; k < count; k++) {
        const size_t row = k / width, j = k % width;
        long double low[MOST_UNITS] = {0}, high[MOST_UNITS] = {0};
        plain_outputs(&s, before, row, low);
        plain_outputs(&s, after, row, high);
        const double along = (high[j] - low[j]) / 2e-7;
        assert_near(z[k], (high[j] + low[j]) / 2, 1e-11, 1);
        assert_near(tw_dot(n, jacobian + k * n, v), along, 1e-9, 1);
        for (size_t i = 0; i < width; i++)
            tw_axpy(n, loss_curvature(&s, z + row * width, i, j) * along / s.rows,
                    jacobian + (row * width + i) * n, want);
        tw_axpy(n, tw_dot(n, b + k * n, v), b + k * n, from_factors);
    }
    assert_ok(outer->product(p->self, &(tw_point){.x = s.x}, v, got));
    ck_assert_double_le(distance(n, got, want), 1e-9);
    ck_assert_double_le(distance(n, from_factors, want), 1e-9);
}

/* On one row, however often it is repeated, a block is exactly the Kronecker product. */
TEST_EACH(moments_are_the_kronecker_factors, 2 * STORAGE_KINDS)
{
    tw_random *random = test_random(70 + _i);
    sample s = sample_draw(random, SOFTPLUS, _i % 3, _i % STORAGE_KINDS);
    s.l2 = 0;
    sample_open(&s, random);
    const tw_problem *p = s.run->problem;
    const tw_blocks *blocks = tw_extension(p, TW_BLOCKS);
    const tw_curvature *outer = tw_extension(p, TW_CURVATURE);
    const tw_point at = {.x = s.x,
                         .batch = {.rows = TW_NEW(test_scope(), size_t, 201), .count = 201}};
    double *h = zeros(s.n * s.n), *inputs[3], *slopes[3], error = 0;
    for (size_t k = 0; k < 3; k++) {
        inputs[k] = normals(random, 400, 1);
        slopes[k] = normals(random, 400, 1);
    }
    assert_ok(outer->matrix(p->self, &at, h));
    assert_ok(blocks->moments(p->self, &at, inputs, slopes));
    size_t covered = 0;
    for (size_t k = 0; k < blocks->count; k++) {
        const tw_block *b = &blocks->blocks[k];
        const size_t in = b->inputs, weights = in * b->outputs;
        ck_assert_uint_eq(b->offset, covered);
        covered += b->size;
        for (size_t u = 0; u < b->size; u++)
            for (size_t v = 0; v < b->size; v++) {
                const size_t i = u < weights ? u / in : u - weights, a = u < weights ? u % in : in;
                const size_t j = v < weights ? v / in : v - weights, c = v < weights ? v % in : in;
                error += fabs(slopes[k][i * b->outputs + j] * inputs[k][a * (in + 1) + c] -
                              h[(b->offset + u) * s.n + b->offset + v]);
            }
    }
    ck_assert_uint_eq(covered, s.n);
    ck_assert_double_le(error, 1e-10);
}

/* How far M^-1 H v is from v, in H's norm and relative to v's. */
static double preconditioning_error(tw_run *run, const double *x, const double *v)
{
    const tw_problem *p = run->problem;
    const tw_preconditioner *m = tw_extension(p, TW_PRECONDITIONER);
    const tw_point at = {.x = (double *)x};
    double *hv = zeros(p->n), *error = zeros(p->n), *he = zeros(p->n), passes = 0;
    assert_ok(m->update(p->self, &at, true, &passes));
    ck_assert(passes > 0 && passes <= 1);
    assert_ok(m->update(p->self, &at, false, &passes));
    assert_ok(p->product(p->self, &at, v, hv));
    m->solve(p->self, hv, error);
    tw_axpy(p->n, -1, v, error);
    assert_ok(p->product(p->self, &at, error, he));
    return sqrt(fabs(tw_dot(p->n, error, he)) / tw_dot(p->n, v, hv));
}

/* With all rows in the sample: always for few parameters; for many, at zero, where S is the same in
 * every row, but for the rounding of l2. */
TEST_EACH(preconditioners_are_exact_where_they_can_be, 6)
{
    tw_random *random = test_random(80 + _i);
    const bool many = _i >= 3;
    sample s = {.rows = 150,
                .inputs = many ? 110 : 7,
                .depth = 1,
                .units = {_i == 1 ? 1 : 5},
                .loss = _i == 1  ? LOGISTIC
                        : _i % 3 ? SOFTMAX
                                 : SQUARED,
                .storage = _i % 3,
                .l2 = _i % 2 ? 1e-3 : 0};
    sample_open(&s, random);
    const double error =
        preconditioning_error(s.run, many ? zeros(s.n) : s.x, normals(random, s.n, 1));
    ck_assert_double_le(error, many && s.l2 > 0 ? 0.05 : 1e-6);
}

TEST(wide_sparse_rows_get_the_diagonal)
{
    tw_random *random = test_random(90);
    sample s = {.rows = 30,
                .inputs = 650,
                .depth = 1,
                .units = {1},
                .loss = LOGISTIC,
                .storage = SPARSE,
                .l2 = 0.01};
    sample_open(&s, random);
    const tw_problem *p = s.run->problem;
    const tw_preconditioner *m = tw_extension(p, TW_PRECONDITIONER);
    double *h = zeros(s.n * s.n), *d = zeros(s.n), passes = 0;
    assert_ok(p->hessian(p->self, &(tw_point){.x = s.x}, h));
    assert_ok(m->update(p->self, &(tw_point){.x = s.x}, true, &passes));
    for (size_t i = 0; i < s.n; i++)
        d[i] = h[i * (s.n + 1)];
    m->solve(p->self, d, d);
    for (size_t i = 0; i < s.n; i++)
        assert_near(d[i], 1, 1e-12, 0);
}

/* One column is zero but in one row of 60,000, and two are nearly the same. */
TEST(a_sampled_preconditioner_sees_a_rare_column)
{
    enum { ROWS = 60000, COLUMNS = 20 };
    tw_random *random = test_random(91);
    double *x = normals(random, ROWS * COLUMNS, 1);
    for (size_t r = 0; r < ROWS; r++) {
        x[r * COLUMNS] = r == 12345;
        x[r * COLUMNS + 1] = x[r * COLUMNS + 2] + 1e-3 * x[r * COLUMNS + 1];
    }
    write_npy("x.npy", x, ROWS, COLUMNS);
    write_npy("y.npy", x + 3, ROWS, 0);
    tw_run *run = open_run("problem: {use: network, data: {path: x.npy, labels: y.npy}, l2: 1e-12,"
                           "layers: [{use: dense, units: 1}], loss: squared}");
    double *v = normals(random, run->n, 1), *rare = zeros(run->n);
    rare[0] = 1;
    ck_assert_double_le(preconditioning_error(run, v, v), 0.1);
    ck_assert_double_le(preconditioning_error(run, v, rare), 1);
}

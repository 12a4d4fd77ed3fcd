/* Random networks on random data, with a plain evaluation in long double to check them against. */
#ifndef TESTS_NETWORK_SAMPLE_H
#define TESTS_NETWORK_SAMPLE_H

#include "support/harness.h"

#include <omp.h>

enum { DENSE, SIGMOID, TANH, RELU, SOFTPLUS, GELU, LAYER_KINDS };
enum { SQUARED, LOGISTIC, SOFTMAX, CLIPPED, LOSS_KINDS };
enum { DOUBLES, BYTES, SPARSE, SHIFTED_SPARSE, STORAGE_KINDS };
enum { MOST_UNITS = 700 };

typedef struct sample {
    size_t rows, inputs, depth;
    int layers[8];
    size_t units[8]; /* of the dense layers */
    int loss, storage;
    bool single;
    double l2;
    const char *folder; /* of the layers and the loss, where they are not the built-in ones */

    /* sample_open fills these. */
    size_t outputs, n;
    double *data, *targets, *x;
    tw_run *run;
} sample;

static inline size_t between(tw_random *random, size_t low, size_t high)
{
    return low + (size_t)(tw_uniform(random) * (high - low + 1));
}

static inline double *normals(tw_random *random, size_t count, double size)
{
    double *v = tw_doubles(test_scope(), count);
    for (size_t i = 0; i < count; i++)
        v[i] = size * tw_normal(random);
    return v;
}

static inline long double plain_activation(int kind, long double a)
{
    return kind == SIGMOID    ? 1 / (1 + expl(-a))
           : kind == TANH     ? tanhl(a)
           : kind == RELU     ? fmaxl(a, 0)
           : kind == SOFTPLUS ? logl(1 + expl(a))
                              : a * erfcl(-a / sqrtl(2)) / 2;
}

/* Leaves a row's outputs in h, and returns the sum of the squared weights. */
static inline long double plain_outputs(const sample *s, const long double *x, size_t row,
                                        long double *h)
{
    long double a[MOST_UNITS], squares = 0;
    size_t width = s->inputs;
    for (size_t j = 0; j < width; j++)
        h[j] = s->data[row * width + j];
    for (size_t l = 0; l < s->depth; l++) {
        const size_t units = s->layers[l] == DENSE ? s->units[l] : width;
        for (size_t i = 0; i < units; i++) {
            a[i] =
                s->layers[l] == DENSE ? x[units * width + i] : plain_activation(s->layers[l], h[i]);
            for (size_t j = 0; s->layers[l] == DENSE && j < width; j++) {
                a[i] += x[i * width + j] * h[j];
                squares += x[i * width + j] * x[i * width + j];
            }
        }
        x += s->layers[l] == DENSE ? units * (width + 1) : 0;
        memcpy(h, a, (width = units) * sizeof *h);
    }
    return squares;
}

static inline long double plain_loss(const sample *s, const long double *z, size_t row)
{
    long double sum = 0;
    for (size_t k = 0; k < s->outputs; k++)
        sum +=
            s->loss == SQUARED ? powl(z[k] - s->targets[row * s->outputs + k], 2) / 2 : expl(z[k]);
    const size_t y = s->loss == SQUARED ? 0 : (size_t)s->targets[row];
    return s->loss == SQUARED    ? sum
           : s->loss == SOFTMAX  ? logl(sum) - z[y]
           : s->loss == LOGISTIC ? logl(1 + sum) - y * z[0]
                                 : -logl(fmaxl(1e-12, fminl(1, y ? z[0] : 1 - z[0])));
}

/* x + a u + b v */
static inline long double *moved(const sample *s, double a, const double *u, double b,
                                 const double *v)
{
    long double *x = TW_NEW(test_scope(), long double, s->n);
    for (size_t i = 0; i < s->n; i++)
        x[i] = s->x[i] + (long double)a * u[i] + (long double)b * v[i];
    return x;
}

static inline long double plain_value(const sample *s, const long double *x, tw_batch batch)
{
    const size_t count = batch.rows ? batch.count : s->rows;
    long double z[MOST_UNITS] = {0}, sum = 0, squares = 0;
    for (size_t r = 0; r < count; r++) {
        squares = plain_outputs(s, x, batch.rows ? batch.rows[r] : r, z);
        sum += plain_loss(s, z, batch.rows ? batch.rows[r] : r);
    }
    return sum / count + s->l2 / 2 * squares;
}

static inline void standardize(sample *s)
{
    for (size_t j = 0; j < s->inputs; j++) {
        double *column = s->data + j, mean = 0, variance = 0;
        for (size_t r = 0; r < s->rows; r++)
            mean += column[r * s->inputs] / s->rows;
        for (size_t r = 0; r < s->rows; r++)
            variance += pow(column[r * s->inputs] - mean, 2) / s->rows;
        for (size_t r = 0; r < s->rows; r++)
            column[r * s->inputs] = (column[r * s->inputs] - mean) / sqrt(variance);
    }
}

static inline const char *write_sparse(sample *s, tw_random *random)
{
    FILE *file = fopen("x.libsvm", "w");
    for (size_t r = 0; r < s->rows; r++) {
        fprintf(file, "%.17g", s->targets[r]);
        for (size_t j = 0; j < s->inputs; j++) {
            double *entry = &s->data[r * s->inputs + j];
            if (r == j % s->rows || tw_uniform(random) < 0.15)
                fprintf(file, " %zu:%.17g", j + 1, *entry);
            else
                *entry = 0;
        }
        fputc('\n', file);
    }
    fclose(file);
    if (s->storage == SPARSE)
        return "x.libsvm";
    standardize(s);
    return "{path: x.libsvm, standardize: true}";
}

/* Returns the `data` option. */
static inline const char *write_data(sample *s, tw_random *random)
{
    const size_t count = s->rows * s->inputs, width = s->loss == SQUARED ? s->outputs : 1;
    const size_t classes = s->loss == SOFTMAX ? s->outputs : 2;
    s->data = normals(random, count, 1);
    s->targets = normals(random, s->rows * width, 1);
    for (size_t r = 0; s->loss != SQUARED && r < s->rows; r++)
        s->targets[r] = r < classes ? r : between(random, 0, classes - 1);
    if (s->storage >= SPARSE)
        return write_sparse(s, random);
    write_npy("y.npy", s->targets, s->rows, width > 1 ? width : 0);
    if (s->storage == DOUBLES) {
        write_npy("x.npy", s->data, s->rows, s->inputs);
        return "{path: x.npy, labels: y.npy}";
    }
    uint8_t *idx = tw_alloc(test_scope(), 12 + count, 1);
    memcpy(idx,
           (uint8_t[]){0, 0, 8, 2, 0, 0, s->rows >> 8, s->rows, 0, 0, s->inputs >> 8, s->inputs},
           12);
    for (size_t i = 0; i < count; i++)
        s->data[i] = 0.005 * (idx[12 + i] = between(random, 0, 255));
    write_bytes("x.idx", idx, 12 + count);
    return "{path: x.idx, labels: y.npy, scale: 0.005}";
}

/* The clipped loss has poles at z = 0 and 1, near which differences are no reference. Raises the
 * last bias until no row is close to one. */
static inline void avoid_poles(sample *s)
{
    for (size_t r = 0; r < s->rows; r++) {
        long double z[MOST_UNITS] = {0};
        plain_outputs(s, moved(s, 0, s->x, 0, s->x), r, z);
        const long double p = s->targets[r] ? z[0] : 1 - z[0];
        if (fabsl(p) < 0.005) {
            s->x[s->n - 1] += 0.01;
            r = (size_t)-1;
        }
    }
}

static inline const char *plugin_name(const sample *s, const char *kind, const char *name)
{
    return s->folder ? tw_format(test_scope(), "%s/%s/%s.so", s->folder, kind, name) : name;
}

static inline void sample_open(sample *s, tw_random *random)
{
    static const char *const layers[] = {"dense", "sigmoid", "tanh", "relu", "softplus", "gelu"};
    static const char *const losses[] = {"squared", "sigmoid", "softmax", "clipped"};
    const char *list = "";
    s->outputs = s->inputs;
    s->n = 0;
    s->x = tw_doubles(test_scope(), 1);
    for (size_t l = 0; l < s->depth; l++) {
        const char *name = plugin_name(s, "layers", layers[s->layers[l]]);
        if (s->layers[l] == DENSE) {
            const size_t count = s->units[l] * (s->outputs + 1);
            name = tw_format(test_scope(), "{use: %s, units: %zu}", name, s->units[l]);
            s->x = tw_resize(test_scope(), s->x, s->n + count, sizeof *s->x);
            tw_copy(count, normals(random, count, 1 / sqrt(s->outputs + 1.0)), s->x + s->n);
            s->n += count;
            s->outputs = s->units[l];
        }
        list = tw_format(test_scope(), "%s%s%s", list, l ? ", " : "", name);
    }
    const char *data = write_data(s, random);
    if (s->loss == CLIPPED)
        avoid_poles(s);
    s->run =
        open_run("problem: {use: network, data: %s, layers: [%s], loss: %s, l2: %g, "
                 "precision: float%d}\n",
                 data, list, plugin_name(s, "losses", losses[s->loss]), s->l2, s->single ? 32 : 64);
    ck_assert_uint_eq(s->run->n, s->n);
}

/* Up to three dense layers of odd widths, with activations between, and now and then before,
 * after or in pairs. */
static inline sample sample_draw(tw_random *random, int activation, int loss, int storage)
{
    sample s = {.rows = between(random, 9, 90),
                .inputs = between(random, 1, 19),
                .loss = loss,
                .storage = storage,
                .l2 = 0.01 * between(random, 0, 1)};
    const size_t outputs = loss == SOFTMAX                       ? between(random, 2, 7)
                           : loss == SQUARED && storage < SPARSE ? between(random, 1, 3)
                                                                 : 1;
    const size_t dense = between(random, 2, 3), extra = between(random, 0, 7);
    for (size_t k = 0; k <= dense; k++) {
        if (k == extra)
            s.layers[s.depth++] = TANH;
        if (k == dense)
            break;
        s.units[s.depth++] = k + 1 == dense ? outputs : between(random, 1, 13);
        if (k + 1 < dense && activation != DENSE)
            s.layers[s.depth++] = activation;
    }
    return s;
}

/* Some rows in no order, with repeats. */
static inline tw_batch batch_draw(tw_random *random, size_t rows)
{
    const size_t count = between(random, 1, rows);
    size_t *order = TW_NEW(test_scope(), size_t, count);
    for (size_t r = 0; r < count; r++)
        order[r] = between(random, 0, rows - 1);
    return (tw_batch){.rows = order, .count = count};
}

/* The largest difference, relative to the largest entry that is wanted. */
static inline double distance(size_t count, const double *got, const double *want)
{
    double *error = tw_doubles(test_scope(), count);
    tw_along(count, got, -1, want, error);
    return tw_largest(count, error) / fmax(tw_largest(count, want), 1e-300);
}

#endif

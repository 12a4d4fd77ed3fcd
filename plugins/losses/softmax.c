/* p = exp z / sum exp z, so J = logsumexp z - z_y and S = diag p - p p'. Goodfellow, Bengio and
 * Courville, 6.2.2.3. A tile's `curvature` is p. */
#include <talweg/plugin.h>

/* e = exp(z - top), with top each row's largest z, so that nothing overflows. */
TW_VECTORIZED static void exponentiate(const tw_loss_tile *t, tw_real *top, tw_real *e)
{
    const size_t rows = t->rows, count = t->outputs * rows;
    memcpy(top, t->z, rows * sizeof *top);
    for (size_t i = rows; i < count; i += rows)
        for (size_t r = 0; r < rows; r++)
            top[r] = t->z[i + r] > top[r] ? t->z[i + r] : top[r];
    for (size_t i = 0; i < count; i += rows)
        for (size_t r = 0; r < rows; r++)
            e[i + r] = t->z[i + r] - top[r];
    t->kernels->exp(count, e, e);
}

TW_VECTORIZED static void add_classes(const tw_loss_tile *t, const tw_real *terms, tw_real *sum)
{
    memset(sum, 0, t->rows * sizeof *sum);
    for (size_t k = 0; k < t->outputs; k++)
        for (size_t r = 0; r < t->rows; r++)
            sum[r] += terms[k * t->rows + r];
}

TW_VECTORIZED static void scale_classes(const tw_loss_tile *t, const tw_real *by, tw_real *terms)
{
    for (size_t k = 0; k < t->outputs; k++)
        for (size_t r = 0; r < t->rows; r++)
            terms[k * t->rows + r] *= by[r];
}

static size_t true_entry(const tw_loss_tile *t, size_t r)
{
    return (size_t)(long)t->targets[r] * t->rows + r;
}

/* The other classes are summed apart from the true one. Then J and 1 - p_y keep their digits
 * where p_y is near 1. */
TW_VECTORIZED static void evaluate(const void *state, const tw_loss_tile *t, tw_real *loss,
                                   tw_real *gradient)
{
    (void)state;
    const size_t rows = t->rows, bytes = t->outputs * rows * sizeof *gradient;
    tw_real *p = t->curvature, *others = t->scratch, *work = t->scratch + rows;
    exponentiate(t, loss, p);
    for (size_t r = 0; r < rows; r++) {
        work[r] = p[true_entry(t, r)];
        p[true_entry(t, r)] = 0;
    }
    add_classes(t, p, others);
    for (size_t r = 0; r < rows; r++)
        p[true_entry(t, r)] = work[r];
    for (size_t r = 0; r < rows; r++) {
        const tw_real own = work[r];
        gradient[r] = others[r] + (own - 1);
        work[r] = 1 / (others[r] + own);
    }
    t->kernels->log1p(rows, gradient, gradient);
    for (size_t r = 0; r < rows; r++)
        loss[r] = gradient[r] + (loss[r] - t->z[true_entry(t, r)]);
    scale_classes(t, work, p);
    memcpy(gradient, p, bytes);
    for (size_t r = 0; r < rows; r++)
        gradient[true_entry(t, r)] = -others[r] * work[r];
}

static void predict(const void *state, const tw_loss_tile *t, tw_real *out)
{
    (void)state;
    exponentiate(t, t->scratch, out);
    add_classes(t, out, t->scratch);
    for (size_t r = 0; r < t->rows; r++)
        t->scratch[r] = 1 / t->scratch[r];
    scale_classes(t, t->scratch, out);
}

/* S v = p (v - p'v). S ignores a shift of v, and the one by v_y avoids cancellation. */
TW_VECTORIZED static void product(const void *state, const tw_loss_tile *t, const tw_real *v,
                                  tw_real *out)
{
    (void)state;
    const size_t rows = t->rows, count = t->outputs * rows;
    const tw_real *p = t->curvature;
    tw_real *mean = t->scratch;
    for (size_t r = 0; r < rows; r++)
        mean[r] = v[true_entry(t, r)];
    for (size_t i = 0; i < count; i += rows)
        for (size_t r = 0; r < rows; r++)
            out[i + r] = p[i + r] * (v[i + r] - mean[r]);
    add_classes(t, out, mean);
    for (size_t i = 0; i < count; i += rows)
        for (size_t r = 0; r < rows; r++)
            out[i + r] -= p[i + r] * mean[r];
}

/* F = diag(sqrt p) - p sqrt(p)' */
static void factor(const void *state, const tw_loss_tile *t, size_t column, tw_real *out)
{
    (void)state;
    const size_t rows = t->rows, own = column * rows;
    tw_real *root = t->scratch, *others = t->scratch + rows;
    memcpy(out, t->curvature, t->outputs * rows * sizeof *out);
    memset(out + own, 0, rows * sizeof *out);
    add_classes(t, out, others);
    for (size_t r = 0; r < rows; r++) {
        root[r] = (tw_real)-sqrt((double)t->curvature[own + r]);
        out[own + r] = -others[r];
    }
    scale_classes(t, root, out);
}

TW_LOSS_FUNCTIONS(.evaluate = evaluate, .predict = predict, .product = product, .factor = factor);
TW_LOSS(tw_stateless, .name = "softmax",
        .doc = "The softmax output and its cross-entropy, with an output for each class.",
        .target = TW_TARGET_CLASS, .convex = true, .relative = true);

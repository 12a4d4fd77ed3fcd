#include "qp.h"

#include <talweg/kit/dense.h>
#include <talweg/vector.h>

/* Levels of rounding (empirical). */
#define DEPENDENT 1e-26 /* a normal's squared part outside the active ones' span */
#define IMPLIED 1e-12   /* a dependent row's violation */

tw_status qp_open(qp *q, tw_scope *scope, size_t n, size_t m)
{
    *q = (qp){.n = n, .m = m};
    double **squares[] = {&q->factor, &q->j, &q->r};
    double **vectors[] = {&q->g,      &q->lower,  &q->upper, &q->d, &q->multipliers,
                          &q->normal, &q->primal, &q->dual,  &q->u};
    for (size_t k = 0; k < TW_COUNT(squares); k++)
        *squares[k] = tw_doubles(scope, n * n);
    for (size_t k = 0; k < TW_COUNT(vectors); k++)
        *vectors[k] = tw_doubles(scope, n + m + 1);
    q->a = tw_doubles(scope, m * n);
    q->side = TW_NEW(scope, int8_t, n + m);
    q->implied = TW_NEW(scope, bool, n + m);
    q->active = TW_NEW(scope, size_t, n);
    return tw_allocated(scope);
}

static double row_times(const qp *q, size_t row, const double *v)
{
    return row < q->n ? v[row] : tw_dot(q->n, q->a + (row - q->n) * q->n, v);
}

static void start_unconstrained(qp *q)
{
    const size_t n = q->n;
    tw_fill(n * n, 0, q->j);
    tw_fill(n, 0, q->d);
    for (size_t k = 0; k < n; k++) {
        double *column = q->j + k * n;
        column[k] = 1;
        tw_trsv('U', 'N', k + 1, q->factor, n, column);
        tw_axpy(k + 1, -tw_dot(k + 1, column, q->g), column, q->d);
    }
    q->count = 0;
    memset(q->side, 0, n + q->m);
    memset(q->implied, 0, n + q->m);
}

/* The most violated row, equalities first, or n + m if there is none. */
static size_t choose_row(const qp *q, int *side)
{
    const size_t none = q->n + q->m;
    const double noise = 0x1p-50 * tw_largest(q->n, q->d);
    size_t chosen = none;
    double worst = 0;
    for (size_t row = 0; row < none; row++) {
        if (q->side[row] || q->implied[row])
            continue;
        const double value = row_times(q, row, q->d);
        const double below = q->lower[row] - value, above = value - q->upper[row];
        const double violation = q->lower[row] == q->upper[row] ? INFINITY : fmax(below, above);
        if (violation > noise && violation > worst) {
            worst = violation;
            chosen = row;
            *side = below > above ? 1 : -1;
        }
    }
    return chosen;
}

static void rotate(size_t count, double *x, double *y, size_t stride, double c, double s)
{
    for (size_t k = 0; k < count * stride; k += stride) {
        const double first = c * x[k] + s * y[k];
        y[k] = c * y[k] - s * x[k];
        x[k] = first;
    }
}

static void add_row(qp *q, size_t row, int side)
{
    const size_t n = q->n;
    double *v = q->normal;
    for (size_t k = n - 1; k > q->count; k--) {
        if (v[k] == 0)
            continue;
        const double length = hypot(v[k - 1], v[k]);
        rotate(n, q->j + (k - 1) * n, q->j + k * n, 1, v[k - 1] / length, v[k] / length);
        v[k - 1] = length;
    }
    tw_copy(q->count + 1, v, q->r + q->count * n);
    q->active[q->count++] = row;
    q->side[row] = (int8_t)side;
}

static void drop_row(qp *q, size_t position)
{
    const size_t n = q->n;
    q->side[q->active[position]] = 0;
    memset(q->implied, 0, n + q->m);
    memmove(q->u + position, q->u + position + 1, (q->count - position) * sizeof *q->u);
    q->count--;
    for (size_t k = position; k < q->count; k++) {
        q->active[k] = q->active[k + 1];
        tw_copy(k + 2, q->r + (k + 1) * n, q->r + k * n);
    }
    for (size_t k = position; k < q->count; k++) {
        double *corner = q->r + k + k * n;
        const double length = hypot(corner[0], corner[1]);
        const double c = corner[0] / length, s = corner[1] / length;
        rotate(q->count - k, corner, corner + 1, n, c, s);
        rotate(n, q->j + k * n, q->j + (k + 1) * n, 1, c, s);
    }
}

/* How d and the active multipliers move as the row's multiplier grows. Returns the rate at which
 * its violation falls, which is 0 where the active rows span it. */
static double find_directions(qp *q, size_t row, int side)
{
    const size_t n = q->n, count = q->count;
    for (size_t k = 0; k < n; k++)
        q->normal[k] = side * row_times(q, row, q->j + k * n);
    tw_fill(n, 0, q->primal);
    for (size_t k = count; k < n; k++)
        tw_axpy(n, q->normal[k], q->j + k * n, q->primal);
    tw_copy(count, q->normal, q->dual);
    tw_trsv('U', 'N', count, q->r, n, q->dual);
    const double rate = tw_dot(n - count, q->normal + count, q->normal + count);
    return rate > DEPENDENT * tw_dot(count, q->normal, q->normal) ? rate : 0;
}

/* The first active inequality whose multiplier reaches zero, and the step that takes it there. */
static double dual_limit(const qp *q, size_t *position)
{
    const double noise = 1e-14 * tw_largest(q->count, q->dual);
    double limit = INFINITY;
    for (size_t k = 0; k < q->count; k++)
        if (q->dual[k] > noise && q->lower[q->active[k]] < q->upper[q->active[k]] &&
            q->u[k] / q->dual[k] < limit) {
            limit = q->u[k] / q->dual[k];
            *position = k;
        }
    return limit;
}

/* Makes a violated row active, dropping others as their multipliers vanish. */
static tw_status enforce(qp *q, size_t row, int side)
{
    const double bound = side > 0 ? q->lower[row] : q->upper[row];
    q->u[q->count] = 0;
    for (;;) {
        const double rate = find_directions(q, row, side);
        const double violation = side * (bound - row_times(q, row, q->d));
        if (rate == 0 && q->u[q->count] == 0 &&
            violation < IMPLIED * (1 + tw_largest(q->n, q->d))) {
            q->implied[row] = true;
            return TW_OK;
        }
        size_t leaving = 0;
        const double partial = dual_limit(q, &leaving), full = rate ? violation / rate : INFINITY;
        const double step = fmin(partial, full);
        if (!isfinite(step))
            return TW_UNDEFINED;
        tw_axpy(q->n, rate ? step : 0, q->primal, q->d);
        tw_axpy(q->count, -step, q->dual, q->u);
        q->u[q->count] += step;
        if (step == full) {
            add_row(q, row, side);
            return TW_OK;
        }
        drop_row(q, leaving);
    }
}

tw_status qp_solve(qp *q, tw_run *run)
{
    const size_t rows = q->n + q->m;
    start_unconstrained(q);
    int side = 0;
    for (size_t row, round = 0; (row = choose_row(q, &side)) < rows; round++) {
        if (round > 20 * rows) /* rounding errors have made a cycle */
            return TW_UNDEFINED;
        TW_TRY(tw_charge(run, TW_VALUES, 0, 0));
        TW_TRY(enforce(q, row, side));
    }
    tw_fill(rows, 0, q->multipliers);
    for (size_t k = 0; k < q->count; k++)
        q->multipliers[q->active[k]] = -q->side[q->active[k]] * q->u[k];
    return tw_finite(q->n, q->d) ? TW_OK : TW_UNDEFINED;
}

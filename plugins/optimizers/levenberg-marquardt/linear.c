/* Moré, The Levenberg-Marquardt algorithm: implementation and theory, 1978. J'J is never formed,
 * and the rank is judged on columns of length 1, apart from the region's scale. */
#include "linear.h"

enum { MOST_ROUNDS = 30 };

#define RANK_DAMPING 1e-6 /* of the last pivot, for dependent columns (empirical) */
#define RADIUS_SLACK 1.05 /* half of Moré's tolerance */

tw_status linear_init(linear *l, tw_run *run)
{
    const size_t n = l->n = run->n;
    l->triangle = tw_doubles(run->scope, n * n);
    l->a = tw_doubles(run->scope, n * n);
    l->damped = tw_doubles(run->scope, (n + 1) * (2 * (n + 1) + TW_QR_WORK));
    l->active = TW_NEW(run->scope, bool, n);
    l->free = TW_NEW(run->scope, size_t, n);
    double **vectors[] = {&l->qtr, &l->lengths, &l->scale,  &l->b,
                          &l->u,   &l->row,     &l->target, &l->trial};
    for (size_t k = 0; k < TW_COUNT(vectors); k++)
        *vectors[k] = tw_vector(run);
    TW_TRY(tw_pivoted_qr_init(&l->qr, run->scope, n));
    return tw_allocated(run->scope);
}

double linear_length(const linear *l, const double *v)
{
    for (size_t i = 0; i < l->n; i++)
        l->row[i] = l->scale[i] * v[i];
    return tw_norm(l->n, l->row);
}

/* The model's decrease, in a form that does not cancel for a short step. */
static double decrease(const linear *l, const double *d)
{
    tw_gemv('N', l->n, l->n, 1, l->triangle, l->n, d, 0, l->row);
    return -tw_dot(l->n, l->row, l->qtr) - tw_dot(l->n, l->row, l->row) / 2;
}

/* Marks the variables at an active bound, and those on which nothing depends. Returns whether that
 * set is the one already factored. */
static bool find_active(linear *l, const tw_run *run, const tw_point *at)
{
    bool same = true;
    for (size_t i = 0; i < l->n; i++) {
        const double x = at->x[i], g = at->g[i];
        const bool active =
            !(l->lengths[i] > 1e-100 * l->scale[i] && l->lengths[i] > 1e-300) ||
            (run->lower && ((g >= 0 && x == run->lower[i]) || (g <= 0 && x == run->upper[i])));
        same &= active == l->active[i];
        l->active[i] = active;
    }
    return same;
}

/* Factors the free columns, with the active variables moved by `moves`. */
static void factor(linear *l, const double *moves)
{
    const size_t n = l->n;
    l->count = 0;
    tw_copy(n, l->qtr, l->b);
    for (size_t j = 0; j < n; j++) {
        if (l->active[j]) {
            tw_axpy(j + 1, moves[j], l->triangle + j * n, l->b);
        } else {
            tw_scale(n, 1 / l->lengths[j], l->triangle + j * n, l->a + l->count * n);
            l->free[l->count++] = j;
        }
    }
    tw_pivoted_qr_factor(&l->qr, n, l->count, l->a, l->b);
}

double linear_reducible(linear *l, const tw_run *run, const tw_point *at)
{
    find_active(l, run, at);
    tw_fill(l->n, 0, l->target);
    factor(l, l->target);
    return tw_norm(l->qr.rank, l->b);
}

static size_t variable(const linear *l, size_t column)
{
    return l->free[l->qr.order[column]];
}

static double weight(const linear *l, size_t column)
{
    return l->scale[variable(l, column)] / l->lengths[variable(l, column)];
}

/* Solves for one damping, and gives the step's length. With dependent columns, a little more
 * damping picks the shortest of the solutions. R is added to the damping's triangle: the other way
 * round, a large damping would cancel the right-hand side. */
static double damp(linear *l, double damping)
{
    const size_t n = l->n, k = l->count, rank = l->qr.rank, width = k + 1, area = width * width;
    const double extra = rank < k ? RANK_DAMPING * fabs(l->a[(rank - 1) * (n + 1)]) : 0;
    l->damping = damping;
    tw_fill(2 * area, 0, l->damped);
    double *r = damping > 0 || extra > 0 ? l->damped + area : l->damped;
    for (size_t j = 0; j < k; j++) {
        l->damped[j + j * width] = hypot(damping * weight(l, j), extra);
        tw_copy(tw_smaller(j + 1, rank), l->a + j * n, r + j * width);
    }
    tw_copy(rank, l->b, r + k * width);
    if (r != l->damped)
        tw_qr_add_rows(width, l->damped, width, r, r + area);
    tw_scale(k, -1, l->damped + k * width, l->u);
    tw_trsv('U', 'N', k, l->damped, width, l->u);
    for (size_t j = 0; j < k; j++)
        l->row[j] = weight(l, j) * l->u[j];
    return tw_norm(k, l->row);
}

/* Newton's iteration on 1/|D d| = 1/radius rises to the root from lambda = 0. */
static void fit_to_radius(linear *l, double radius)
{
    double length = damp(l, 0);
    for (int round = 0; round < MOST_ROUNDS && length > RADIUS_SLACK * radius; round++) {
        for (size_t j = 0; j < l->count; j++)
            l->row[j] *= weight(l, j) / length;
        tw_trsv('U', 'T', l->count, l->damped, l->count + 1, l->row);
        length = damp(l, hypot(l->damping, sqrt(length / radius - 1) / tw_norm(l->count, l->row)));
    }
    for (size_t j = 0; j < l->count; j++)
        l->target[variable(l, j)] = l->u[j] / l->lengths[variable(l, j)];
}

static double clip(const tw_run *run, const tw_point *at, size_t i, double move)
{
    return fmin(fmax(move, run->lower[i] - at->x[i]), run->upper[i] - at->x[i]);
}

/* Moves d towards the target along the projected path, at least as far as the first bound, and
 * marks the variables that bounds stop (Lin and Moré, SIAM J. Optim. 9, 1999). Whether any did. */
static bool project_step(linear *l, const tw_run *run, const tw_point *at, double *d)
{
    const size_t n = l->n;
    double first = 1;
    for (size_t i = 0; run->lower && i < n; i++)
        if (clip(run, at, i, l->target[i]) != l->target[i])
            first = fmin(first, (clip(run, at, i, l->target[i]) - d[i]) / (l->target[i] - d[i]));
    if (!run->lower || first == 1) {
        tw_copy(n, l->target, d);
        return false;
    }
    const double before = decrease(l, d);
    double t = 1;
    for (;; t = t > 1e-3 ? fmax(t / 2, first) : first) {
        for (size_t i = 0; i < n; i++)
            l->trial[i] = clip(run, at, i, d[i] + t * (l->target[i] - d[i]));
        if (t == first || decrease(l, l->trial) > before)
            break;
    }
    for (size_t i = 0; i < n; i++) {
        const double bound = clip(run, at, i, l->target[i]);
        const bool stopped = bound != l->target[i] && (bound - d[i]) / (l->target[i] - d[i]) <= t;
        l->active[i] |= stopped;
        d[i] = stopped ? bound : l->trial[i];
    }
    return true;
}

tw_region_step linear_solve(linear *l, const tw_run *run, const tw_point *at, double radius,
                            double *d)
{
    tw_fill(l->n, 0, d);
    if (!find_active(l, run, at))
        factor(l, d);
    l->blocked = false;
    for (int round = 0; round < MOST_ROUNDS && l->qr.rank; round++) {
        for (size_t i = 0; i < l->n; i++)
            l->target[i] = l->active[i] ? d[i] : 0;
        const double used = linear_length(l, l->target) / radius;
        if (used >= 1)
            break;
        fit_to_radius(l, radius * sqrt(1 - used * used));
        if (!project_step(l, run, at, d))
            break;
        l->blocked = true;
        factor(l, d);
    }
    return (tw_region_step){linear_length(l, d), decrease(l, d)};
}

void linear_resolve(linear *l, double *v)
{
    for (size_t j = 0; j < l->count; j++)
        l->u[j] = -v[variable(l, j)] / l->lengths[variable(l, j)];
    tw_trsv('U', 'T', l->count, l->damped, l->count + 1, l->u);
    tw_trsv('U', 'N', l->count, l->damped, l->count + 1, l->u);
    tw_fill(l->n, 0, v);
    for (size_t j = 0; j < l->count; j++)
        v[variable(l, j)] = l->u[j] / l->lengths[variable(l, j)];
}

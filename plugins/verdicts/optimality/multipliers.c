/* Multipliers by least squares with signs: minimize |S (g + J'y + z)|, with S the variables' sizes.
 * A bound's multiplier just cancels its entry, so only y is solved for, on the other variables.
 * The active-set method is Lawson and Hanson's, started from all candidates at once. */
#include "judge.h"

#include <lapacke.h>

typedef struct estimation {
    judge *judge;
    const tw_point *point;
    tw_scope *scope;
    /* [m + n], constraints first */
    signed char *side; /* as from side_at; 0 for no candidate */
    bool *used;
    double *current, *trial;
    double *norm; /* [m] of each scaled row */
} estimation;

int side_at(double value, double lower, double upper, double margin)
{
    const bool low = value - lower <= margin, high = upper - value <= margin;
    return lower == upper || (low && high) ? BOTH_SIDES : high - low;
}

/* Constraint k, or for k >= m the bounds of variable k - m. */
static int side_near(const judge *j, const tw_point *point, size_t k, double near)
{
    if (k < j->m)
        return side_at(point->c[k], j->constraints->lower[k], j->constraints->upper[k],
                       near * j->row_size[k]);
    const size_t i = k - j->m;
    return j->run->lower
               ? side_at(point->x[i], j->run->lower[i], j->run->upper[i], near * j->size[i])
               : 0;
}

size_t count_near(const judge *j, const tw_point *point, double near)
{
    size_t count = 0;
    for (size_t k = 0; k < j->m + j->n; k++)
        count += side_near(j, point, k, near) != 0;
    return count;
}

static bool is_free(const estimation *e, size_t column)
{
    return !e->used[e->judge->m + column];
}

/* Far from the constraints, multipliers mean little, and are not worth much work. */
static bool is_far_off(const estimation *e)
{
    size_t worst;
    return !(relative_violation(e->judge, e->point, &worst) < 1e-3);
}

bool estimate_is_direct(const judge *j, size_t rows)
{
    return (double)j->n * (double)rows * fmin((double)j->n, (double)rows) <= 1e8;
}

static tw_status solve_dense(const estimation *e, tw_scope *scope, size_t count)
{
    const judge *j = e->judge;
    const tw_pattern *pattern = &j->constraints->jacobian_pattern;
    const size_t n = j->n, longer = n > count ? n : count;
    size_t *place = TW_NEW(scope, size_t, j->m);
    double *a = tw_doubles(scope, n * count), *b = tw_doubles(scope, longer);
    lapack_int *pivots = TW_NEW(scope, lapack_int, count), rank;
    TW_TRY(tw_allocated(scope));
    for (size_t i = 0, next = 0; i < j->m; i++)
        place[i] = e->used[i] ? next++ : 0;
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t row = pattern->rows[k], column = pattern->columns[k];
        if (e->used[row] && is_free(e, column))
            a[column + place[row] * n] += j->jacobian[k] * unit_of(j, column) / e->norm[row];
    }
    for (size_t i = 0; i < n; i++)
        b[i] = is_free(e, i) ? -e->point->g[i] * unit_of(j, i) : 0;
    if (LAPACKE_dgelsy(LAPACK_COL_MAJOR, (int)n, (int)count, 1, a, (int)n, b, (int)longer, pivots,
                       1e-12, &rank))
        return tw_finite(longer, b) ? TW_NO_MEMORY : TW_UNDEFINED; /* its only two faults */
    for (size_t i = 0; i < j->m; i++)
        e->trial[i] = e->used[i] ? b[place[i]] / e->norm[i] : 0;
    return TW_OK;
}

/* out = A v, or A'v, for the scaled transposed Jacobian A of the rows and variables in use. */
static void multiply(const estimation *e, bool transposed, const double *v, double *out)
{
    const judge *j = e->judge;
    const tw_pattern *pattern = &j->constraints->jacobian_pattern;
    tw_fill(transposed ? j->m : j->n, 0, out);
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t row = pattern->rows[k], column = pattern->columns[k];
        if (e->used[row] && is_free(e, column))
            out[transposed ? row : column] +=
                j->jacobian[k] * unit_of(j, column) / e->norm[row] * v[transposed ? column : row];
    }
}

/* Conjugate gradients on the normal equations. */
static tw_status solve_sparse(const estimation *e, tw_scope *scope)
{
    const judge *j = e->judge;
    const int most = is_far_off(e) ? 3 : 200;
    const size_t n = j->n, m = j->m;
    double *r = tw_doubles(scope, n), *q = tw_doubles(scope, n);
    double *s = tw_doubles(scope, m), *p = tw_doubles(scope, m), *y = e->trial;
    TW_TRY(tw_allocated(scope));
    for (size_t i = 0; i < n; i++)
        r[i] = is_free(e, i) ? -e->point->g[i] * unit_of(j, i) : 0;
    tw_fill(m, 0, y);
    multiply(e, true, r, p);
    const double first = tw_dot(m, p, p);
    double squared = first;
    for (int iteration = 0; iteration < most && squared > 1e-30 * first; iteration++) {
        multiply(e, false, p, q);
        const double step = squared / tw_dot(n, q, q);
        tw_axpy(m, step, p, y);
        tw_axpy(n, -step, q, r);
        multiply(e, true, r, s);
        const double next = tw_dot(m, s, s);
        tw_along(m, s, next / squared, p, p);
        squared = next;
    }
    for (size_t i = 0; i < m; i++)
        y[i] = e->used[i] ? y[i] / e->norm[i] : 0;
    return TW_OK;
}

static void adopt(const estimation *e, const double *multipliers)
{
    judge *j = e->judge;
    tw_copy(j->m, multipliers, j->y);
    tw_copy(j->n, multipliers + j->m, j->z);
    lagrangian_slope(j, e->point, j->jacobian, j->slope);
}

/* Fills `trial` with the best multipliers on the candidates in use, of whatever sign. */
static tw_status solve(const estimation *e)
{
    const judge *j = e->judge;
    size_t count = 0;
    for (size_t i = 0; i < j->m; i++)
        count += e->used[i];
    tw_fill(j->m + j->n, 0, e->trial);
    if (count) {
        tw_scope *scope = tw_scope_open(e->scope);
        const tw_status status = !scope                         ? TW_NO_MEMORY
                                 : estimate_is_direct(j, count) ? solve_dense(e, scope, count)
                                                                : solve_sparse(e, scope);
        tw_scope_close(scope);
        TW_TRY(status);
    }
    adopt(e, e->trial);
    for (size_t i = 0; i < j->n; i++)
        e->trial[j->m + i] = is_free(e, i) ? 0 : -j->slope[i];
    return TW_OK;
}

static bool is_wrong(const estimation *e, size_t k)
{
    return e->used[k] && e->side[k] != BOTH_SIDES && e->trial[k] * e->side[k] < 0;
}

/* From `current` towards `trial`, as far as the signs allow. Tells whether that was all the way. */
static bool move(const estimation *e)
{
    const size_t count = e->judge->m + e->judge->n;
    double share = 1;
    bool blocked = false;
    for (size_t k = 0; k < count; k++)
        if (is_wrong(e, k)) {
            share = fmin(share, e->current[k] / (e->current[k] - e->trial[k]));
            blocked = true;
        }
    for (size_t k = 0; k < count; k++) {
        const bool leaves =
            is_wrong(e, k) && e->current[k] / (e->current[k] - e->trial[k]) <= share;
        e->current[k] = leaves    ? 0
                        : blocked ? e->current[k] + share * (e->trial[k] - e->current[k])
                                  : e->trial[k];
        e->used[k] &= !leaves;
    }
    return !blocked;
}

/* Takes up the unused candidate that would help most, and tells whether there is one. */
static bool take_up(const estimation *e)
{
    const judge *j = e->judge;
    double *gain = e->trial, scale = 0, best = 0;
    tw_fill(j->m, 0, gain);
    for (size_t i = 0; i < j->n; i++) {
        gain[j->m + i] = j->slope[i] * unit_of(j, i);
        scale = fmax(scale, fabs(e->point->g[i]) * unit_of(j, i));
    }
    const tw_pattern *pattern = j->m ? &j->constraints->jacobian_pattern : NULL;
    for (size_t k = 0; pattern && k < pattern->count; k++) {
        const size_t row = pattern->rows[k], column = pattern->columns[k];
        if (e->side[row])
            gain[row] += j->jacobian[k] * unit_of(j, column) / e->norm[row] * gain[j->m + column];
    }
    size_t chosen = 0;
    for (size_t k = 0; k < j->m + j->n; k++)
        if (!e->used[k] && -gain[k] * e->side[k] > best) {
            best = -gain[k] * e->side[k];
            chosen = k;
        }
    e->used[chosen] |= best > 1e-13 * scale;
    return best > 1e-13 * scale;
}

static void find_candidates(const estimation *e, double near)
{
    const judge *j = e->judge;
    const tw_constraints *c = j->constraints;
    for (size_t k = 0; j->m && k < c->jacobian_pattern.count; k++)
        e->norm[c->jacobian_pattern.rows[k]] +=
            fabs(j->jacobian[k]) * unit_of(j, c->jacobian_pattern.columns[k]);
    for (size_t k = 0; k < j->m + j->n; k++) {
        e->side[k] =
            (signed char)(k >= j->m || e->norm[k] > 0 ? side_near(j, e->point, k, near) : 0);
        e->used[k] = e->side[k] != 0;
    }
}

static tw_status estimate(estimation *e, double near)
{
    const judge *j = e->judge;
    const size_t count = j->m + j->n;
    const bool thorough = count <= 100 || (count <= 1000 && !is_far_off(e));
    const size_t most_rounds = thorough ? 4 * count + 10 : 6;
    e->side = TW_NEW(e->scope, signed char, count);
    e->used = TW_NEW(e->scope, bool, count);
    e->current = tw_doubles(e->scope, count);
    e->trial = tw_doubles(e->scope, count);
    e->norm = tw_doubles(e->scope, j->m);
    TW_TRY(tw_allocated(e->scope));
    find_candidates(e, near);
    for (size_t round = 0; round < most_rounds; round++) {
        TW_TRY(solve(e));
        const bool arrived = move(e);
        adopt(e, e->current);
        if (arrived && !take_up(e))
            break;
    }
    return TW_OK;
}

tw_status estimate_multipliers(judge *j, const tw_point *point, double near)
{
    estimation e = {.judge = j, .point = point, .scope = tw_scope_open(j->run->scope)};
    const tw_status status = e.scope ? estimate(&e, near) : TW_NO_MEMORY;
    tw_scope_close(e.scope);
    return status;
}

/* Values along active nonlinear constraints, which a straight probe would leave at once. A trial
 * point goes out along the tangent, and Newton's method brings it back along the normals that the
 * constraints have at the point itself. */
#include "dense.h"

#include <lapacke.h>

typedef struct curve {
    judge *judge;
    size_t count;            /* of the equalities and the rows with multipliers */
    size_t *place;           /* [m] a row's among them, or SIZE_MAX */
    double *normals, *later; /* [n x count] at the point and at the trial, in their units */
    double *lengths;         /* [count] of the normals, which are divided by them */
    double *entries, *matrix, *gaps;
    lapack_int *pivots;
} curve;

static void gather_normals(const curve *c, const double *jacobian, double *normals)
{
    const judge *j = c->judge;
    const tw_pattern *pattern = &j->constraints->jacobian_pattern;
    tw_fill(j->n * c->count, 0, normals);
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t row = c->place[pattern->rows[k]], i = pattern->columns[k];
        if (row != SIZE_MAX && !is_held(j, i))
            normals[i + row * j->n] += jacobian[k] * unit_of(j, i);
    }
    for (size_t row = 0; row < c->count; row++) {
        double *normal = normals + row * j->n;
        if (normals == c->normals)
            c->lengths[row] = fmax(tw_norm(j->n, normal), 1e-300);
        tw_scale(j->n, 1 / c->lengths[row], normal, normal);
    }
}

/* Fills the trial's gaps. True if it is feasible, with gaps that cost less than `margin`. */
static bool measure_gaps(const curve *c, double margin)
{
    const judge *j = c->judge;
    const tw_constraints *set = j->constraints;
    double cost = 0;
    bool feasible = true;
    for (size_t i = 0; i < j->m; i++) {
        const double value = j->trial->c[i], allowed = 1e-9 * j->row_size[i];
        const double gap = (j->y[i] > 0 ? set->upper[i] : set->lower[i]) - value;
        feasible &= value >= set->lower[i] - allowed && value <= set->upper[i] + allowed;
        if (c->place[i] != SIZE_MAX) {
            c->gaps[c->place[i]] = gap / c->lengths[c->place[i]];
            cost += fabs(j->y[i] * gap);
        }
    }
    return feasible && cost <= margin;
}

/* By least squares, as constraints may repeat one another. */
static bool close_gaps(const curve *c)
{
    const judge *j = c->judge;
    const size_t n = j->n, count = c->count;
    if (tw_jacobian(j->run, j->trial, c->entries) != TW_OK)
        return false;
    gather_normals(c, c->entries, c->later);
    for (size_t k = 0; k < count * count; k++)
        c->matrix[k] = tw_dot(n, c->later + k % count * n, c->normals + k / count * n);
    lapack_int rank;
    memset(c->pivots, 0, count * sizeof *c->pivots);
    if (LAPACKE_dgelsy(LAPACK_COL_MAJOR, (int)count, (int)count, 1, c->matrix, (int)count, c->gaps,
                       (int)count, c->pivots, 1e-13, &rank))
        return false;
    for (size_t k = 0; k < count; k++)
        for (size_t i = 0; i < n; i++)
            j->trial->x[i] += c->gaps[k] * c->normals[i + k * n] * unit_of(j, i);
    return true;
}

/* f on the constraints near x + t direction, to within `margin`; NaN where they are not reached. */
static double value_on_curve(const curve *c, const double *direction, double t, double margin)
{
    enum { MOST_CORRECTIONS = 8 };
    const judge *j = c->judge;
    tw_along(j->n, j->point->x, t, direction, j->trial->x);
    for (int k = 0; k < MOST_CORRECTIONS; k++) {
        tw_clamp(j->run, j->trial->x);
        if (!tw_finite(j->n, j->trial->x) || tw_value(j->run, j->trial) != TW_OK)
            break;
        if (measure_gaps(c, margin))
            return j->trial->f;
        if (!close_gaps(c))
            break;
    }
    return NAN;
}

static tw_status open_curve(const model *m, curve *c)
{
    judge *j = m->judge;
    *c = (curve){.judge = j, .place = TW_NEW(m->scope, size_t, j->m)};
    if (!c->place)
        return TW_NO_MEMORY;
    for (size_t i = 0; i < j->m; i++)
        c->place[i] = j->y[i] != 0 || j->constraints->lower[i] == j->constraints->upper[i]
                          ? c->count++
                          : SIZE_MAX;
    if (!c->count || c->count > (size_t)2 * DENSE_VARIABLES) /* the cost goes as its cube */
        return TW_UNFIT;
    c->normals = tw_doubles(m->scope, m->n * c->count);
    c->later = tw_doubles(m->scope, m->n * c->count);
    c->entries = tw_doubles(m->scope, j->constraints->jacobian_pattern.count);
    c->matrix = tw_doubles(m->scope, c->count * c->count);
    c->gaps = tw_doubles(m->scope, c->count);
    c->lengths = tw_doubles(m->scope, c->count);
    c->pivots = TW_NEW(m->scope, lapack_int, c->count);
    TW_TRY(tw_allocated(m->scope));
    gather_normals(c, j->jacobian, c->normals);
    return TW_OK;
}

/* A step of 1 moves some variable by its size. Longer ones bring out a fall that rounding hides,
 * and two falls suffice where the way is then barred. */
static bool falls_along(const curve *c, const double *direction, double sign, double margin)
{
    const double length = relative_length(c->judge, direction);
    const double level = length > 0 ? value_on_curve(c, direction, 0, margin) : NAN;
    double fall = 0;
    for (int power = -5, falls = 0; power <= 4 && !isnan(level); power++) {
        const double next =
            level - value_on_curve(c, direction, sign * pow(10, power) / length, margin);
        if (!(next >= 3 * fall - 10 * margin))
            return isnan(next) && falls >= 2;
        fall = fmax(0, next);
        falls += fall > 100 * margin;
        if (falls && power >= 0)
            return true;
    }
    return false;
}

/* Past the Newton step, and both ways along each direction whose curvature is too faint to show. */
bool curve_falls(const model *m)
{
    const judge *j = m->judge;
    curve c;
    if (!m->curved || !m->free || j->lenient || open_curve(m, &c) != TW_OK)
        return false;
    const double margin = j->value_noise + 10 * j->precision * m->worth;
    const double faint = 100 * (margin + j->precision * fabs(j->first_value - j->point->f));
    for (size_t k = 0, probed = 0; k < m->free && probed < MOST_PROBED; k++) {
        const double *direction = m->basis + k * m->n;
        const double bend = stiffness(m, direction) / pow(relative_length(j, direction), 2);
        if (bend > faint && m->values[k] > 1e3 * m->floor)
            continue;
        if (falls_along(&c, direction, 1, margin) || falls_along(&c, direction, -1, margin))
            return true;
        probed++;
    }
    return falls_along(&c, m->step, 1, margin);
}

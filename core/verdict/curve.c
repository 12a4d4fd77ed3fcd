/* Values along active nonlinear constraints, which a straight probe would leave at once. A trial
 * point goes out along the tangent, and Newton's method brings it back along the normals that the
 * constraints have at the point itself. */
#include "verdict/dense.h"

#include <lapacke.h>

typedef struct curve {
    judge *judge;
    size_t count;            /* of rows with multipliers */
    size_t *place;           /* [m] a row's among them, or SIZE_MAX */
    double *normals, *later; /* [n x count] at the point and at the trial, in their units */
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
}

/* Fills the trial's gaps, and returns what they may cost in f; NaN past another constraint. */
static double measure_gaps(const curve *c)
{
    const judge *j = c->judge;
    const tw_constraints *set = j->constraints;
    double cost = 0;
    for (size_t i = 0; i < j->m; i++) {
        const double value = j->trial->c[i], margin = 1e-9 * j->row_size[i];
        if (c->place[i] != SIZE_MAX) {
            c->gaps[c->place[i]] = (j->y[i] > 0 ? set->upper[i] : set->lower[i]) - value;
            cost += fabs(j->y[i] * c->gaps[c->place[i]]);
        } else if (value < set->lower[i] - margin || value > set->upper[i] + margin) {
            cost = NAN;
        }
    }
    return cost;
}

static bool close_gaps(const curve *c)
{
    const judge *j = c->judge;
    const size_t n = j->n, count = c->count;
    if (tw_jacobian(j->run, j->trial, c->entries) != TW_OK)
        return false;
    gather_normals(c, c->entries, c->later);
    for (size_t k = 0; k < count * count; k++)
        c->matrix[k] = tw_dot(n, c->later + k % count * n, c->normals + k / count * n);
    if (LAPACKE_dgesv_work(LAPACK_COL_MAJOR, (int)count, 1, c->matrix, (int)count, c->pivots,
                           c->gaps, (int)count))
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
        if (measure_gaps(c) <= margin)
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
        c->place[i] = j->y[i] != 0 ? c->count++ : SIZE_MAX;
    c->normals = tw_doubles(m->scope, m->n * c->count);
    c->later = tw_doubles(m->scope, m->n * c->count);
    c->entries = tw_doubles(m->scope, j->constraints->jacobian_pattern.count);
    c->matrix = tw_doubles(m->scope, c->count * c->count);
    c->gaps = tw_doubles(m->scope, c->count);
    c->pivots = TW_NEW(m->scope, lapack_int, c->count);
    TW_TRY(tw_allocated(m->scope));
    gather_normals(c, j->jacobian, c->normals);
    return TW_OK;
}

static bool falls_along(const curve *c, const double *direction, double sign, double margin)
{
    const double length = relative_length(c->judge, direction);
    const double level = length > 0 ? value_on_curve(c, direction, 0, margin) : NAN;
    double fall = 0;
    for (int power = -2; power <= 0 && !isnan(level); power++) {
        const double next =
            level - value_on_curve(c, direction, sign * pow(10, power) / length, margin);
        if (!(next >= 3 * fall - 10 * margin))
            return false;
        fall = fmax(0, next);
    }
    return fall > 100 * margin;
}

/* Past the Newton step, and both ways along each direction whose curvature is too faint to show. */
bool curve_falls(const model *m)
{
    const judge *j = m->judge;
    curve c;
    if (!m->curved || !m->free || j->lenient || open_curve(m, &c) != TW_OK || !c.count)
        return false;
    const double margin = j->value_noise + 10 * j->precision * m->worth;
    for (size_t k = 0, probed = 0; k < m->free && probed < MOST_PROBED; k++) {
        const double *direction = m->basis + k * m->n;
        const double bend = stiffness(m, direction) / pow(relative_length(j, direction), 2);
        if (bend > 100 * margin && m->values[k] > 1e3 * m->floor)
            continue;
        if (falls_along(&c, direction, 1, margin) || falls_along(&c, direction, -1, margin))
            return true;
        probed++;
    }
    return falls_along(&c, m->step, 1, margin);
}

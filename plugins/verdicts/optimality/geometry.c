/* The active constraints of a small problem: the way to them, and the moves along them. */
#include "dense.h"

#include <lapacke.h>

/* In a network, a penalty can drive all the weights of a unit to zero. Its bias then acts only
 * through them, so it has neither a slope nor a curvature but theirs, and any value will do. */
static bool is_idle(const model *m, size_t i)
{
    const judge *j = m->judge;
    const double zero = 10 * j->tolerance;
    double borrowed = 0, coupling = 0, firmness = 0;
    for (size_t k = 0; j->run->problem->rows && k < m->n; k++) {
        const double link = m->magnitude[k + i * m->n];
        coupling += link * j->reach[k] * j->reach[i];
        if (k != i && link > 0 && fabs(j->point->x[k]) <= zero * j->reach[k]) {
            borrowed += link * fabs(j->point->x[k]);
            firmness += m->magnitude[k + k * m->n] * j->reach[k] * j->reach[k];
        }
    }
    return coupling < zero * firmness && fabs(j->slope[i]) <= 2 * borrowed;
}

/* How far a constraint must move to be on its bound, or NaN if it need not be there. */
static double gap_of(double multiplier, double value, double lower, double upper)
{
    if (lower == upper || value > upper || (multiplier > 0 && value >= lower))
        return upper - value;
    return value < lower || multiplier < 0 ? lower - value : NAN;
}

/* The active rows as the columns of `normals`, on the free variables in their units, with the
 * gaps that the step has to close. */
static size_t gather_active(model *m, size_t *place, double *normals, double *gaps)
{
    const judge *j = m->judge;
    const tw_constraints *c = j->constraints;
    size_t count = 0;
    for (size_t i = 0; i < j->m; i++) {
        gaps[count] = gap_of(j->y[i], j->point->c[i], c->lower[i], c->upper[i]);
        place[i] = isnan(gaps[count]) ? SIZE_MAX : count++;
    }
    for (size_t k = 0; count && k < c->jacobian_pattern.count; k++) {
        const size_t row = place[c->jacobian_pattern.rows[k]], i = c->jacobian_pattern.columns[k];
        if (row != SIZE_MAX && is_held(j, i))
            gaps[row] -= j->jacobian[k] * m->approach[i];
        else if (row != SIZE_MAX)
            normals[i + row * m->n] += j->jacobian[k] * unit_of(j, i);
    }
    for (size_t row = 0; row < count; row++) {
        const double norm = tw_norm(m->n, normals + row * m->n);
        tw_scale(m->n, norm > 0 ? 1 / norm : 0, normals + row * m->n, normals + row * m->n);
        gaps[row] = norm > 0 ? gaps[row] / norm : 0;
    }
    return count;
}

/* With normals P = QR, Q's first columns give p and its others Z. Only the variables that some
 * active row touches are mixed. */
static tw_status follow_constraints(model *m, double *normals, size_t count, const double *gaps,
                                    bool *mixed)
{
    const judge *j = m->judge;
    const size_t n = m->n;
    size_t *which = TW_NEW(m->scope, size_t, n), size = 0;
    lapack_int *order = TW_NEW(m->scope, lapack_int, count);
    double *q = tw_doubles(m->scope, n * (n > count ? n : count)), *tau = tw_doubles(m->scope, n);
    double *reached = tw_doubles(m->scope, n);
    TW_TRY(tw_allocated(m->scope));
    for (size_t i = 0; i < n; i++) {
        for (size_t row = 0; row < count; row++) {
            mixed[i] |= normals[i + row * n] != 0;
            q[size + row * n] = normals[i + row * n];
        }
        if (mixed[i])
            which[size++] = i;
    }
    if (!size)
        return TW_OK;
    const size_t reflectors = size < count ? size : count;
    if (LAPACKE_dgeqp3(LAPACK_COL_MAJOR, (int)size, (int)count, q, (int)n, order, tau))
        return TW_UNDEFINED;
    size_t rank = 0;
    for (; rank < reflectors && fabs(q[rank + rank * n]) > 1e-11; rank++)
        reached[rank] =
            (gaps[order[rank] - 1] - tw_dot(rank, q + rank * n, reached)) / q[rank + rank * n];
    if (LAPACKE_dorgqr(LAPACK_COL_MAJOR, (int)size, (int)size, (int)reflectors, q, (int)n, tau))
        return TW_UNDEFINED;
    for (size_t k = 0; k < size; k++) {
        double *target = k < rank ? m->approach : m->basis + m->free++ * n;
        for (size_t i = 0; i < size; i++)
            target[which[i]] += (k < rank ? reached[k] : 1) * q[i + k * n] * unit_of(j, which[i]);
    }
    m->curved = !j->constraints->linear;
    return TW_OK;
}

tw_status find_basis(model *m)
{
    const judge *j = m->judge;
    const size_t n = m->n;
    size_t most = 1;
    for (size_t i = 0; i < j->m; i++)
        most += !isnan(
            gap_of(j->y[i], j->point->c[i], j->constraints->lower[i], j->constraints->upper[i]));
    size_t *place = TW_NEW(m->scope, size_t, j->m);
    double *normals = tw_doubles(m->scope, n * most), *gaps = tw_doubles(m->scope, most);
    bool *mixed = TW_NEW(m->scope, bool, n);
    TW_TRY(tw_allocated(m->scope));
    for (size_t i = 0; i < n; i++)
        if (is_held(j, i))
            m->approach[i] = gap_of(j->z[i], j->point->x[i], j->run->lower[i], j->run->upper[i]);
    const size_t count = gather_active(m, place, normals, gaps);
    if (count)
        TW_TRY(follow_constraints(m, normals, count, gaps, mixed));
    for (size_t i = 0; i < n; i++)
        if (!mixed[i] && !is_held(j, i) && !is_idle(m, i))
            m->basis[i + m->free++ * n] = unit_of(j, i);
    return TW_OK;
}

bool stays_feasible(const model *m, const double *direction, double sign)
{
    const judge *j = m->judge;
    const tw_constraints *c = j->constraints;
    const double longest = relative_length(j, direction);
    for (size_t i = 0; j->run->lower && i < m->n; i++) {
        const int side =
            side_at(j->point->x[i], j->run->lower[i], j->run->upper[i], j->tolerance * j->size[i]);
        if (side * sign * direction[i] > 1e-8 * longest * unit_of(j, i))
            return false;
    }
    double *change = j->trial->c, *typical_size = j->trial->y;
    tw_fill(j->m, 0, change);
    tw_fill(j->m, 0, typical_size);
    for (size_t k = 0; j->m && k < c->jacobian_pattern.count; k++) {
        const size_t row = c->jacobian_pattern.rows[k], i = c->jacobian_pattern.columns[k];
        change[row] += sign * j->jacobian[k] * direction[i];
        typical_size[row] += fabs(j->jacobian[k]) * unit_of(j, i);
    }
    for (size_t i = 0; i < j->m; i++)
        if (side_at(j->point->c[i], c->lower[i], c->upper[i], j->tolerance * j->row_size[i]) *
                change[i] >
            1e-8 * longest * typical_size[i])
            return false;
    return true;
}

double cost_of_gaps(const judge *j)
{
    const tw_constraints *c = j->constraints;
    double cost = 0;
    for (size_t i = 0; i < j->m; i++)
        if (j->y[i] != 0)
            cost += fabs(j->y[i] * gap_of(j->y[i], j->point->c[i], c->lower[i], c->upper[i]));
    return cost;
}

/* The full test on a small problem, by the null-space method (Nocedal and Wright, 16.2).
 * The step is d = p + Z u: p reaches the active constraints, Z spans the moves along them, and
 * Z'WZ u = -Z'(slope + W p), with W the Lagrangian's Hessian. Z's columns are scaled so that Z'WZ
 * has a unit diagonal, which frees its eigenvalues of the units. */
#include "run/evaluate.h"
#include "verdict/judge.h"

#include <lapacke.h>

/* Eigenvalues: below the first a saddle is certain, and below the second values are probed. */
#define NEGATIVE 1e-6
#define FLAT 1e-9

typedef struct model {
    judge *judge;
    tw_scope *scope;
    size_t n, free;
    double *w, *magnitude; /* [n x n] W, and the sizes of its terms */
    double *terms;         /* [n] the sizes of the terms of the slope and of W x */
    double *approach;      /* [n] p */
    double *basis;         /* [n x free] Z, then Z times the eigenvectors */
    double *values;        /* [free] rising */
    double floor;          /* an eigenvalue this small is rounding */
    double *noise;         /* [n x NOISE_SAMPLES], or NULL until it is needed */
    bool curved;           /* a nonlinear constraint is active */
} model;

static tw_status w_product(void *self, const double *v, double *out)
{
    const model *m = self;
    for (size_t i = 0; i < m->n; i++)
        out[i] = tw_dot(m->n, m->w + i * m->n, v);
    return TW_OK;
}

static bool is_held(const judge *j, size_t i)
{
    return j->z[i] != 0 || (j->run->lower && j->run->lower[i] == j->run->upper[i]);
}

/* Curvature may be infinite across a bound, as for x^1.5, where it is of no account. So the Hessian
 * is then taken just inside. */
static tw_status objective_hessian(model *m)
{
    judge *j = m->judge;
    const tw_status status = tw_hessian(j->run, j->point, m->w);
    if (status != TW_UNDEFINED || !j->run->lower)
        return status;
    tw_copy(m->n, j->point->x, j->trial->x);
    for (size_t i = 0; i < m->n; i++)
        if (j->z[i] != 0)
            j->trial->x[i] -= copysign(1e-12 * unit_of(j, i), j->z[i]);
    tw_clamp(j->run, j->trial->x);
    TW_TRY(tw_evaluate(j->run, j->trial));
    return tw_hessian(j->run, j->trial, m->w);
}

static tw_status form_hessian(model *m)
{
    judge *j = m->judge;
    const size_t n = m->n;
    TW_TRY(objective_hessian(m));
    for (size_t k = 0; k < n * n; k++)
        m->magnitude[k] = fabs(m->w[k]);
    if (j->m && tw_largest(j->m, j->y) > 0) {
        const tw_pattern *pattern = &j->constraints->hessian_pattern;
        double *entries = tw_doubles(m->scope, pattern->count);
        TW_TRY(entries ? tw_constraint_hessian(j->run, j->point, j->y, entries) : TW_NO_MEMORY);
        pattern_add_dense(pattern, entries, n, m->w);
        for (size_t k = 0; k < pattern->count; k++)
            entries[k] = fabs(entries[k]);
        pattern_add_dense(pattern, entries, n, m->magnitude);
    }
    slope_terms(j, j->point, m->terms);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            m->terms[i] += m->magnitude[k + i * n] * fabs(j->point->x[k]);
    return TW_OK;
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

static tw_status find_basis(model *m)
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
        if (!mixed[i] && !is_held(j, i))
            m->basis[i + m->free++ * n] = unit_of(j, i);
    return TW_OK;
}

/* out = A x for a matrix with `rows` rows, skipping x's zeros. */
static void combine(size_t rows, size_t columns, const double *a, const double *x, double *out)
{
    tw_fill(rows, 0, out);
    for (size_t k = 0; k < columns; k++)
        if (x[k] != 0)
            tw_axpy(rows, x[k], a + k * rows, out);
}

/* |z|' |W| |z| */
static double stiffness(const model *m, const double *z)
{
    double sum = 0;
    for (size_t k = 0; k < m->n; k++)
        for (size_t i = 0; z[k] != 0 && i < m->n; i++)
            sum += fabs(z[k] * m->magnitude[i + k * m->n] * z[i]);
    return sum;
}

/* A column without curvature, or with one that underflows, is scaled by the largest. */
static void equilibrate(model *m)
{
    const double tiny = m->judge->run->problem->epsilon > 1e-10 ? 1e-30 : 1e-280;
    double largest = 0;
    for (size_t k = 0; k < m->free; k++) {
        m->values[k] = stiffness(m, m->basis + k * m->n);
        largest = fmax(largest, m->values[k]);
    }
    for (size_t k = 0; k < m->free; k++) {
        const double size = m->values[k] > tiny ? m->values[k] : largest > tiny ? largest : 1;
        tw_scale(m->n, 1 / sqrt(size), m->basis + k * m->n, m->basis + k * m->n);
    }
}

/* In least squares, J's singular values resolve what the eigenvalues of J'J cannot. */
static tw_status decompose_jacobian(model *m, double *vectors)
{
    judge *j = m->judge;
    const size_t n = m->n, free = m->free;
    double *triangle = tw_doubles(m->scope, n * n), *a = tw_doubles(m->scope, n * free);
    double *sigma = tw_doubles(m->scope, n), *spare = tw_doubles(m->scope, n);
    double *right = tw_doubles(m->scope, free * free);
    TW_TRY(tw_allocated(m->scope));
    tw_copy(n, j->point->x, j->trial->x);
    TW_TRY(tw_factor(j->run, j->trial, triangle, spare));
    for (size_t k = 0; k < free; k++)
        combine(n, n, triangle, m->basis + k * n, a + k * n);
    if (LAPACKE_dgesvd(LAPACK_COL_MAJOR, 'N', 'A', (int)n, (int)free, a, (int)n, sigma, NULL, 1,
                       right, (int)free, spare))
        return TW_UNDEFINED;
    for (size_t k = 0; k < free; k++) {
        m->values[free - 1 - k] = sigma[k] * sigma[k];
        for (size_t i = 0; i < free; i++)
            vectors[i + (free - 1 - k) * free] = right[k + i * free];
    }
    m->floor *= 100 * m->floor;
    return TW_OK;
}

static tw_status decompose(model *m)
{
    const judge *j = m->judge;
    const tw_problem *p = j->run->problem;
    const size_t n = m->n, free = m->free;
    double *reduced = tw_doubles(m->scope, free * free), *column = tw_doubles(m->scope, n);
    double *turned = tw_doubles(m->scope, n * free);
    TW_TRY(tw_allocated(m->scope));
    equilibrate(m);
    for (size_t k = 0; k < free; k++) {
        combine(n, n, m->w, m->basis + k * n, column);
        for (size_t i = k; i < free; i++)
            reduced[i + k * free] = tw_dot(n, m->basis + i * n, column);
    }
    if (!tw_finite(free * free, reduced) ||
        LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)free, reduced, (int)free, m->values))
        return TW_UNDEFINED;
    const bool exact = p->hessian || p->product || p->hessian_entries;
    m->floor = (20 + 2 * (double)free) * (exact ? j->precision : pow(j->precision, 2.0 / 3));
    if (p->residuals && !m->curved && fabs(m->values[0]) < 1e3 * m->floor) {
        m->floor = (20 + 2 * (double)free) * p->epsilon;
        TW_TRY(decompose_jacobian(m, reduced));
    }
    for (size_t k = 0; k < free; k++)
        combine(n, free, m->basis, reduced + k * free, turned + k * n);
    m->basis = turned;
    return TW_OK;
}

static tw_status find_noise(model *m)
{
    m->noise = tw_doubles(m->scope, m->n * NOISE_SAMPLES);
    for (size_t s = 0; m->noise && s < NOISE_SAMPLES; s++)
        TW_TRY(sample_noise(m->judge, w_product, m, m->terms, m->noise + s * m->n));
    return tw_allocated(m->scope);
}

/* What of a slope along a direction without curvature is more than rounding. */
static double beyond_rounding(const model *m, const double *direction, double slope)
{
    double rounding = 0;
    for (size_t i = 0; i < m->n; i++)
        rounding += m->judge->precision * fabs(direction[i]) * m->terms[i];
    for (size_t s = 0; m->noise && s < NOISE_SAMPLES; s++)
        rounding = fmax(rounding, fabs(tw_dot(m->n, direction, m->noise + s * m->n)));
    return copysign(fmax(0, fabs(slope) - 8 * rounding), slope);
}

/* Adds -Z (Z'WZ)^-1 Z' slope to d, with each eigenvalue by its size. */
static void add_newton_step(const model *m, const double *slope, bool with_flat, double *d)
{
    for (size_t k = 0; k < m->free; k++) {
        const double *direction = m->basis + k * m->n, along = tw_dot(m->n, direction, slope);
        if (fabs(m->values[k]) > m->floor)
            tw_axpy(m->n, -along / fabs(m->values[k]), direction, d);
        else if (with_flat)
            tw_axpy(m->n, -beyond_rounding(m, direction, along) / m->floor, direction, d);
    }
}

/* A variable that has never left zero takes its units from those that it is coupled to. */
static double relative_step(const model *m, size_t i, double step)
{
    double scale = step_scale(m->judge, i, step);
    if (scale == 0 && m->magnitude[i + i * m->n] > 0)
        scale = ZERO_SHARE * m->terms[i] / m->magnitude[i + i * m->n];
    if (m->judge->reach[i] == 0 && m->judge->m)
        scale = fmax(scale, ZERO_SHARE * m->judge->longest);
    return step == 0 ? 0 : fabs(step) / scale;
}

static tw_status measure_step(model *m, verdict *v)
{
    judge *j = m->judge;
    const size_t n = m->n;
    double *slope = tw_doubles(m->scope, n), *d = tw_doubles(m->scope, n);
    double *excused = tw_doubles(m->scope, n), *wobble = tw_doubles(m->scope, n);
    TW_TRY(tw_allocated(m->scope));
    w_product(m, m->approach, slope);
    tw_axpy(n, 1, j->slope, slope);
    tw_copy(n, m->approach, d);
    add_newton_step(m, slope, true, d);
    for (size_t s = 0; m->noise && s < NOISE_SAMPLES; s++) {
        tw_fill(n, 0, wobble);
        add_newton_step(m, m->noise + s * n, false, wobble);
        for (size_t i = 0; i < n; i++)
            excused[i] = fmax(excused[i], 8 * fabs(wobble[i]));
    }
    size_t worst = 0;
    v->distance = v->raw_distance = 0;
    for (size_t i = 0; i < n; i++) {
        const double raw = isnan(d[i]) ? INFINITY : relative_step(m, i, d[i]);
        const double left = raw <= MOST_EXCUSED && fabs(d[i]) <= excused[i] ? 0 : raw;
        worst = left > v->distance ? i : worst;
        v->distance = fmax(v->distance, left);
        v->raw_distance = fmax(v->raw_distance, raw);
    }
    describe_step(j, v, worst);
    /* Standard errors come from the sum of squares, so a fit goes on until that has settled too. */
    v->polished = !j->run->problem->residuals || v->raw_distance <= 4 * j->precision ||
                  fabs(tw_dot(n, slope, d)) <= 1e-8 * j->point->f;
    return TW_OK;
}

/* Whether a move breaks no bound or constraint that the point lies on without pressing. */
static bool stays_feasible(const model *m, const double *direction, double sign)
{
    const judge *j = m->judge;
    const tw_constraints *c = j->constraints;
    double longest = 0;
    for (size_t i = 0; i < m->n; i++)
        longest = fmax(longest, fabs(direction[i]) / unit_of(j, i));
    for (size_t i = 0; j->run->lower && i < m->n; i++) {
        const int side =
            side_at(j->point->x[i], j->run->lower[i], j->run->upper[i], j->tolerance * j->size[i]);
        if (side * sign * direction[i] > 1e-8 * longest * unit_of(j, i))
            return false;
    }
    double *change = j->trial->c, *extent = j->trial->y;
    tw_fill(j->m, 0, change);
    tw_fill(j->m, 0, extent);
    for (size_t k = 0; j->m && k < c->jacobian_pattern.count; k++) {
        const size_t row = c->jacobian_pattern.rows[k], i = c->jacobian_pattern.columns[k];
        change[row] += sign * j->jacobian[k] * direction[i];
        extent[row] += fabs(j->jacobian[k]) * unit_of(j, i);
    }
    for (size_t i = 0; i < j->m; i++)
        if (side_at(j->point->c[i], c->lower[i], c->upper[i], j->tolerance * j->row_size[i]) *
                change[i] >
            1e-8 * longest * extent[i])
            return false;
    return true;
}

static tw_status test_curvature(model *m, verdict *v)
{
    enum { MOST_PROBED = 16 };
    judge *j = m->judge;
    const double negative = fmax(NEGATIVE, 10 * m->floor), flat = fmax(FLAT, 10 * m->floor);
    for (size_t k = 0; k < m->free && k < MOST_PROBED && m->values[k] < flat; k++) {
        const double *direction = m->basis + k * m->n;
        if (m->values[k] < -negative &&
            (stays_feasible(m, direction, 1) || stays_feasible(m, direction, -1))) {
            v->finding = FOUND_SADDLE;
            snprintf(
                v->reason, sizeof v->reason,
                "this is a saddle or a maximum: the scaled curvature is %.2g in one direction, "
                "below %.2g",
                m->values[k], -negative);
            return TW_OK;
        }
        if (m->values[k] < -negative || m->curved || j->run->problem->quadratic)
            continue;
        if (!m->noise)
            TW_TRY(find_noise(m));
        if (probe_flat_direction(j, direction, stiffness(m, direction))) {
            v->finding = FOUND_PLATEAU;
            return TW_OK;
        }
    }
    return TW_OK;
}

tw_status test_dense(judge *j, verdict *v)
{
    const size_t n = j->n;
    tw_scope *scope = j->scratch;
    model m = {.judge = j,
               .scope = scope,
               .n = n,
               .w = tw_doubles(scope, n * n),
               .magnitude = tw_doubles(scope, n * n),
               .terms = tw_doubles(scope, n),
               .approach = tw_doubles(scope, n),
               .basis = tw_doubles(scope, n * n),
               .values = tw_doubles(scope, n)};
    TW_TRY(tw_allocated(scope));
    TW_TRY(estimate_multipliers(j, j->point, 10 * j->tolerance));
    TW_TRY(form_hessian(&m));
    TW_TRY(find_basis(&m));
    if (m.free)
        TW_TRY(decompose(&m));
    TW_TRY(measure_step(&m, v));
    const bool singular = m.free && fabs(m.values[0]) <= m.floor;
    if (v->finding != FOUND_MINIMUM && (singular || v->distance <= MOST_EXCUSED)) {
        TW_TRY(find_noise(&m));
        TW_TRY(measure_step(&m, v));
    }
    return v->finding == FOUND_MINIMUM ? test_curvature(&m, v) : TW_OK;
}

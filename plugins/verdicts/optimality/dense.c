/* The full test on a small problem, by the null-space method (Nocedal and Wright, 16.2).
 * The step is d = p + Z u: p reaches the active constraints, Z spans the moves along them, and
 * Z'WZ u = -Z'(slope + W p), with W the Lagrangian's Hessian. Z's columns are scaled so that Z'WZ
 * has a unit diagonal, which frees its eigenvalues of the units. */
#include "dense.h"

#include <talweg/kit/dense.h>
#include <talweg/kit/sparse.h>

#include <lapacke.h>
#include <omp.h>

/* Eigenvalues: below the first a saddle is certain, and below the second values are probed. */
#define NEGATIVE 1e-6
#define FLAT 1e-9

static tw_status w_product(void *self, const double *v, double *out)
{
    const model *m = self;
    for (size_t i = 0; i < m->n; i++)
        out[i] = tw_dot(m->n, m->w + i * m->n, v);
    return TW_OK;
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

/* Two constraints' curvatures can cancel, as along a circle of minima, and leave only rounding.
 * Under unequal shares of the multipliers they show their size. */
static tw_status add_constraints_hessian(model *m)
{
    judge *j = m->judge;
    const tw_pattern *pattern = &j->constraints->hessian_pattern;
    double *entries = tw_doubles(m->scope, pattern->count), *shares = tw_doubles(m->scope, j->m);
    double *sizes = tw_doubles(m->scope, pattern->count);
    TW_TRY(tw_allocated(m->scope));
    for (size_t i = 0; i < j->m; i++)
        shares[i] = j->y[i] * cos(2.4 * (double)i);
    TW_TRY(tw_constraint_hessian(j->run, j->point, j->y, entries));
    TW_TRY(tw_constraint_hessian(j->run, j->point, shares, sizes));
    for (size_t k = 0; k < pattern->count; k++)
        sizes[k] = fmax(fabs(sizes[k]), fabs(entries[k]));
    tw_symmetric_add_dense(pattern, entries, m->n, m->w);
    tw_symmetric_add_dense(pattern, sizes, m->n, m->magnitude);
    return TW_OK;
}

static tw_status form_hessian(model *m)
{
    judge *j = m->judge;
    const size_t n = m->n;
    TW_TRY(objective_hessian(m));
    for (size_t k = 0; k < n * n; k++)
        m->magnitude[k] = fabs(m->w[k]);
    for (size_t i = 0; i < n; i++)
        m->worth += j->size[i] * (fabs(j->point->g[i]) + tw_dot(n, m->magnitude + i * n, j->size));
    if (j->m && tw_largest(j->m, j->y) > 0)
        TW_TRY(add_constraints_hessian(m));
    slope_terms(j, j->point, m->own_terms);
    tw_copy(n, m->own_terms, m->terms);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < n; k++)
            m->terms[i] += m->magnitude[k + i * n] * fabs(j->point->x[k]);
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

double stiffness(const model *m, const double *z)
{
    double sum = 0;
    for (size_t k = 0; k < m->n; k++)
        for (size_t i = 0; z[k] != 0 && i < m->n; i++)
            sum += fabs(z[k] * m->magnitude[i + k * m->n] * z[i]);
    return sum;
}

/* |u|' |W| |z|, for u of the variables' sizes, as if z too had that length. */
static double coupling(const model *m, const double *z)
{
    double sum = 0, length = 0;
    for (size_t k = 0; k < m->n; k++) {
        length = fmax(length, fabs(z[k]) / unit_of(m->judge, k));
        for (size_t i = 0; z[k] != 0 && i < m->n; i++)
            sum += fabs(z[k]) * m->magnitude[i + k * m->n] * unit_of(m->judge, i);
    }
    return sum * length;
}

/* A column without curvature of its own, or with one that underflows, is scaled by its coupling to
 * the others, or else by the largest. */
static void equilibrate(model *m)
{
    const double tiny = m->judge->run->problem->epsilon > 1e-10 ? 1e-30 : 1e-280;
    double largest = 0;
    for (size_t k = 0; k < m->free; k++) {
        m->values[k] = stiffness(m, m->basis + k * m->n);
        if (m->values[k] <= tiny)
            m->values[k] = coupling(m, m->basis + k * m->n);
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

/* Z'WZ, as W Z and then its transpose times Z; both skip Z's zeros. */
static tw_status reduce(const model *m, double *reduced)
{
    const size_t n = m->n, free = m->free;
    double *column = tw_doubles(m->scope, n), *across = tw_doubles(m->scope, free * n);
    TW_TRY(tw_allocated(m->scope));
    for (size_t k = 0; k < free; k++) {
        combine(n, n, m->w, m->basis + k * n, column);
        for (size_t i = 0; i < n; i++)
            across[k + i * free] = column[i];
    }
    for (size_t k = 0; k < free; k++)
        combine(free, n, across, m->basis + k * n, reduced + k * free);
    tw_release(m->scope, across);
    return tw_finite(free * free, reduced) ? TW_OK : TW_UNDEFINED;
}

/* The Cholesky factor of a - shift I, if it has one. */
static bool factor_shifted(size_t n, const double *a, double shift, double *factor)
{
    tw_copy(n * n, a, factor);
    for (size_t k = 0; k < n; k++)
        factor[k + k * n] -= shift;
    const int threads = omp_get_max_threads();
    omp_set_num_threads(1); /* at these sizes, more would only wait for one another */
    const lapack_int fault = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', (int)n, factor, (int)n);
    omp_set_num_threads(threads);
    return !fault;
}

/* At most minima no eigenvalue is small, which a factorization shows far more cheaply. */
static tw_status decompose(model *m)
{
    const judge *j = m->judge;
    const tw_problem *p = j->run->problem;
    const size_t n = m->n, free = m->free;
    double *reduced = tw_doubles(m->scope, free * free);
    double *turned = tw_doubles(m->scope, (n + 1) * free);
    TW_TRY(tw_allocated(m->scope));
    equilibrate(m);
    TW_TRY(reduce(m, reduced));
    const bool exact = p->hessian || p->product || p->hessian_entries;
    m->floor = (20 + 2 * (double)free) * (exact ? j->precision : pow(j->precision, 2.0 / 3));
    if (factor_shifted(free, reduced, fmax(FLAT, 1e3 * m->floor), turned) &&
        factor_shifted(free, reduced, 0, turned)) {
        m->cholesky = turned;
        tw_fill(free, INFINITY, m->values);
        return TW_OK;
    }
    if (LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', (int)free, reduced, (int)free, m->values))
        return TW_UNDEFINED;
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
        rounding += m->judge->precision * fabs(direction[i]) * m->own_terms[i];
    for (size_t s = 0; m->noise && s < NOISE_SAMPLES; s++)
        rounding = fmax(rounding, fabs(tw_dot(m->n, direction, m->noise + s * m->n)));
    return copysign(fmax(0, fabs(slope) - 8 * rounding), slope);
}

static void add_definite_step(const model *m, const double *slope, double *d)
{
    const size_t n = m->n, free = m->free;
    const double *l = m->cholesky;
    double *u = m->cholesky + free * free;
    for (size_t k = 0; k < free; k++)
        u[k] = -tw_dot(n, m->basis + k * n, slope);
    LAPACKE_dpotrs_work(LAPACK_COL_MAJOR, 'L', (int)free, 1, l, (int)free, u, (int)free);
    for (size_t k = 0; k < free; k++)
        tw_axpy(n, u[k], m->basis + k * n, d);
}

void add_newton_step(const model *m, const double *slope, bool with_flat, double *d)
{
    if (m->cholesky) {
        add_definite_step(m, slope, d);
        return;
    }
    for (size_t k = 0; k < m->free; k++) {
        const double *direction = m->basis + k * m->n, along = tw_dot(m->n, direction, slope);
        if (fabs(m->values[k]) > m->floor)
            tw_axpy(m->n, -along / fabs(m->values[k]), direction, d);
        else if (with_flat)
            tw_axpy(m->n, -beyond_rounding(m, direction, along) / m->floor, direction, d);
    }
}

/* The change in variable i that bends f as much as the size of one that it is coupled to does. */
static double peer_size(const model *m, size_t i)
{
    const double own = m->magnitude[i + i * m->n];
    double size = 0;
    for (size_t k = 0; own > 0 && k < m->n; k++)
        if (k != i && m->magnitude[k + i * m->n] > 0)
            size = fmax(size, sqrt(m->magnitude[k + k * m->n] / own) * fabs(m->judge->point->x[k]));
    return size;
}

bool is_soft(const model *m, size_t i)
{
    for (size_t k = 0; k < m->free && m->values[k] <= 1e3 * m->floor; k++)
        if (pow(m->basis[i + k * m->n], 2) * m->magnitude[i + i * m->n] > 1e-6)
            return true;
    return false;
}

static bool is_uncoupled(const model *m, size_t i)
{
    const double *column = m->magnitude + i * m->n;
    return tw_largest(i, column) == 0 && tw_largest(m->n - i - 1, column + i + 1) == 0;
}

/* A variable that has never left zero, or only by rounding, takes its units from those that it is
 * coupled to. Where W is singular, a step cannot show that x is heading for zero. */
static double relative_step(const model *m, size_t i, double step)
{
    const judge *j = m->judge;
    if (j->point->g[i] == 0 && !j->m && is_uncoupled(m, i))
        return 0; /* any step is rounding in the eigenvectors */
    double scale = step_scale(j, i, step);
    if (j->run->start[i] == 0 && j->reach[i] > 0 &&
        j->reach[i] < 1e4 * j->precision * peer_size(m, i))
        scale = ZERO_SHARE * ZERO_SHARE * peer_size(m, i);
    if (fabs(j->point->x[i]) <= 10 * j->tolerance * j->reach[i] && is_soft(m, i))
        scale = fmax(scale, j->reach[i]);
    if (j->m && fabs(step) <= 1e3 * j->precision * j->reach[i]) /* rounding in c moves a zero */
        scale = fmax(scale, j->size[i]);
    if (scale == 0 && m->magnitude[i + i * m->n] > 0)
        scale = ZERO_SHARE * m->terms[i] / m->magnitude[i + i * m->n];
    if (j->reach[i] == 0 && j->m)
        scale = fmax(scale, ZERO_SHARE * j->longest);
    return step == 0 ? 0 : fabs(step) / scale;
}

static tw_status measure_step(model *m, verdict *v)
{
    judge *j = m->judge;
    const size_t n = m->n;
    double *slope = tw_doubles(m->scope, n), *d = m->step;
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

static tw_status test_curvature(model *m, verdict *v)
{
    judge *j = m->judge;
    const double negative = fmax(NEGATIVE, 10 * m->floor), flat = fmax(FLAT, 10 * m->floor);
    for (size_t k = 0; k < m->free && k < MOST_PROBED && m->values[k] < flat; k++) {
        const double *direction = m->basis + k * m->n;
        if (m->values[k] < -negative &&
            (stays_feasible(m, direction, 1) || stays_feasible(m, direction, -1))) {
            describe_saddle(v, m->values[k], -negative);
            return TW_OK;
        }
        if (m->values[k] < -negative || m->curved || j->run->problem->quadratic)
            continue;
        if (!m->noise)
            TW_TRY(find_noise(m));
        if (probe_flat_direction(j, direction, stiffness(m, direction)) ||
            valley_falls(m, direction)) {
            v->finding = FOUND_PLATEAU;
            return TW_OK;
        }
    }
    return TW_OK;
}

/* Where constraints are nearly dependent, huge multipliers can balance any slope, as at x = 0.9,
 * y = 1e-16 under xy <= 0 <= y. They betray themselves by what they charge for the gaps. */
static void test_gaps(const model *m, verdict *v)
{
    const double cost = cost_of_gaps(m->judge), allowed = 100 * m->judge->tolerance;
    if (cost <= allowed * m->worth)
        return;
    v->finding = FOUND_DESCENT;
    v->distance = v->raw_distance = cost / m->worth;
    snprintf(v->reason, sizeof v->reason,
             "the multipliers are so large that meeting the constraints exactly may change the "
             "objective by %.2g of its scale, above the tolerance of %.2g",
             v->distance, allowed);
}

/* With the constraints within the relative distance `near` of a bound as the candidates. */
static tw_status test_near(judge *j, double near, verdict *v)
{
    const size_t n = j->n;
    tw_scope *scope = j->scratch;
    model m = {.judge = j,
               .scope = scope,
               .n = n,
               .w = tw_doubles(scope, n * n),
               .magnitude = tw_doubles(scope, n * n),
               .terms = tw_doubles(scope, n),
               .own_terms = tw_doubles(scope, n),
               .approach = tw_doubles(scope, n),
               .step = tw_doubles(scope, n),
               .basis = tw_doubles(scope, n * n),
               .values = tw_doubles(scope, n)};
    TW_TRY(tw_allocated(scope));
    TW_TRY(estimate_multipliers(j, j->point, near));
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
    if (v->finding == FOUND_MINIMUM)
        test_gaps(&m, v);
    if (v->finding == FOUND_MINIMUM)
        TW_TRY(test_curvature(&m, v));
    tw_axpy(n, -1, m.approach, m.step);
    if (v->finding == FOUND_MINIMUM &&
        (probe_step(j, m.step) || curve_falls(&m) || has_faded_away(&m)))
        v->finding = FOUND_PLATEAU;
    return tw_allocated(scope);
}

/* Far from the origin, constraints that are not active can seem so. An active-set method, which
 * meets its constraints to rounding, then gets a second hearing on those alone. */
tw_status test_dense(judge *j, verdict *v)
{
    const double wide = 10 * j->tolerance, narrow = 1e3 * j->precision;
    TW_TRY(test_near(j, wide, v));
    if (v->finding != FOUND_DESCENT ||
        count_near(j, j->point, narrow) == count_near(j, j->point, wide))
        return TW_OK;
    verdict second = *v;
    TW_TRY(test_near(j, narrow, &second));
    *v = second.finding == FOUND_MINIMUM ? second : *v;
    return TW_OK;
}

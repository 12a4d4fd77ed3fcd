/* The full test on a large problem, from products alone. Under bounds or none, conjugate gradients
 * give the Newton step on the free variables, and meet any marked negative curvature. Under other
 * active constraints the measure is the backward error of the KKT conditions: each residual
 * relative to the terms that it is made of. Curvature along those is tested if they are few. */
#include "judge.h"
#include <talweg/kit/dense.h>
#include <talweg/kit/sparse.h>

enum { SCALING_PROBES = 4, MOST_PRODUCTS = 250, CURVATURE_PRODUCTS = 30, MOST_NORMALS = 32 };

typedef struct model {
    judge *judge;
    size_t n;
    double *entries;   /* of the constraints' Hessian, or NULL where none is active */
    double *stiffness; /* [n] the size of W's rows, as a preconditioner; 0 where held or flat */
    double *terms;     /* [n] the sizes of the terms of the slope and of W x */
    double *d, *r, *p, *wp;
    double *normals; /* [n x normal_count] of the active rows, orthonormal under 1 / stiffness */
    size_t normal_count;
    double curvature; /* the least of p'Wp / p'Mp that was met */
} model;

static tw_status w_product(void *self, const double *v, double *out)
{
    const model *m = self;
    const judge *j = m->judge;
    TW_TRY(tw_product(j->run, j->point, v, out));
    if (m->entries)
        tw_symmetric_add_product(&j->constraints->hessian_pattern, m->entries, v, out);
    return TW_OK;
}

static double random_sign(const judge *j)
{
    return tw_uniform(j->random) < 0.5 ? -1 : 1;
}

static double extent_of(const judge *j, size_t i)
{
    return j->reach[i] > 0 ? j->reach[i] : j->longest > 0 ? j->longest : 1;
}

/* The nearest power of 32. Finer, the probes' randomness would smear W's clusters of eigenvalues,
 * and each one costs conjugate gradients a product. */
static double coarse(double value)
{
    return value > 0 ? ldexp(1, 5 * (int)floor((ilogb(value) + 3) / 5.0)) : 0;
}

/* The root mean square of W (typical_size * signs) estimates the norms of W's scaled rows. */
static tw_status find_stiffness(model *m)
{
    const judge *j = m->judge;
    const double tiny = j->run->problem->epsilon > 1e-10 ? 1e-30 : 1e-280;
    for (int probe = 0; probe < SCALING_PROBES; probe++) {
        for (size_t i = 0; i < m->n; i++)
            m->p[i] = extent_of(j, i) * tw_normal(j->random);
        TW_TRY(w_product(m, m->p, m->wp));
        for (size_t i = 0; i < m->n; i++)
            m->stiffness[i] += fabs(m->wp[i]) / SCALING_PROBES;
    }
    slope_terms(j, j->point, m->terms);
    for (size_t i = 0; i < m->n; i++) {
        const bool stiff = m->stiffness[i] * extent_of(j, i) > tiny;
        m->stiffness[i] = stiff ? m->stiffness[i] / extent_of(j, i) : 0;
        m->terms[i] += m->stiffness[i] * j->size[i];
        m->stiffness[i] = coarse(m->stiffness[i]);
    }
    return TW_OK;
}

static double longest_step(const model *m, size_t *worst)
{
    const judge *j = m->judge;
    double longest = 0;
    for (size_t i = 0; i < m->n; i++) {
        const double scale = j->reach[i] > 0 ? step_scale(j, i, m->d[i]) : ZERO_SHARE * j->longest;
        const double length = m->d[i] == 0 ? 0 : isnan(m->d[i]) ? INFINITY : fabs(m->d[i]) / scale;
        *worst = length > longest ? i : *worst;
        longest = length > longest ? length : longest;
    }
    return longest;
}

static double weighted_dot(const model *m, const double *u, const double *v)
{
    double sum = 0;
    for (size_t i = 0; i < m->n; i++)
        sum += m->stiffness[i] > 0 ? u[i] * v[i] / m->stiffness[i] : 0;
    return sum;
}

/* Twice, as once leaves rounding errors where most of v cancels. */
static void remove_normals(const model *m, double *v)
{
    for (size_t k = 0; k < 2 * m->normal_count; k++) {
        const double *normal = m->normals + k % m->normal_count * m->n;
        tw_axpy(m->n, -weighted_dot(m, normal, v), normal, v);
    }
}

/* The result lies along the constraints that have normals. */
static double precondition(const model *m, double *out)
{
    remove_normals(m, m->r);
    for (size_t i = 0; i < m->n; i++)
        out[i] = m->stiffness[i] > 0 ? m->r[i] / m->stiffness[i] : 0;
    return tw_dot(m->n, m->r, out);
}

/* Adds W^-1 r to d. The iterates only grow, so it can stop once they pass `hopeless`. */
static tw_status conjugate_gradients(model *m, int most, double hopeless)
{
    const size_t n = m->n;
    double squared = precondition(m, m->p);
    const double enough = (m->judge->tolerance >= 1e-2 ? 1e-3 : 1e-8) * squared; /* a rough check */
    size_t worst = 0;
    for (int k = 0; k < most && squared > enough; k++) {
        TW_TRY(w_product(m, m->p, m->wp));
        double weight = 0;
        for (size_t i = 0; i < n; i++)
            weight += m->p[i] * m->stiffness[i] * m->p[i];
        const double curvature = tw_dot(n, m->p, m->wp);
        m->curvature = fmin(m->curvature, curvature / weight);
        const double step = squared / fmax(fabs(curvature), 10 * m->judge->precision * weight);
        tw_axpy(n, step, m->p, m->d);
        if (curvature <= 10 * m->judge->precision * weight ||
            (k % 4 == 3 && longest_step(m, &worst) > hopeless))
            break;
        tw_axpy(n, -step, m->wp, m->r);
        const double next = precondition(m, m->wp);
        tw_along(n, m->wp, next / squared, m->p, m->p);
        squared = next;
    }
    return TW_OK;
}

/* The step for the slope, less `rounding` (or NULL) in each entry. */
static tw_status newton_step(model *m, const double *rounding, double *length, size_t *worst)
{
    const judge *j = m->judge;
    for (size_t i = 0; i < m->n; i++) {
        const double slope = fmax(0, fabs(j->slope[i]) - (rounding ? rounding[i] : 0));
        m->r[i] = -copysign(slope, j->slope[i]);
        m->d[i] = j->run->lower && j->z[i] != 0
                      ? (j->z[i] > 0 ? j->run->upper[i] : j->run->lower[i]) - j->point->x[i]
                  : m->stiffness[i] == 0 && slope > 1e-280 ? INFINITY
                                                           : 0;
    }
    TW_TRY(conjugate_gradients(m, MOST_PRODUCTS, fmax(MOST_EXCUSED, 2 * j->tolerance)));
    *length = longest_step(m, worst);
    return TW_OK;
}

static tw_status discount_rounding(model *m, verdict *v, size_t *worst)
{
    judge *j = m->judge;
    double *rounding = tw_doubles(j->scratch, m->n);
    if (!rounding)
        return TW_NO_MEMORY;
    for (int s = 0; s < NOISE_SAMPLES; s++) {
        TW_TRY(sample_noise(j, w_product, m, m->terms, m->r));
        for (size_t i = 0; i < m->n; i++)
            rounding[i] = fmax(rounding[i], 8 * fmax(fabs(m->r[i]), j->precision * m->terms[i]));
    }
    return newton_step(m, rounding, &v->distance, worst);
}

static size_t count_active_rows(const judge *j)
{
    size_t count = 0;
    for (size_t i = 0; i < j->m; i++)
        count += judge_is_active(j, j->point, i);
    return count;
}

static tw_status find_normals(model *m)
{
    const judge *j = m->judge;
    m->normals = tw_doubles(j->scratch, m->n * count_active_rows(j));
    for (size_t i = 0; m->normals && i < j->m; i++) {
        if (!judge_is_active(j, j->point, i))
            continue;
        const tw_pattern *pattern = &j->constraints->jacobian_pattern;
        double *normal = m->normals + m->normal_count * m->n;
        tw_fill(m->n, 0, normal);
        for (size_t k = 0; k < pattern->count; k++)
            normal[pattern->columns[k]] += pattern->rows[k] == i ? j->jacobian[k] : 0;
        const double whole = weighted_dot(m, normal, normal);
        remove_normals(m, normal);
        const double left = weighted_dot(m, normal, normal);
        if (left > 1e-24 * whole) {
            tw_scale(m->n, 1 / sqrt(left), normal, normal);
            m->normal_count++;
        }
    }
    return tw_allocated(j->scratch);
}

static tw_status test_curvature(model *m, verdict *v)
{
    judge *j = m->judge;
    const tw_problem *p = j->run->problem;
    const double negative = fmax(1e-6, 10 * sqrt(j->precision));
    bool flat = false;
    if (count_active_rows(j) > MOST_NORMALS) {
        /* A start may be any stationary point, so the optimizer gets a chance to leave it. */
        v->polished = memcmp(j->point->x, j->run->start, m->n * sizeof(double)) != 0;
        return TW_OK;
    }
    for (size_t i = 0; i < m->n; i++) {
        const bool on_bound = j->run->lower && side_at(j->point->x[i], j->run->lower[i],
                                                       j->run->upper[i], j->tolerance * j->size[i]);
        m->d[i] = m->stiffness[i] == 0 && !on_bound ? j->point->x[i] : 0;
        flat |= m->d[i] != 0;
        m->stiffness[i] = on_bound ? 0 : m->stiffness[i];
        m->r[i] = sqrt(m->stiffness[i]) * random_sign(j);
    }
    if (flat && !m->entries && !p->quadratic && probe_flat_direction(j, m->d, 0)) {
        v->finding = FOUND_PLATEAU;
        return TW_OK;
    }
    m->curvature = 0;
    if (!p->convex || (m->entries && !j->constraints->linear)) {
        TW_TRY(find_normals(m));
        const double whole = weighted_dot(m, m->r, m->r);
        if (precondition(m, m->p) > 1e-12 * whole) /* else the constraints leave no direction */
            TW_TRY(conjugate_gradients(m, CURVATURE_PRODUCTS, INFINITY));
    }
    if (m->curvature < -negative)
        describe_saddle(v, m->curvature, -negative);
    return TW_OK;
}

static tw_status test_free(model *m, verdict *v)
{
    judge *j = m->judge;
    size_t worst = 0;
    for (size_t i = 0; j->run->lower && i < m->n; i++)
        if (is_held(j, i))
            m->stiffness[i] = 0;
    TW_TRY(newton_step(m, NULL, &v->raw_distance, &worst));
    v->distance = v->raw_distance;
    if (v->distance > j->tolerance && !j->lenient)
        TW_TRY(discount_rounding(m, v, &worst));
    if (v->raw_distance > fmax(100 * MOST_EXCUSED, j->tolerance) &&
        m->curvature > 100 * j->precision)
        v->distance = v->raw_distance;
    describe_step(j, v, worst);
    if (v->finding == FOUND_MINIMUM && probe_step(j, m->d))
        v->finding = FOUND_PLATEAU;
    return v->finding == FOUND_MINIMUM ? test_curvature(m, v) : TW_OK;
}

/* Either the gap to the bound that a multiplier points at is small, or the multiplier is. */
static double slackness(double multiplier, double weight, double value, double lower, double upper,
                        double size)
{
    if (multiplier == 0 || lower == upper)
        return 0;
    const double gap = fabs(multiplier > 0 ? upper - value : value - lower);
    return gap == 0 ? 0 : fmin(gap / size, fabs(multiplier) * weight);
}

/* The objective alone holds a variable that is in no active constraint, so its slope is measured
 * against its own terms, however small. Leaves a rough Newton step on those variables in d. */
static double untied_error(const model *m)
{
    const judge *j = m->judge;
    tw_copy(m->n, j->point->g, m->d);
    drop_tied(j, m->d);
    double error = 0;
    for (size_t i = 0; i < m->n; i++) {
        const bool counts = m->d[i] != 0 && j->reach[i] > 0;
        if (counts && (m->stiffness[i] > 0 || fabs(j->point->x[i]) == j->reach[i]))
            error = fmax(error, fabs(j->slope[i]) / m->terms[i]);
        m->d[i] = counts && m->stiffness[i] > 0 ? -j->slope[i] / m->stiffness[i] : 0;
    }
    return error;
}

static void test_constrained(const model *m, verdict *v)
{
    const judge *j = m->judge;
    const tw_constraints *c = j->constraints;
    const tw_point *point = j->point;
    double typical = 0, error = untied_error(m);
    for (size_t i = 0; i < m->n; i++)
        typical += m->terms[i] * j->size[i] / (double)m->n;
    for (size_t i = 0; i < m->n; i++) {
        const double terms = fmax(m->terms[i], ZERO_SHARE * typical / extent_of(j, i));
        error = fmax(error, j->slope[i] == 0 ? 0 : fabs(j->slope[i]) / terms);
        if (j->run->lower)
            error = fmax(error, slackness(j->z[i], 1 / terms, point->x[i], j->run->lower[i],
                                          j->run->upper[i], j->size[i]));
    }
    for (size_t i = 0; i < j->m; i++)
        error = fmax(error, slackness(j->y[i], j->row_size[i] / typical, point->c[i], c->lower[i],
                                      c->upper[i], j->row_size[i]));
    v->distance = v->raw_distance = error;
    v->finding = error <= j->tolerance ? FOUND_MINIMUM : FOUND_DESCENT;
    snprintf(v->reason, sizeof v->reason,
             "the KKT conditions hold to %.2g of their terms, %s the tolerance of %.2g", error,
             v->finding == FOUND_MINIMUM ? "within" : "above", j->tolerance);
}

tw_status test_krylov(judge *j, verdict *v)
{
    const size_t n = j->n;
    tw_scope *scope = j->scratch;
    model m = {.judge = j,
               .n = n,
               .stiffness = tw_doubles(scope, n),
               .terms = tw_doubles(scope, n),
               .d = tw_doubles(scope, n),
               .r = tw_doubles(scope, n),
               .p = tw_doubles(scope, n),
               .wp = tw_doubles(scope, n),
               .curvature = INFINITY};
    TW_TRY(tw_allocated(scope));
    tw_kkt measured;
    if (j->m) {
        TW_TRY(judge_multipliers(j, j->point, &measured));
        TW_TRY(judge_residuals(j, j->point, &measured));
    }
    bool active = false;
    for (size_t i = 0; i < j->m; i++)
        active |= j->y[i] != 0 && judge_is_active(j, j->point, i);
    if (active) {
        m.entries = tw_doubles(scope, j->constraints->hessian_pattern.count);
        TW_TRY(m.entries ? tw_constraint_hessian(j->run, j->point, j->y, m.entries) : TW_NO_MEMORY);
    } else if (j->m || j->run->lower) {
        TW_TRY(estimate_multipliers(j, j->point, j->tolerance));
    } else {
        tw_copy(n, j->point->g, j->slope);
    }
    TW_TRY(find_stiffness(&m));
    if (!active)
        return test_free(&m, v);
    test_constrained(&m, v);
    if (v->finding == FOUND_MINIMUM && probe_step(j, m.d))
        v->finding = FOUND_PLATEAU;
    return v->finding == FOUND_MINIMUM ? test_curvature(&m, v) : TW_OK;
}

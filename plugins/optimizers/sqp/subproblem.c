/* The exact Hessian H need be positive definite only along the active constraints. The model adds
 * weight / 2 times the squared linearized residuals of those that were active last time. That
 * makes it convex, and changes neither the step nor the multipliers if they stay active. Any
 * negative eigenvalues that are left change their sign.
 *
 * The elastic model gives each row a variable t that absorbs its violation, at the cost t^2 / 2. */
#include "subproblem.h"

#include <talweg/kit/dense.h>

/* The constants are empirical. */
#define ZERO_EIGENVALUE 1e-14 /* of the largest */
#define WEIGHT_GROWTH 100     /* between attempts to factor */

tw_status model_open(model *q, program *p)
{
    tw_scope *scope = p->run->scope;
    const size_t n = p->n, m = p->m;
    *q = (model){.p = p};
    q->hessian = tw_doubles(scope, n * n);
    q->active = TW_NEW(scope, int8_t, n + m);
    q->step = tw_doubles(scope, n);
    q->work = tw_doubles(scope, tw_eigen_work(n + m, true));
    q->multipliers = tw_doubles(scope, n + m);
    TW_TRY(qp_open(&q->q, scope, n + m, m));
    for (size_t j = 0; j < n + m; j++)
        q->active[j] = (int8_t)program_fixed(p, j);
    return TW_OK;
}

static void fill_derivatives(model *q)
{
    const program *p = q->p;
    const size_t n = p->n, width = q->q.n;
    tw_fill(n * n, 0, q->hessian);
    for (const sparse *h = p->hessians; h < p->hessians + 2; h++)
        for (size_t e = 0; e < h->pattern.count; e++) {
            const size_t i = h->pattern.rows[e], j = h->pattern.columns[e];
            q->hessian[j + i * n] += h->entries[e] * p->unit[i] * p->unit[j] / p->f_unit;
        }
    tw_fill(p->m * width, 0, q->q.a);
    for (size_t e = 0; e < p->jacobian.pattern.count; e++) {
        const size_t i = p->jacobian.pattern.rows[e], j = p->jacobian.pattern.columns[e];
        q->q.a[j + i * width] += p->jacobian.entries[e] * p->unit[j] / p->unit[n + i];
    }
    for (size_t i = 0; q->elastic && i < p->m; i++)
        q->q.a[n + i + i * width] = -1;
}

/* The upper triangle of the convexified Hessian. */
static void fill_curvature(model *q)
{
    const size_t n = q->p->n, width = q->q.n;
    double *b = q->q.factor;
    tw_fill(width * width, 0, b);
    for (size_t j = 0; j < n; j++) {
        tw_copy(j + 1, q->hessian + j * n, b + j * width);
        b[j + j * width] +=
            program_fixed(q->p, j) ? 1 : q->damping + (q->active[j] ? q->weight : 0);
    }
    for (size_t j = n; j < width; j++)
        b[j + j * width] = 1;
    for (size_t i = 0; i < q->p->m; i++) {
        const double *row = q->q.a + i * width;
        for (size_t j = 0; q->active[n + i] && j < width; j++)
            if (row[j] != 0)
                tw_axpy(j + 1, q->weight * row[j], row, b + j * width);
    }
}

static bool factor(model *q)
{
    const size_t width = q->q.n;
    return tw_cholesky('U', width, q->q.factor) && tw_finite(width * width, q->q.factor);
}

/* Leaves the eigenvalues in the solver's `normal` and their vectors in its `j`, between solves. */
static bool decompose(model *q)
{
    const size_t width = q->q.n;
    fill_curvature(q);
    for (size_t j = 0; j < width; j++)
        for (size_t i = j; i < width; i++)
            q->q.j[i + j * width] = q->q.factor[j + i * width];
    return tw_eigen(width, q->q.j, NULL, true, q->q.normal, q->work) == TW_OK;
}

static bool flip_eigenvalues(model *q, double least)
{
    const size_t width = q->q.n;
    const double *values = q->q.normal, *vectors = q->q.j;
    if (!decompose(q))
        return false;
    least = greater(least, ZERO_EIGENVALUE * values[width - 1]);
    for (size_t k = 0; k < width && values[k] < least; k++) {
        const double *v = vectors + k * width, raise = greater(-values[k], least) - values[k];
        for (size_t j = 0; j < width; j++)
            tw_axpy(j + 1, raise * v[j], v, q->q.factor + j * width);
    }
    return factor(q);
}

tw_status model_build(model *q, bool elastic, double damping, double least)
{
    const program *p = q->p;
    if (elastic != q->elastic)
        for (size_t j = 0; j < p->n + p->m; j++)
            q->active[j] = (int8_t)program_fixed(p, j);
    q->elastic = elastic;
    q->q.n = p->n + (elastic ? p->m : 0);
    fill_derivatives(q);
    const double size = greater(1, tw_largest(p->n * p->n, q->hessian));
    q->damping = damping;
    q->modified = false;
    for (int attempt = 0; attempt < 3; attempt++) {
        q->weight = size * pow(WEIGHT_GROWTH, attempt);
        fill_curvature(q);
        if (factor(q))
            return TW_OK;
    }
    q->weight = WEIGHT_GROWTH * size;
    q->modified = true;
    TW_TRY(tw_charge(p->run, TW_VALUES, 0, 0));
    return flip_eigenvalues(q, least) ? TW_OK : TW_STALLED;
}

/* Where w[j] stands among the quadratic program's rows. */
static size_t row_of(const model *q, size_t j)
{
    return j < q->p->n ? j : j - q->p->n + q->q.n;
}

static void fill_linear_parts(model *q, const tw_point *at, const double *c)
{
    const program *p = q->p;
    qp *sub = &q->q;
    tw_fill(sub->n + p->m, -INFINITY, sub->lower);
    tw_fill(sub->n + p->m, INFINITY, sub->upper);
    tw_fill(sub->n, 0, sub->g);
    for (size_t j = 0; !q->elastic && j < p->n; j++)
        sub->g[j] = at->g[j] * p->unit[j] / p->f_unit;
    for (size_t j = 0; j < p->n + p->m; j++) {
        const size_t row = row_of(q, j);
        const double value = j < p->n ? at->x[j] : c[j - p->n];
        if (p->unit[j] == 0)
            continue;
        sub->lower[row] = (p->lower[j] - value) / p->unit[j];
        sub->upper[row] = (p->upper[j] - value) / p->unit[j];
        if (!q->active[j])
            continue;
        const double shift = -q->weight * (q->active[j] > 0 ? sub->lower[row] : sub->upper[row]);
        if (j < p->n)
            sub->g[j] += shift;
        else
            tw_axpy(sub->n, shift, sub->a + (j - p->n) * sub->n, sub->g);
    }
}

tw_status model_solve(model *q, const tw_point *at, const double *c)
{
    const program *p = q->p;
    fill_linear_parts(q, at, c);
    TW_TRY(qp_solve(&q->q, p->run));
    for (size_t j = 0; j < p->n + p->m; j++)
        q->multipliers[j] =
            p->unit[j] ? q->q.multipliers[row_of(q, j)] * p->f_unit / p->unit[j] : 0;
    for (size_t j = 0; j < p->n; j++) /* rounding must not move a variable off zero */
        q->step[j] = at->x[j] == 0 && fabs(q->q.d[j]) < 1e-15 ? 0 : q->q.d[j] * p->unit[j];
    return TW_OK;
}

bool model_drop_inactive(model *q)
{
    bool released = false;
    for (size_t j = 0; j < q->p->n + q->p->m; j++)
        if (q->active[j] && !program_fixed(q->p, j) && q->active[j] != q->q.side[row_of(q, j)]) {
            q->active[j] = 0;
            released = true;
        }
    return released;
}

void model_set_active(model *q, const double *multipliers)
{
    for (size_t j = 0; j < q->p->n + q->p->m; j++)
        if (!program_fixed(q->p, j))
            q->active[j] = (int8_t)((multipliers[j] < 0) - (multipliers[j] > 0));
}

double model_least_curvature(model *q, const tw_point *at)
{
    const program *p = q->p;
    const double *values = q->q.normal, *vectors = q->q.j;
    if (q->q.count == q->q.n) /* a vertex leaves no direction */
        return 0;
    q->damping = 0;
    q->weight *= 1e4;
    if (!decompose(q))
        return 0;
    for (size_t j = 0; j < p->n; j++)
        q->step[j] = q->active[j] ? 0 : vectors[j] * p->unit[j];
    if (tw_dot(p->n, at->g, q->step) > 0)
        tw_scale(p->n, -1, q->step, q->step);
    return values[0] < -ZERO_EIGENVALUE * q->weight ? values[0] : 0;
}

#include "augmented.h"

void augmented_add_rows(const augmented *a, const double *w, double *out)
{
    const tw_pattern *pattern = &a->set->jacobian_pattern;
    for (size_t k = 0; k < pattern->count; k++)
        out[pattern->columns[k]] += a->jacobian[k] * w[pattern->rows[k]];
}

double augmented_update(augmented *a, double *gradient)
{
    tw_point *p = a->point;
    double penalty = 0;
    for (size_t i = 0; i < a->run->m; i++) {
        const double slack = -a->y[i] / a->rho[i];
        const double r = fmax(p->c[i] - a->set->upper[i], fmin(slack, p->c[i] - a->set->lower[i]));
        a->r[i] = r;
        p->y[i] = r == slack ? 0 : a->y[i] + a->rho[i] * r;
        penalty += r * (a->y[i] + a->rho[i] * r / 2);
    }
    a->curved = false;
    if (gradient) {
        tw_copy(a->run->n, p->g, gradient);
        augmented_add_rows(a, p->y, gradient);
    }
    return p->f + penalty;
}

tw_status augmented_adopt(augmented *a, const tw_point *point)
{
    tw_point_copy(a->run, a->point, point);
    return tw_jacobian(a->run, a->point, a->jacobian);
}

static bool stands_at(const augmented *a, const tw_point *at)
{
    const tw_point *p = a->point;
    return p->has_gradient && !p->batch.rows && !at->batch.rows &&
           memcmp(p->x, at->x, a->run->n * sizeof(double)) == 0;
}

static tw_status move_to(augmented *a, const tw_point *at)
{
    tw_copy(a->run->n, at->x, a->point->x);
    a->point->batch = at->batch;
    tw_status status = tw_evaluate(a->run, a->point);
    if (status == TW_OK)
        status = tw_jacobian(a->run, a->point, a->jacobian);
    a->point->has_gradient = status == TW_OK;
    return status;
}

static tw_status value(void *self, const tw_point *at, double *f)
{
    augmented *a = self;
    if (!stands_at(a, at)) {
        tw_copy(a->run->n, at->x, a->point->x);
        a->point->batch = at->batch;
        a->point->has_gradient = false;
        TW_TRY(tw_value(a->run, a->point));
    }
    *f = augmented_update(a, NULL);
    return TW_OK;
}

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    augmented *a = self;
    if (!stands_at(a, at))
        TW_TRY(move_to(a, at));
    *f = augmented_update(a, g);
    return TW_OK;
}

/* The Lagrangian's Hessian, and J' rho J over the constraints that have a multiplier. */
static tw_status product(void *self, const tw_point *at, const double *v, double *hv)
{
    augmented *a = self;
    const tw_pattern *h = &a->set->hessian_pattern, *j = &a->set->jacobian_pattern;
    if (!stands_at(a, at)) {
        TW_TRY(move_to(a, at));
        a->curved = false;
    }
    if (!a->curved) {
        augmented_update(a, NULL);
        TW_TRY(tw_constraint_hessian(a->run, a->point, a->point->y, a->curvature));
        a->curved = true;
    }
    TW_TRY(tw_product(a->run, a->point, v, hv));
    for (size_t k = 0; k < h->count; k++) {
        hv[h->rows[k]] += a->curvature[k] * v[h->columns[k]];
        if (h->rows[k] != h->columns[k])
            hv[h->columns[k]] += a->curvature[k] * v[h->rows[k]];
    }
    tw_fill(a->run->m, 0, a->jv);
    for (size_t k = 0; k < j->count; k++)
        a->jv[j->rows[k]] += a->jacobian[k] * v[j->columns[k]];
    for (size_t i = 0; i < a->run->m; i++)
        a->jv[i] *= a->point->y[i] != 0 || a->set->lower[i] == a->set->upper[i] ? a->rho[i] : 0;
    augmented_add_rows(a, a->jv, hv);
    return TW_OK;
}

tw_problem augmented_outline(const tw_problem *original)
{
    return (tw_problem){.size = sizeof(tw_problem),
                        .n = original->n,
                        .lower = original->lower,
                        .upper = original->upper,
                        .rows = original->rows,
                        .epsilon = original->epsilon,
                        .value = value,
                        .gradient = gradient,
                        .product = product};
}

tw_status augmented_init(augmented *a, tw_run *run)
{
    const tw_constraints *set = run->problem->constraints;
    *a = (augmented){.problem = augmented_outline(run->problem),
                     .run = run,
                     .set = set,
                     .y = tw_doubles(run->scope, run->m),
                     .rho = tw_doubles(run->scope, run->m),
                     .point = tw_point_new(run),
                     .r = tw_doubles(run->scope, run->m),
                     .jacobian = tw_doubles(run->scope, set->jacobian_pattern.count),
                     .curvature = tw_doubles(run->scope, set->hessian_pattern.count),
                     .jv = tw_doubles(run->scope, run->m)};
    a->problem.self = a;
    return tw_allocated(run->scope);
}

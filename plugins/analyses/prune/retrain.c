/* Retraining is a nested run on a smaller problem, so no optimizer can change a removed weight. */
#include "pruning.h"

/* Up to so many weights, the reduced Hessian is taken from the whole model's. */
enum { MATRIX_LIMIT = 2000 };

static void scatter(const pruned *model, size_t n, const double *part, double *whole)
{
    tw_fill(n, 0, whole);
    for (size_t i = 0; i < model->count; i++)
        whole[model->left[i]] = part[i];
}

static void gather(const pruned *model, const double *whole, double *part)
{
    for (size_t i = 0; i < model->count; i++)
        part[i] = whole[model->left[i]];
}

static void move_to(reduced_problem *r, const tw_point *at)
{
    scatter(r->model, r->run->n, at->x, r->whole->x);
    r->whole->batch = at->batch;
    r->whole->has_value = r->whole->has_gradient = false;
}

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    reduced_problem *r = self;
    move_to(r, at);
    TW_TRY(g ? tw_evaluate(r->run, r->whole) : tw_value(r->run, r->whole));
    *f = r->whole->f;
    if (g)
        gather(r->model, r->whole->g, g);
    return TW_OK;
}

static tw_status value(void *self, const tw_point *at, double *f)
{
    return gradient(self, at, f, NULL);
}

static tw_status product(void *self, const tw_point *at, const double *v, double *hv)
{
    reduced_problem *r = self;
    move_to(r, at);
    scatter(r->model, r->run->n, v, r->v);
    TW_TRY(tw_product(r->run, r->whole, r->v, r->hv));
    gather(r->model, r->hv, hv);
    return TW_OK;
}

static tw_status hessian(void *self, const tw_point *at, double *h)
{
    reduced_problem *r = self;
    move_to(r, at);
    TW_TRY(tw_hessian(r->run, r->whole, r->h));
    for (size_t j = 0; j < r->model->count; j++)
        gather(r->model, r->h + r->model->left[j] * r->run->n, h + j * r->model->count);
    return TW_OK;
}

tw_problem reduced_outline(const tw_problem *whole, size_t count)
{
    return (tw_problem){.size = sizeof(tw_problem),
                        .n = count,
                        .rows = whole->rows,
                        .epsilon = whole->epsilon,
                        .convex = whole->convex,
                        .quadratic = whole->quadratic,
                        .value = value,
                        .gradient = gradient,
                        .product = whole->product ? product : NULL,
                        .hessian = whole->product && whole->n <= MATRIX_LIMIT ? hessian : NULL};
}

tw_status reduced_open(reduced_problem *r, tw_run *run)
{
    *r = (reduced_problem){.run = run,
                           .whole = tw_point_new(run),
                           .part = tw_point_new(run),
                           .v = tw_vector(run),
                           .hv = tw_vector(run),
                           .h = run->n <= MATRIX_LIMIT ? tw_doubles(run->scope, run->n * run->n)
                                                       : NULL};
    return r->whole && r->part ? tw_allocated(run->scope) : TW_NO_MEMORY;
}

tw_status reduced_retrain(reduced_problem *r, const tw_node *optimizer, pruned *model)
{
    tw_problem problem = reduced_outline(r->run->problem, model->count);
    const tw_nested nested = {.size = sizeof nested, .optimizer = optimizer, .problem = &problem};
    tw_outcome outcome;
    problem.self = r;
    r->model = model;
    gather(model, model->x, r->part->x);
    TW_TRY(tw_minimize(r->run, &nested, r->part, r->part, &outcome));
    if (outcome.stop != TW_STOP_FAILED)
        scatter(model, r->run->n, r->part->x, model->x);
    return TW_OK;
}

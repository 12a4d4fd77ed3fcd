#include <talweg/kit/formula/objective.h>
#include <talweg/vector.h>

static tw_status value(void *self, const tw_point *at, double *f)
{
    const objective *o = self;
    tape_run(o->value, at->x, NULL, NULL, f);
    return TW_OK;
}

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    const objective *o = self;
    tw_fill(o->n, 0, g);
    tape_run(o->gradient, at->x, NULL, g, f);
    return TW_OK;
}

static tw_status product(void *self, const tw_point *at, const double *v, double *hv)
{
    const objective *o = self;
    tw_fill(o->n, 0, hv);
    tape_run(o->product, at->x, v, hv, NULL);
    return TW_OK;
}

static tw_status prepare_hessian(objective *o)
{
    if (!o->hessian_tried)
        sparse_hessian(o->graph, o->f, o->n, &o->hessian);
    o->hessian_tried = true;
    return o->graph->status;
}

static tw_status hessian_pattern(void *self, tw_pattern *pattern)
{
    objective *o = self;
    if (prepare_hessian(o) == TW_UNFIT)
        return tw_unfit(o->graph->scope, "the formula's Hessian is too dense to store");
    *pattern = o->hessian.pattern;
    return o->graph->status;
}

static tw_status hessian_entries(void *self, const tw_point *at, double *entries)
{
    objective *o = self;
    tw_pattern pattern;
    TW_TRY(hessian_pattern(o, &pattern));
    sparse_run(&o->hessian, at->x, NULL, entries);
    return TW_OK;
}

static tw_status prepare_dense(objective *o)
{
    if (prepare_hessian(o) == TW_NO_MEMORY)
        return TW_NO_MEMORY;
    if (!o->scratch)
        o->scratch = tw_doubles(o->graph->scope, o->hessian.tape ? o->hessian.pattern.count : o->n);
    return o->scratch ? TW_OK : TW_NO_MEMORY;
}

static tw_status hessian(void *self, const tw_point *at, double *h)
{
    objective *o = self;
    const size_t n = o->n;
    TW_TRY(prepare_dense(o));
    if (!o->hessian.tape) {
        for (size_t j = 0; j < n; j++) {
            o->scratch[j] = 1;
            product(o, at, o->scratch, h + j * n);
            o->scratch[j] = 0;
        }
        return TW_OK;
    }
    const tw_pattern *pattern = &o->hessian.pattern;
    sparse_run(&o->hessian, at->x, NULL, o->scratch);
    tw_fill(n * n, 0, h);
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t i = pattern->rows[k], j = pattern->columns[k];
        h[j + i * n] = h[i + j * n] += o->scratch[k];
    }
    return TW_OK;
}

tw_status objective_init(objective *o, graph *g, term f, const tw_node *where, tw_problem *problem)
{
    *o = (objective){.graph = g, .f = f, .n = problem->n};
    const bool small = o->n <= 200 && o->n * (g->nodes.count + g->points) <= 1000000;
    tape_outputs outputs = {0};
    slope_list slopes = {0};
    tape_store(g, &outputs, f, 0, ARRAY_ASIDE, 0);
    o->value = tape_compile(g, &outputs);

    derive_total(g, f, TERM_ONE, 0, &slopes);
    tape_store(g, &outputs, f, 0, ARRAY_ASIDE, 0);
    tape_scatter(g, &outputs, &slopes);
    o->gradient = tape_compile(g, &outputs);

    derive_along(g, slopes.items, slopes.count);
    tape_scatter(g, &outputs, &slopes);
    o->product = tape_compile(g, &outputs);
    tw_release(g->scope, slopes.items);
    TW_TRY(graph_check(g, where));

    problem->self = o;
    problem->quadratic = node_of(g, f)->degree <= 2;
    problem->value = value;
    problem->gradient = gradient;
    problem->product = product;
    problem->hessian = hessian;
    problem->hessian_pattern = hessian_pattern;
    problem->hessian_entries = hessian_entries;
    return small ? prepare_dense(o) : TW_OK;
}

/* A term as a problem's objective. The Hessian is compiled when it is first needed. */
#include "parser.h"
#include "sparse.h"
#include <talweg/vector.h>

/* Up to these sizes the Hessian is compiled at once, so that a short run is not timed with it. */
enum { SMALL_VARIABLES = 200, SMALL_WORK = 1000000 };

typedef struct objective {
    graph *graph;
    term f;
    size_t n;
    tape *value, *gradient, *product;
    sparse_derivative hessian;
} objective;

static objective *objective_of(void *self)
{
    return (*(tw_formulas **)self)->objective;
}

static tw_status value(void *self, const tw_point *at, double *f)
{
    twf_tape_run(objective_of(self)->value, at->x, NULL, NULL, f, NULL);
    return TW_OK;
}

static tw_status gradient(void *self, const tw_point *at, double *f, double *g)
{
    const objective *o = objective_of(self);
    tw_fill(o->n, 0, g);
    twf_tape_run(o->gradient, at->x, NULL, g, f, NULL);
    return TW_OK;
}

static tw_status product(void *self, const tw_point *at, const double *v, double *hv)
{
    const objective *o = objective_of(self);
    tw_fill(o->n, 0, hv);
    twf_tape_run(o->product, at->x, v, hv, NULL, NULL);
    return TW_OK;
}

static tw_status prepare_hessian(objective *o)
{
    if (!o->hessian.tape && o->graph->status == TW_OK)
        twf_sparse_hessian(o->graph, o->f, o->n, &o->hessian);
    return o->graph->status;
}

static tw_status hessian_pattern(void *self, tw_pattern *pattern)
{
    objective *o = objective_of(self);
    if (prepare_hessian(o) == TW_UNFIT)
        return tw_unfit(o->graph->scope, "the formula's Hessian is too dense to store");
    *pattern = o->hessian.pattern;
    return o->graph->status;
}

static tw_status hessian_entries(void *self, const tw_point *at, double *entries)
{
    TW_TRY(hessian_pattern(self, &(tw_pattern){0}));
    twf_sparse_run(&objective_of(self)->hessian, at->x, NULL, entries);
    return TW_OK;
}

static bool is_nonnegative(const graph *g, term t)
{
    for (; node_of(g, t)->op == OP_ADD || node_of(g, t)->op == OP_SUM; t = node_of(g, t)->a)
        if (node_of(g, t)->op == OP_ADD && !is_nonnegative(g, node_of(g, t)->b))
            return false;
    const operation op = node_of(g, t)->op;
    return op == OP_SQRT || op == OP_ABS || op == OP_SQUARE;
}

tw_status tw_formula_objective(tw_formulas **self, term t, tw_problem *problem)
{
    tw_formulas *fs = *self;
    graph *g = &fs->graph;
    objective *o = fs->objective = TW_NEW(fs->scope, objective, 1);
    TW_TRY(tw_allocated(fs->scope));
    const term f = fs->f = twf_sum(g, t, node_of(g, t)->loop, 0);
    *o = (objective){.graph = g, .f = f, .n = fs->n};
    const bool small = o->n <= SMALL_VARIABLES && o->n * (g->nodes.count + g->points) <= SMALL_WORK;
    tape_outputs outputs = {0};
    twf_tape_store(g, &outputs, f, 0, ARRAY_OUT2, 0);
    o->value = twf_tape_compile(g, &outputs);

    const partial_list partials = twf_gradient(g, f, TERM_ONE, 0);
    twf_tape_store(g, &outputs, f, 0, ARRAY_OUT2, 0);
    twf_tape_scatter(g, &outputs, &partials);
    o->gradient = twf_tape_compile(g, &outputs);

    twf_differentiate_along(g, partials.items, partials.count);
    twf_tape_scatter(g, &outputs, &partials);
    o->product = twf_tape_compile(g, &outputs);
    tw_release(g->scope, partials.items);
    TW_TRY(formulas_status(fs));

    problem->self = self;
    problem->extension = tw_formula_extension;
    problem->quadratic = node_of(g, f)->degree <= 2;
    problem->nonnegative = is_nonnegative(g, f);
    problem->value = value;
    problem->gradient = gradient;
    problem->product = product;
    problem->hessian_pattern = hessian_pattern;
    problem->hessian_entries = hessian_entries;
    return small && prepare_hessian(o) == TW_NO_MEMORY ? TW_NO_MEMORY : TW_OK;
}

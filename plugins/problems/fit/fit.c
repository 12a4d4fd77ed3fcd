/* The problem `fit`: its options, and its residual as a formula. */
#include "fit.h"
#include <talweg/kit/fit_statistics.h>

static const tw_option options[] = {
    TW_OPTION_GROUP(fit, data, TW_REQUIRED, tw_dataset_options,
                    "The table whose columns the model names."),
    TW_OPTION(fit, variables, TW_NODE, TW_REQUIRED, NULL, VARIABLES_DOC),
    TW_OPTION(fit, define, TW_NODE, TW_UNSET, NULL, DEFINE_DOC),
    TW_OPTION(fit, model, TW_NODE, TW_REQUIRED, NULL,
              "An equation such as `y = a*exp(-k*t)`, with columns alone on its left."),
    TW_OPTION(fit, sigma, TW_NODE, TW_UNSET, NULL,
              "The left side's standard deviation, where it is known: a formula of columns."),
    TW_OPTION(fit, where, TW_NODE, TW_UNSET, NULL,
              "A condition such as `t > 5` that picks the rows to fit."),
    TW_OPTION(fit, loss, TW_CHOICE, squared, "squared|huber|cauchy",
              "What a residual costs; `huber` and `cauchy` resist outliers."),
    TW_OPTION(fit, loss_scale, TW_DOUBLE, TW_UNSET, "(0, inf)",
              "The residual beyond which a robust loss gives way. With `sigma` it is in "
              "deviations, and defaults to 1.345 for `huber` and 2.385 for `cauchy`."),
    {0},
};

static term times(graph *g, double factor, term t)
{
    return graph_binary(g, OP_MUL, graph_constant(g, factor), t);
}

/* The robust losses give the signed root of twice the loss, in units of the scale. Huber's is
 * u^2 / 2 up to |u| = 1, and |u| - 1/2 beyond. */
static term huber_root(graph *g, term u)
{
    const term size = graph_unary(g, OP_ABS, u);
    const term root = graph_unary(g, OP_SQRT, graph_binary(g, OP_SUB, times(g, 2, size), TERM_ONE));
    const term outer = graph_binary(g, OP_MUL, graph_unary(g, OP_SIGN, u), root);
    return graph_choose(g, graph_less(g, TERM_ONE, size), outer, u);
}

/* Cauchy's is log(1 + u^2) / 2. Near 0, where the root has no derivatives, the series of
 * log(1 + s) / s takes over. */
static term cauchy_root(graph *g, term u)
{
    const term s = graph_unary(g, OP_SQUARE, u);
    term series = TERM_ZERO;
    for (int k = 5; k >= 1; k--)
        series = graph_binary(g, OP_SUB, graph_constant(g, 1.0 / k),
                              graph_binary(g, OP_CHAIN, s, series));
    const term inner = graph_binary(g, OP_MUL, u, graph_unary(g, OP_SQRT, series));
    const term root = graph_unary(g, OP_SQRT, graph_unary(g, OP_LOG1P, s));
    const term outer = graph_binary(g, OP_MUL, graph_unary(g, OP_SIGN, u), root);
    return graph_choose(g, graph_less(g, s, graph_constant(g, 1e-4)), inner, outer);
}

static term apply_loss(const fit *f, graph *g, term r)
{
    if (f->loss == LOSS_SQUARED)
        return r;
    const term u = graph_binary(g, OP_DIV, r, graph_constant(g, f->loss_scale));
    return times(g, f->loss_scale, f->loss == LOSS_HUBER ? huber_root(g, u) : cauchy_root(g, u));
}

/* The default scales keep 95% of the efficiency of least squares under normal noise. Without
 * sigma no default could suit every unit. */
static tw_status settle_loss(fit *f)
{
    if (f->loss == LOSS_SQUARED && !isnan(f->loss_scale))
        return tw_refuse(f->scope, tw_given(f->scope, "loss_scale"),
                         "`loss_scale` belongs with `loss: huber` or `loss: cauchy`");
    if (f->loss == LOSS_SQUARED || !isnan(f->loss_scale))
        return TW_OK;
    if (!f->sigma)
        return tw_refuse(f->scope, tw_given(f->scope, "loss"),
                         "a robust loss must know how large an ordinary residual is: give "
                         "`loss_scale`, about twice the noise, or `sigma`");
    f->loss_scale = f->loss == LOSS_HUBER ? 1.345 : 2.385;
    return TW_OK;
}

static tw_status divide_by_sigma(fit *f, term *residual)
{
    term sigma;
    double *values;
    TW_TRY(language_formula(&f->language, f->sigma, &sigma));
    if (is_active(&f->language.graph, sigma))
        return tw_refuse(f->scope, f->sigma, "`sigma` cannot depend on variables");
    const graph_node node = *node_of(&f->language.graph, sigma);
    if (node.op == OP_CONSTANT && !(node.value > 0 && isfinite(node.value)))
        return tw_refuse(f->scope, f->sigma, "`sigma` must be positive, not %g", node.value);
    TW_TRY(fit_tabulate(f, sigma, "`sigma`", true, &values));
    tw_release(f->scope, values);
    *residual = graph_binary(&f->language.graph, OP_DIV, *residual, sigma);
    return TW_OK;
}

static tw_status read_sides(fit *f, term *left, term *right)
{
    language *l = &f->language;
    const source *s = &f->equation.source;
    TW_TRY(language_check_parts(l));
    TW_TRY(language_span(l, s, 0, f->equation.sign, left));
    if (is_active(&l->graph, *left))
        return source_refuse(f->scope, s, 0,
                             "the left side is what was observed, so it cannot hold variables");
    TW_TRY(language_span(l, s, f->equation.sign + 1, s->count - 1, right));
    if (!is_active(&l->graph, *right))
        return source_refuse(f->scope, s, f->equation.sign + 1,
                             "the right side depends on no variable");
    return fit_tabulate(f, *left, "the model's left side", false, &f->observed);
}

static tw_status describe(void *self, tw_run *run, const tw_point *at, tw_record *record)
{
    fit *f = self;
    tw_record_number(record, "rows", (double)f->rows);
    if (f->where)
        tw_record_say(record, "`where` keeps %zu of %zu rows.", f->rows, f->table.rows);
    TW_TRY(tw_describe_fit(run, at, f->sigma != NULL, record));
    if (f->loss != LOSS_SQUARED)
        tw_record_say(record, "Under a robust loss the errors are rough: they treat the damped "
                              "residuals as ordinary ones.");
    tw_scope *scope = tw_scope_open(f->scope);
    const tw_status status = scope ? fit_draw(f, scope, at->x, record) : TW_NO_MEMORY;
    tw_scope_close(scope);
    return status;
}

static tw_status init(void *state, tw_scope *scope, tw_problem *problem)
{
    fit *f = state;
    graph *g = &f->language.graph;
    f->scope = scope;
    TW_TRY(settle_loss(f));
    TW_TRY(equation_read(scope, f->model, &f->equation));
    TW_TRY(variables_declare(&f->language, scope, f->variables, f->define, problem));
    if (problem->n > FIT_MAX_VARIABLES)
        return tw_refuse(scope, f->variables, "a fit may have %d variables, and this has %zu",
                         FIT_MAX_VARIABLES, problem->n);
    f->n = problem->n;
    f->declared = problem->variables;
    f->declared_count = problem->variable_count;
    TW_TRY(fit_load_rows(f));

    term left = TERM_ZERO, right = TERM_ZERO;
    TW_TRY(read_sides(f, &left, &right));
    term residual = graph_binary(g, OP_SUB, left, right);
    if (f->sigma)
        TW_TRY(divide_by_sigma(f, &residual));
    residual = apply_loss(f, g, residual);
    const term total =
        times(g, 0.5, graph_sum(g, graph_unary(g, OP_SQUARE, residual), f->language.rows, 0));
    TW_TRY(fit_compile(f, residual, right, total, problem));
    TW_TRY(objective_init(&f->objective, g, total, f->model, problem));
    problem->convex = f->loss != LOSS_CAUCHY && node_of(g, right)->degree == 1;
    problem->describe = describe;
    problem->save = fit_save;
    return TW_OK;
}

TW_PROBLEM(fit,
           .doc = "Fits a formula to the rows of a table by least squares, and reports standard "
                  "errors.",
           .options = options, .init = init, .predict = fit_predict);

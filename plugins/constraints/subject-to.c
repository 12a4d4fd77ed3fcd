/* Constraints typed as formulas in a problem's named variables. */
#include <talweg/kit/formula/sparse.h>
#include <talweg/kit/formula/variables.h>
#include <talweg/plugin.h>

typedef struct {
    const tw_node *subject_to, *define, *variables;
    language language;
    tape *values;
    sparse_derivative jacobian, hessian;
} typed_constraints;

static const tw_option options[] = {
    TW_OPTION(typed_constraints, subject_to, TW_NODE, TW_UNSET, NULL,
              "A list of constraints such as `x + y <= 1` or `z[i] <= z[i+1] for i in 1..n-1`."),
    TW_OPTION(typed_constraints, define, TW_NODE, TW_UNSET, NULL, DEFINE_DOC),
    TW_OPTION(typed_constraints, variables, TW_NODE, TW_UNSET, NULL,
              "Starts and bounds for the problem's variables, by name."),
    {0},
};

static tw_status values(void *self, const double *x, double *c)
{
    const typed_constraints *s = self;
    tape_run(s->values, x, NULL, c, NULL);
    return TW_OK;
}

static tw_status jacobian(void *self, const double *x, double *entries)
{
    const typed_constraints *s = self;
    sparse_run(&s->jacobian, x, NULL, entries);
    return TW_OK;
}

static tw_status hessian(void *self, const double *x, const double *y, double *entries)
{
    const typed_constraints *s = self;
    sparse_run(&s->hessian, x, y, entries);
    return TW_OK;
}

static tw_status set_bounds(graph *g, const formula_constraint *typed, tw_constraints *c)
{
    double *lower = tw_doubles(g->scope, c->count), *upper = tw_doubles(g->scope, c->count);
    tape_outputs outputs = {0};
    for (size_t k = 0, row = 0; k < c->family_count; row += typed[k++].family.count) {
        tape_store(g, &outputs, typed[k].lower, typed[k].loop, ARRAY_OUT, row);
        tape_store(g, &outputs, typed[k].upper, typed[k].loop, ARRAY_ASIDE, row);
    }
    const tape *ends = tape_compile(g, &outputs);
    TW_TRY(tw_allocated(g->scope));
    if (ends)
        tape_run(ends, NULL, NULL, lower, upper);
    c->lower = lower;
    c->upper = upper;
    return TW_OK;
}

static tw_status compile(typed_constraints *s, const formula_constraint *typed, size_t n,
                         tw_constraints *c)
{
    graph *g = &s->language.graph;
    tape_outputs outputs = {0};
    slope_list functions = {0};
    term weighted = TERM_ZERO; /* y'c */
    c->linear = true;
    for (size_t k = 0, row = 0; k < c->family_count; row += typed[k++].family.count) {
        const term f = typed[k].function;
        const uint32_t loop = typed[k].loop;
        const term y = graph_load(g, ARRAY_V, NULL, row, TERM_ZERO, loop);
        tape_store(g, &outputs, f, loop, ARRAY_OUT, row);
        GRAPH_APPEND(g, functions, (slope){y, f});
        if (node_of(g, f)->degree <= 1)
            continue;
        c->linear = false;
        weighted = graph_binary(g, OP_ADD, weighted,
                                graph_sum(g, graph_binary(g, OP_CHAIN, y, f), loop, 0));
    }
    s->values = tape_compile(g, &outputs);
    TW_TRY(graph_check(g, s->subject_to));
    sparse_jacobian(g, &functions, c->count, n, &s->jacobian);
    if (g->status == TW_UNFIT)
        return tw_refuse(g->scope, s->subject_to,
                         "the constraints' Jacobian is too dense to store; give a sum that many "
                         "constraints share a variable and an equality of its own");
    TW_TRY(g->status);
    c->values = values;
    c->jacobian = jacobian;
    c->jacobian_pattern = s->jacobian.pattern;

    sparse_hessian(g, weighted, n, &s->hessian);
    if (g->status == TW_UNFIT)
        return tw_refuse(g->scope, s->subject_to,
                         "the constraints' Hessian is too dense to store; give a long sum inside "
                         "a nonlinear function a variable and an equality of its own");
    c->hessian = hessian;
    c->hessian_pattern = s->hessian.pattern;
    return g->status;
}

static tw_status read_constraints(typed_constraints *s, tw_scope *scope, size_t n,
                                  tw_constraints *c)
{
    if (s->subject_to->form == TW_MAPPING)
        return tw_refuse(scope, s->subject_to, "`subject_to` is a list, as in [x + y <= 1]");
    const bool several = s->subject_to->form == TW_LIST;
    const size_t count = several ? s->subject_to->count : 1;
    formula_constraint *typed = TW_NEW(scope, formula_constraint, count);
    tw_family *families = TW_NEW(scope, tw_family, count);
    TW_TRY(tw_allocated(scope));
    for (size_t k = 0; k < count; k++) {
        const tw_node *node = several ? s->subject_to->items[k] : s->subject_to;
        TW_TRY(language_constraint(&s->language, node, &typed[k]));
        families[k] = typed[k].family;
        c->count += families[k].count;
        if (c->count > SPARSE_MAX_ENTRIES)
            return tw_refuse(scope, node, "there may be %d constraints", SPARSE_MAX_ENTRIES);
    }
    c->families = families;
    c->family_count = count;
    TW_TRY(set_bounds(&s->language.graph, typed, c));
    return compile(s, typed, n, c);
}

static tw_status init(void *state, tw_scope *scope, const tw_problem *problem, tw_set *set)
{
    typed_constraints *s = state;
    language *l = &s->language;
    if (!problem->variable_count && (s->subject_to || s->variables))
        return tw_refuse(scope, s->subject_to ? s->subject_to : s->variables,
                         "this problem does not name its variables, so no formula can use them; "
                         "`constraints` takes `box`, `ball` and `simplex`");
    TW_TRY(language_open(l, scope, s->define, problem->variables, problem->variable_count));
    language_place(l, problem->variables);
    if (s->variables)
        TW_TRY(variables_adjust(l, s->variables, problem, set));
    return s->subject_to ? read_constraints(s, scope, problem->n, &set->constraints) : TW_OK;
}

TW_CONSTRAINT(typed_constraints, .name = "subject-to",
              .doc = "Constraints typed as formulas; a problem's `subject_to` makes one.",
              .options = options, .init = init);

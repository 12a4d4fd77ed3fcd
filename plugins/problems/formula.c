/* An objective typed as a formula. */
#include <talweg/kit/formula/objective.h>
#include <talweg/kit/formula/variables.h>
#include <talweg/plugin.h>

typedef struct {
    objective objective;
    const tw_node *variables, *define, *minimize, *maximize;
    language language;
} formula;

static const tw_option options[] = {
    TW_OPTION(formula, variables, TW_NODE, TW_REQUIRED, NULL, VARIABLES_DOC),
    TW_OPTION(formula, define, TW_NODE, TW_UNSET, NULL, DEFINE_DOC),
    TW_OPTION(formula, minimize, TW_NODE, TW_UNSET, NULL, "The formula to make small."),
    TW_OPTION(formula, maximize, TW_NODE, TW_UNSET, NULL, "Or the formula to make large."),
    {0},
};

static tw_status init(void *state, tw_scope *scope, tw_problem *problem)
{
    formula *f = state;
    language *l = &f->language;
    if (f->minimize && f->maximize)
        return tw_refuse(scope, f->maximize, "give `minimize` or `maximize`, not both");
    if (!f->minimize && !f->maximize)
        return tw_refuse(scope, NULL, "a formula problem needs `minimize` or `maximize`");
    const tw_node *goal = f->minimize ? f->minimize : f->maximize;
    term t;
    TW_TRY(variables_declare(l, scope, f->variables, f->define, problem));
    TW_TRY(language_check_parts(l));
    TW_TRY(language_formula(l, goal, &t));
    problem->maximize = f->maximize != NULL;
    if (problem->maximize)
        t = graph_unary(&l->graph, OP_NEG, t);
    return objective_init(&f->objective, &l->graph, t, goal, problem);
}

TW_PROBLEM(formula, .doc = "An objective typed as a formula, with exact derivatives.",
           .options = options, .init = init);

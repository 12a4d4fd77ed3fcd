/* An objective typed as a formula. */
#include <talweg/kit/formula.h>

typedef struct {
    tw_formulas *formulas;
    const tw_node *variables, *define, *minimize, *maximize;
} formula;

static const tw_option options[] = {
    TW_OPTION(formula, variables, TW_NODE, TW_REQUIRED, NULL, TW_VARIABLES_DOC),
    TW_OPTION(formula, define, TW_NODE, TW_UNSET, NULL, TW_DEFINE_DOC),
    TW_OPTION(formula, minimize, TW_NODE, TW_UNSET, NULL, "The formula to make small."),
    TW_OPTION(formula, maximize, TW_NODE, TW_UNSET, NULL, "Or the formula to make large."),
    {0},
};

static tw_status init(void *state, tw_scope *scope, tw_problem *problem)
{
    formula *f = state;
    if (f->minimize && f->maximize)
        return tw_refuse(scope, f->maximize, "give `minimize` or `maximize`, not both");
    if (!f->minimize && !f->maximize)
        return tw_refuse(scope, NULL, "a formula problem needs `minimize` or `maximize`");
    const tw_node *goal = f->minimize ? f->minimize : f->maximize;
    tw_term t;
    TW_TRY(tw_formulas_declare(scope, f->variables, f->define, problem, &f->formulas));
    TW_TRY(tw_formulas_check_parts(f->formulas));
    TW_TRY(tw_formula_read(f->formulas, goal, TW_FORMULA_NUMBER, &t));
    problem->maximize = f->maximize != NULL;
    if (problem->maximize)
        t = tw_formula_combine(f->formulas, "-a", t, t);
    return tw_formula_objective(&f->formulas, t, problem);
}

TW_PROBLEM(formula, .doc = "An objective typed as a formula, with exact derivatives.",
           .options = options, .init = init);

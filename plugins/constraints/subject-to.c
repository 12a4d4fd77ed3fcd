/* Constraints typed as formulas in a problem's named variables. */
#include <talweg/kit/formula.h>

typedef struct {
    const tw_node *subject_to, *define, *variables;
} typed_constraints;

static const tw_option options[] = {
    TW_OPTION(typed_constraints, subject_to, TW_NODE, TW_UNSET, NULL,
              "A list of constraints such as `x + y <= 1` or `z[i] <= z[i+1] for i in 1..n-1`."),
    TW_OPTION(typed_constraints, define, TW_NODE, TW_UNSET, NULL, TW_DEFINE_DOC),
    TW_OPTION(typed_constraints, variables, TW_NODE, TW_UNSET, NULL,
              "Starts and bounds for the problem's variables, by name."),
    {0},
};

static tw_status init(void *state, tw_scope *scope, const tw_problem *problem, tw_set *set)
{
    const typed_constraints *s = state;
    tw_formulas *f;
    if (!problem->variable_count && (s->subject_to || s->variables))
        return tw_refuse(scope, s->subject_to ? s->subject_to : s->variables,
                         "this problem does not name its variables, so no formula can use them; "
                         "`constraints` takes `box`, `ball` and `simplex`");
    TW_TRY(tw_formulas_open(scope, s->define, problem, &f));
    if (s->variables)
        TW_TRY(tw_formulas_read_bounds(f, s->variables, set));
    return s->subject_to ? tw_formula_constraints(f, s->subject_to, &set->constraints) : TW_OK;
}

TW_CONSTRAINT(typed_constraints, .name = "subject-to",
              .doc = "Constraints typed as formulas; a problem's `subject_to` makes one.",
              .options = options, .init = init);

/* min <= x <= max, as bounds on the variables. */
#include "common/per_variable.h"

#include <talweg/plugin.h>

typedef struct {
    const tw_node *min, *max;
} box;

static const tw_option options[] = {
    TW_OPTION(box, min, TW_NODE, TW_UNSET, NULL,
              "The lower bound: a number, or a list with one for each variable (-inf for none)."),
    TW_OPTION(box, max, TW_NODE, TW_UNSET, NULL, "The upper bound, likewise."),
    {0},
};

static tw_status init(void *state, tw_scope *scope, const tw_problem *problem, tw_set *set)
{
    const box *b = state;
    double *lower, *upper;
    if (!b->min && !b->max)
        return tw_refuse(scope, NULL, "a box needs `min`, `max` or both");
    TW_TRY(read_per_variable(scope, b->min, "min", problem->n, -INFINITY, &lower));
    TW_TRY(read_per_variable(scope, b->max, "max", problem->n, INFINITY, &upper));
    for (size_t i = 0; i < problem->n; i++)
        if (lower[i] > upper[i] || lower[i] == INFINITY || upper[i] == -INFINITY)
            return tw_refuse(scope, b->min ? b->min : b->max,
                             "no number lies between the min %g and the max %g of variable %zu",
                             lower[i], upper[i], i + 1);
    set->lower = lower;
    set->upper = upper;
    return TW_OK;
}

TW_CONSTRAINT(box, .doc = "Bounds on every variable. They narrow any that the problem has.",
              .options = options, .init = init);

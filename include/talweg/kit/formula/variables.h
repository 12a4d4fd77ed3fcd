/* The option `variables`: names, sizes, starts and bounds. */
#ifndef TALWEG_KIT_FORMULA_VARIABLES_H
#define TALWEG_KIT_FORMULA_VARIABLES_H

#include <talweg/constraint.h>
#include <talweg/kit/formula/language.h>

#define VARIABLES_DOC                                                                              \
    "Each name with its start, or with a mapping of `start`, `min`, `max` and a vector's `size`."
#define DEFINE_DOC "Named constants, lists and formulas; each may use those above it."

/* Opens the language with these variables, and gives the problem its size, start and bounds. */
tw_status variables_declare(language *l, tw_scope *scope, const tw_node *variables,
                            const tw_node *define, tw_problem *problem);

/* Gives starts and bounds to variables that a problem has declared itself. */
tw_status variables_adjust(language *l, const tw_node *variables, const tw_problem *problem,
                           tw_set *set);

#endif

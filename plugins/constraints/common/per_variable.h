#pragma once

#include <talweg/option.h>

/* Reads the option `name`, which is one number for all n variables or a list with one for each.
 * Where `node` is NULL, all are `otherwise`. */
tw_status read_per_variable(tw_scope *scope, const tw_node *node, const char *name, size_t n,
                            double otherwise, double **values);

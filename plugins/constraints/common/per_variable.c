#include "common/per_variable.h"

#include <talweg/vector.h>

tw_status read_per_variable(tw_scope *scope, const tw_node *node, const char *name, size_t n,
                            double otherwise, double **values)
{
    *values = tw_doubles(scope, n);
    TW_TRY(tw_allocated(scope));
    if (!node || node->form != TW_LIST) {
        if (node)
            TW_TRY(tw_node_number(scope, node, &otherwise));
        tw_fill(n, otherwise, *values);
        return TW_OK;
    }
    if (node->count != n)
        return tw_refuse(scope, node,
                         "`%s` lists %zu numbers for %zu variables; give one for each, or one "
                         "number for all",
                         name, node->count, n);
    for (size_t i = 0; i < n; i++)
        TW_TRY(tw_node_number(scope, node->items[i], *values + i));
    return TW_OK;
}

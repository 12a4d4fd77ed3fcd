#include <talweg/kit/sparse.h>

void tw_sparse_add_product(const tw_pattern *pattern, const double *entries, bool transposed,
                           const double *v, double *out)
{
    const uint32_t *to = transposed ? pattern->columns : pattern->rows;
    const uint32_t *from = transposed ? pattern->rows : pattern->columns;
    for (size_t k = 0; k < pattern->count; k++)
        out[to[k]] += entries[k] * v[from[k]];
}

void tw_symmetric_add_product(const tw_pattern *pattern, const double *entries, const double *v,
                              double *out)
{
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t i = pattern->rows[k], j = pattern->columns[k];
        out[i] += entries[k] * v[j];
        if (i != j)
            out[j] += entries[k] * v[i];
    }
}

void tw_symmetric_add_dense(const tw_pattern *pattern, const double *entries, size_t n,
                            double *dense)
{
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t i = pattern->rows[k], j = pattern->columns[k];
        dense[i + j * n] += entries[k];
        if (i != j)
            dense[j + i * n] += entries[k];
    }
}

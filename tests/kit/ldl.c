#include <talweg/kit/sparse.h>

#include <lapacke.h>

#include "support/harness.h"

typedef struct sample {
    size_t size, count;
    uint32_t *rows, *columns;
    double *entries, *dense;
} sample;

static sample new_sample(size_t size, size_t most)
{
    tw_scope *scope = test_scope();
    return (sample){size,
                    0,
                    TW_NEW(scope, uint32_t, most),
                    TW_NEW(scope, uint32_t, most),
                    tw_doubles(scope, most),
                    tw_doubles(scope, size * size)};
}

static void put(sample *s, size_t i, size_t j, double value)
{
    s->rows[s->count] = i;
    s->columns[s->count] = j;
    s->entries[s->count++] = value;
    s->dense[i + j * s->size] += value;
    s->dense[j + i * s->size] += i == j ? 0 : value;
}

static tw_inertia factor_sample(const sample *s, tw_ldl **f)
{
    const tw_ldl_part part = {{s->count, s->rows, s->columns}, 0};
    tw_inertia found;
    assert_ok(tw_ldl_open(test_scope(), s->size, s->size, &part, 1, "", f));
    assert_ok(tw_ldl_factor(*f, tw_doubles(test_scope(), s->size), s->entries, &found));
    return found;
}

/* Indefinite, with a zero block and repeated places: from one front, through many with delayed
 * pivots, to fronts large enough for BLAS. */
TEST_EACH(inertia_and_solution_match_a_dense_reference, 8)
{
    static const size_t sizes[] = {1, 2, 7, 40, 41, 150, 220, 260};
    const size_t size = sizes[_i], n = size - size / 3, links = _i == 7 ? 20 : 2;
    tw_random *random = test_random(_i + 1);
    sample s = new_sample(size, size * (links + 1));
    for (size_t i = 0; i < size; i++) {
        put(&s, i, i < n ? i : i - n, tw_normal(random));
        for (size_t k = 0; k < links; k++)
            put(&s, i, (size_t)(tw_uniform(random) * (i < n ? i : n)), tw_normal(random));
    }
    tw_ldl *f;
    const tw_inertia found = factor_sample(&s, &f);

    double *want = tw_doubles(test_scope(), size), *x = tw_doubles(test_scope(), size);
    for (size_t j = 0; j < size; j++) {
        want[j] = tw_normal(random);
        tw_axpy(size, want[j], s.dense + j * size, x);
    }
    ck_assert(tw_ldl_solve_refined(f, x));
    for (size_t j = 0; j < size; j++)
        assert_near(x[j], want[j], 1e-7, 1);

    ck_assert_int_eq(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', size, s.dense, size, x), 0);
    size_t negative = 0;
    for (size_t j = 0; j < size; j++)
        negative += x[j] < 0;
    ck_assert_uint_eq(found.negative, negative);
    ck_assert_uint_eq(found.zero, 0);
}

/* A path's adjacency matrix has the eigenvalues 2 cos(k pi / (size + 1)), and no diagonal. */
TEST_EACH(a_zero_diagonal_needs_no_regularization, 2)
{
    const size_t size = 100 + _i;
    sample s = new_sample(size, size);
    for (size_t i = 1; i < size; i++)
        put(&s, i, i - 1, 1);
    tw_ldl *f;
    const tw_inertia found = factor_sample(&s, &f);
    ck_assert_uint_eq(found.negative, 50);
    ck_assert_uint_eq(found.zero, _i);
}

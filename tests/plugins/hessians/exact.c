#include "models.h"

TEST(is_the_hessian_of_a_formula)
{
    tw_run *run = open_run("problem: {use: formula, variables: {x: 2, y: 3}, minimize: x^3*y^2}");
    const double want[] = {6 * 2 * 9, 6 * 4 * 3, 6 * 4 * 3, 2 * 8};
    const tw_point *at = point_at(run, NULL);
    assert_same(4, matrix_of(run, at, "exact"), want, 1e-15);
    assert_forms_agree(run, at, "exact", matrix_of(run, at, "exact"), 1e-14);
}

/* c = |x - center|^2 - radius^2 <= 0 */
#include "common/per_variable.h"

#include <float.h>
#include <talweg/plugin.h>

typedef struct {
    double radius;
    const tw_node *center;

    size_t n;
    double *middle, *offset; /* [n] the center, and x less the center */
    tw_family family;
} ball;

static const tw_option options[] = {
    TW_OPTION(ball, radius, TW_DOUBLE, 1, "[1e-150, 1e150]", "The greatest Euclidean distance."),
    TW_OPTION(ball, center, TW_NODE, TW_UNSET, NULL,
              "A number, or a list with one for each variable; by default the origin."),
    {0},
};

static double excess(ball *b, const double *x)
{
    tw_along(b->n, x, -1, b->middle, b->offset);
    return tw_dot(b->n, b->offset, b->offset) - b->radius * b->radius;
}

static tw_status values(void *self, const double *x, double *c)
{
    c[0] = excess(self, x);
    return TW_OK;
}

static tw_status jacobian(void *self, const double *x, double *entries)
{
    const ball *b = self;
    for (size_t i = 0; i < b->n; i++)
        entries[i] = 2 * (x[i] - b->middle[i]);
    return TW_OK;
}

static tw_status hessian(void *self, const double *x, const double *y, double *entries)
{
    (void)x;
    tw_fill(((const ball *)self)->n, 2 * y[0], entries);
    return TW_OK;
}

/* Rounding may leave the scaled point just outside, and then the radius is reduced. */
static tw_status project(void *self, double *x)
{
    ball *b = self;
    double margin = 0;
    while (excess(b, x) > 0) {
        const double scale = fmax(1 - margin, 0) * b->radius / tw_norm(b->n, b->offset);
        tw_along(b->n, b->middle, scale, b->offset, x);
        margin = fmax(2 * margin, DBL_EPSILON);
    }
    return TW_OK;
}

static tw_status init(void *state, tw_scope *scope, const tw_problem *problem, tw_set *set)
{
    static const double lower = -INFINITY, upper = 0;
    ball *b = state;
    b->n = problem->n;
    TW_TRY(read_per_variable(scope, b->center, "center", b->n, 0, &b->middle));
    if (!tw_finite(b->n, b->middle))
        return tw_refuse(scope, b->center, "`center` must be finite");
    uint32_t *diagonal = TW_NEW(scope, uint32_t, b->n);
    b->offset = tw_doubles(scope, b->n);
    b->family.count = 1;
    b->family.text = tw_format(scope, "|x%s|^2 <= %g^2", b->center ? " - center" : "", b->radius);
    TW_TRY(tw_allocated(scope));
    for (size_t i = 0; i < b->n; i++)
        diagonal[i] = (uint32_t)i;
    set->constraints = (tw_constraints){.size = sizeof(tw_constraints),
                                        .self = b,
                                        .count = 1,
                                        .lower = &lower,
                                        .upper = &upper,
                                        .families = &b->family,
                                        .family_count = 1,
                                        .hessian_pattern = {b->n, diagonal, diagonal},
                                        .values = values,
                                        .jacobian = jacobian,
                                        .hessian = hessian,
                                        .project = project};
    return TW_OK;
}

TW_CONSTRAINT(ball,
              .doc = "Keeps the vector of all variables in a ball. The multiplier belongs to "
                     "|x - center|^2 - radius^2 <= 0.",
              .options = options, .init = init);

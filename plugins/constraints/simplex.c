/* x >= 0, as bounds, and c = sum of x - total = 0. */
#include <talweg/plugin.h>

typedef struct {
    double total;

    size_t n;
    tw_family family;
} simplex;

static const tw_option options[] = {
    TW_OPTION(simplex, total, TW_DOUBLE, 1, "(0, inf)", "The sum of the variables."),
    {0},
};

static tw_status values(void *self, const double *x, double *c)
{
    const simplex *s = self;
    double sum = 0;
    for (size_t i = 0; i < s->n; i++)
        sum += x[i];
    c[0] = sum - s->total;
    return TW_OK;
}

static tw_status jacobian(void *self, const double *x, double *entries)
{
    (void)x;
    tw_fill(((const simplex *)self)->n, 1, entries);
    return TW_OK;
}

/* The nearest point is max(x - level, 0), at the level that makes the sum right. Newton's method
 * finds it from below in a few passes (Michelot, J. Optim. Theory Appl. 50, 1986). Measuring from
 * the largest entry keeps the digits of a distant x. */
static tw_status project(void *self, double *x)
{
    const simplex *s = self;
    double top = -INFINITY, level = -s->total;
    for (size_t i = 0; i < s->n; i++)
        top = x[i] > top ? x[i] : top;
    for (size_t before = s->n + 1;;) {
        double sum = 0;
        size_t count = 0;
        for (size_t i = 0; i < s->n; i++) {
            const bool above = x[i] - top > level;
            sum += above ? x[i] - top - level : 0;
            count += above;
        }
        if (count == 0)
            return TW_UNDEFINED;
        level += (sum - s->total) / (double)count;
        if (count >= before)
            break;
        before = count;
    }
    for (size_t i = 0; i < s->n; i++)
        x[i] = x[i] - top > level ? x[i] - top - level : 0;
    return TW_OK;
}

static tw_status init(void *state, tw_scope *scope, const tw_problem *problem, tw_set *set)
{
    static const double zero = 0;
    simplex *s = state;
    s->n = problem->n;
    s->family = (tw_family){.text = tw_format(scope, "sum(x) == %g", s->total), .count = 1};
    set->lower = tw_doubles(scope, s->n);
    set->constraints = (tw_constraints){.size = sizeof(tw_constraints),
                                        .self = s,
                                        .count = 1,
                                        .lower = &zero,
                                        .upper = &zero,
                                        .families = &s->family,
                                        .family_count = 1,
                                        .linear = true,
                                        .values = values,
                                        .jacobian = jacobian,
                                        .project = project};
    return tw_allocated(scope);
}

TW_CONSTRAINT(simplex,
              .doc = "Makes the variables shares: none is negative, and their sum is fixed. The "
                     "multiplier belongs to sum(x) - total = 0.",
              .options = options, .init = init);

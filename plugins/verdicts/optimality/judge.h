/* What the parts of the verdict share. */
#ifndef CORE_JUDGE_H
#define CORE_JUDGE_H

#include "verdict.h"

/* Up to this many variables the Hessian is formed and decomposed; beyond, products serve. */
enum { DENSE_VARIABLES = 300, NOISE_SAMPLES = 4 };

/* A variable that tends to zero is measured against this share of the largest size that it had. */
#define ZERO_SHARE 1e-3
/* Rounding never excuses a relative step longer than this. */
#define MOST_EXCUSED 1e-4

struct judge {
    tw_run *run;
    size_t n, m;
    const tw_constraints *constraints; /* or NULL */
    double precision;                  /* of the gradient, relative */

    /* The history. */
    double *reach;   /* [n] the largest |x| so far, up to `ceiling` unless x is larger now */
    double *ceiling; /* [n] so that a wild excursion does not pass for a variable's units */
    double first_value;
    double *first_gradient; /* [n] */
    bool followed;
    double longest, next_ray; /* the largest entry of `reach`, and where to look for a ray next */

    /* At the latest point, from linearize and estimate_multipliers. */
    double *size;     /* [n] max(|x|, ZERO_SHARE reach); 0 for a variable that has never left 0 */
    double *jacobian; /* in the constraints' pattern */
    double
        *row_size; /* [m] sum over j of |J_ij| size_j: what c changes by when x does by its size */
    double *y, *z; /* [m], [n] */
    double *slope; /* [n] the Lagrangian's gradient */

    /* The full test's. */
    tw_scope *scratch;
    tw_point *point, *trial;
    tw_random *random;
    bool lenient, judged;
    double tolerance;
    double value_noise;
    verdict latest;    /* on `point`, if `judged` */
    tw_point *refuted; /* the lowest saddle or plateau from before a restart, or NULL */
    verdict refutation;
    char sentence[400];
};

static inline bool same_x(const judge *j, const tw_point *a, const tw_point *b)
{
    for (size_t i = 0; i < j->n; i++)
        if (a->x[i] != b->x[i])
            return false;
    return true;
}

static inline double unit_of(const judge *j, size_t i)
{
    return j->size[i] > 0 ? j->size[i] : 1;
}

/* The largest entry of a direction, in its variable's unit. */
static inline double relative_length(const judge *j, const double *direction)
{
    double longest = 0;
    for (size_t i = 0; i < j->n; i++)
        longest = fmax(longest, fabs(direction[i]) / unit_of(j, i));
    return longest;
}

/* By a bound that presses, or by two that meet. */
static inline bool is_held(const judge *j, size_t i)
{
    return j->z[i] != 0 || (j->run->lower && j->run->lower[i] == j->run->upper[i]);
}

/* residuals.c */
tw_status linearize(judge *j, const tw_point *point);
/* j->slope = g + J'y + z, with j->y and j->z. */
void lagrangian_slope(const judge *j, const tw_point *point, const double *jacobian, double *slope);
/* [n] the sum of the sizes of the terms in j->slope. */
void slope_terms(const judge *j, const tw_point *point, double *terms);
/* The largest violation relative to its row's size, and that row. */
double relative_violation(const judge *j, const tw_point *point, size_t *row);

/* multipliers.c */
/* -1 or 1 where a value is within `margin` of its lower or upper bound or past it, 2 where both. */
enum { BOTH_SIDES = 2 };
int side_at(double value, double lower, double upper, double margin);
/* How many bounds and constraints are within the relative distance `near` of a bound. */
size_t count_near(const judge *j, const tw_point *point, double near);
/* Whether so many active rows allow a factorization; else the estimate is iterative. */
bool estimate_is_direct(const judge *j, size_t rows);
/* Sets j->y and j->z to those of the right signs, on constraints within the relative distance
 * `near` of a bound, that leave the least of the Lagrangian's gradient. */
tw_status estimate_multipliers(judge *j, const tw_point *point, double near);

/* verdict.c */
/* What entry i of a step is measured against; 0 if nothing is known of the variable's units. */
double step_scale(const judge *j, size_t i, double step);
void describe_step(judge *j, verdict *v, size_t worst);
void describe_saddle(verdict *v, double curvature, double threshold);

/* dense.c and krylov.c: these fill the distances, and look further at a point within tolerance. */
tw_status test_dense(judge *j, verdict *v);
tw_status test_krylov(judge *j, verdict *v);

/* probes.c */
typedef tw_status (*curvature_product)(void *self, const double *v, double *out);
/* [n] a sample of the rounding in the Lagrangian's gradient, each entry within a small multiple of
 * the square root of the precision times `terms`. It also raises j->value_noise. */
tw_status sample_noise(judge *j, curvature_product product, void *self, const double *terms,
                       double *noise);
/* Whether values along a direction without curvature show that this is no minimum. `stiffness` is
 * v'|diag H|v, by which an error in the direction makes f rise. */
bool probe_flat_direction(judge *j, const double *direction, double stiffness);
/* Whether f only levels off in the direction that the run has come. */
bool probe_travel(judge *j);
/* Whether f goes on falling far past the end of the Newton step, as at an inflection. */
bool probe_step(judge *j, const double *step);
/* Whether f falls along variables that are still at their start, where they have no slope: xyz and
 * -|x| at 0 fall in ways that no first or second derivative shows. */
bool probe_unmoved(judge *j);
/* Zeroes v[n] on the variables of active constraints. */
void drop_tied(const judge *j, double *v);

#endif

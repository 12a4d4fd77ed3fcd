/* Whether a point is a local minimum, by four tests:
 *
 *   1. It is feasible.                                                    linearization.c
 *   2. Newton's step on the KKT conditions has nothing left to gain.      decrement.c
 *   3. No feasible direction has negative curvature.                      negative_curvature.c
 *   4. The values agree, along that step and the flattest directions.     probes.c
 *
 * No test uses the size of x or of f but as a measure of rounding. Lengths are relative to each
 * variable's range over the iterates, so a change of unit or origin changes nothing.
 *
 * The constraints and the variables' bounds are all "rows", lower <= value <= upper, with the
 * Jacobian J and the multipliers y. W is the Hessian of the Lagrangian L = f + y'value. */
#pragma once

#include <talweg/kit/krylov.h>
#include <talweg/kit/sparse.h>
#include <talweg/plugin.h>

/* An estimate of rounding is one sample or a first-order bound, so it gets this factor. */
#define NOISE_FACTOR 16.0
/* The longest step that test 2 allows, relative to a variable's range; and where Newton's method
 * converges only linearly, as at x^4, whose values tell only a quarter of x's digits. */
#define STEP_TOLERANCE 1e-6
#define SINGULAR_STEP_TOLERANCE 1e-3
/* A change is significant from this many times the predicted decrease; x^p falls by under twice it.
 */
#define PREDICTION_FACTOR 4.0
/* A second step with the same matrix is at least 1/4 of the first at x^p, p >= 3. */
#define SLOW_RATIO 0.05

/* [W + shift M, J'; J, -gamma], on the rows that are held, with M a positive diagonal. */
typedef struct kkt_matrix {
    tw_ldl *ldl; /* NULL until first needed */
    double *entries;
} kkt_matrix;

typedef struct verdict {
    tw_run *run;
    size_t n, m, rows;
    double *lower, *upper;    /* [rows] */
    tw_pattern pattern;       /* of J */
    double *least, *greatest; /* [n] over the iterates */
    size_t iterates;

    /* At the point under test. */
    const tw_point *at;
    const double *g; /* the objective's gradient; NULL where the violation is minimized instead */
    double *jacobian;
    double *range, *unit; /* [n]; `unit` stands in for a range of 0, and sets no tolerance */
    double *value, *y;    /* [rows] */
    double *row_range, *row_unit, *rounding; /* [rows] |J| times range, unit and x's rounding */
    int *side;        /* [rows] -1 or 1 for a row that is held at that bound, else 0 */
    double *softness; /* [rows] violation over multiplier, for a row in a quadratic penalty; or 0 */
    double *gradient, *terms; /* [n] L's, and the sum of the sizes of its terms */

    /* kkt_matrix.c */
    bool curved, factored;        /* W takes part; it is in the matrix, and not only a product */
    tw_pattern hessians[2];       /* of f and of y'c */
    double *hessian_entries;      /* of both */
    double *curvature, *metric;   /* [n] the size of W's diagonal, and M */
    double *scale, *diagonal, *x; /* [n + rows] */
    double least_shift, shift;
    kkt_matrix matrices[2]; /* without and with W */
    tw_cg cg;

    /* decrement.c */
    double *step, *slow, *step_noise; /* [n] Newton's, its part that does not contract, its error */
    double *change;                   /* [rows] of y, in the latest solve */
    double decrease;                  /* that Newton's step predicts */
    double value_noise;               /* what rounding can change f by */
    double floor;                     /* a decrease that is negligible beside the run's */
    double allowed;                   /* the decrease that passes: chiefly floor + value_noise */

    tw_point *trial;
    double *trial_value, *residual; /* [rows] */
    double *direction, *work[3];    /* [n] */
    uint64_t draws;
    bool goal_met;
    double excused_distance; /* a probe may find a fall within the allowed decrease up to this
                                distance */
    int edges;               /* that the probes have examined */
    tw_finding *finding;
    struct {
        double violation, decrease, step, curvature, fall, probes;
    } found; /* for the record; NaN where a test was not made */
} verdict;

/* In (-1, 1), and the same in every test. */
static inline double draw(verdict *v)
{
    return 2 * tw_uniform_at(0, v->draws++) - 1;
}

/* The signed distance from a row's bounds to a value outside them. */
static inline double excess(const verdict *v, size_t k, double value)
{
    return value > v->upper[k]   ? value - v->upper[k]
           : value < v->lower[k] ? value - v->lower[k]
                                 : 0;
}

static inline bool is_equality(const verdict *v, size_t k)
{
    return v->lower[k] == v->upper[k];
}

static inline double held_bound(const verdict *v, size_t k)
{
    return v->side[k] > 0 ? v->upper[k] : v->lower[k];
}

static inline const char *fading_advice(const verdict *v)
{
    return v->run->problem->rows ? "; if the classes can be separated, add `l2`" : "";
}

/* linearization.c */
tw_status linearize(verdict *v, const tw_point *at);
void row_values(const verdict *v, const tw_point *point, double *values);
/* Test 1: the row that most exceeds its tolerance, or `rows`. */
size_t violated_row(const verdict *v);
double feasibility_tolerance(const verdict *v, size_t k);
/* -1 or 1 where a row is within the step tolerance of that bound or past it, else 0. */
int near_side(const verdict *v, size_t k);
/* out = g + J'y at another point, whose gradient is evaluated. */
tw_status lagrangian_gradient_at(verdict *v, tw_point *point, double *out);
void update_gradient(verdict *v);
void multiply_jacobian(const verdict *v, const double *d, double *out);
/* The largest entry, in its variable's unit. */
double relative_length(const verdict *v, const double *d);
/* trial->x = x + t d, within the bounds. */
void place_trial(verdict *v, double t, const double *d);

/* kkt_matrix.c */
tw_status system_set_curvature(verdict *v, bool curved);
tw_status system_product(verdict *v, const double *d, double *out);
/* With the least shift that gives the inertia of a minimum. */
tw_status system_factor(verdict *v);
/* The step that removes `gradient` and `residual`, which may be NULL; y's goes to v->change. Unless
 * `exact`, a W that is only a product is replaced by M. `d` may be `gradient`. */
tw_status system_solve(verdict *v, const double *gradient, const double *residual, bool exact,
                       double *d);
/* Replaces a right-hand side by a direction along the held rows, of negative curvature if any. */
tw_status system_flattest(verdict *v, double *d, bool by_units);

/* active_set.c */
/* What a held row should have: its bound, or its own value if that is feasible only to test 1. */
void held_residuals(const verdict *v, const double *values, double *residual);
/* Sets y from the point's multipliers, corrected by least squares, or from none. */
tw_status estimate_multipliers(verdict *v, bool from_point, size_t most_rounds);
/* Solves the quadratic model for v->step and v->decrease. TW_STALLED if no set of rows was found
 * whose multipliers have the right signs. */
tw_status solve_model(verdict *v, size_t most_rounds);

/* optimality.c */
/* Whether an evaluation at the point underflows, as exp(-x) does at a large x. */
bool underflows(verdict *v, tw_status (*evaluate)(tw_run *, tw_point *));
/* Sets the finding's reason, and returns TW_STALLED, which ends the tests. The finding stays
 * `stalled` unless the caller has set another status. */
TW_PRINTF(2, 3) tw_status refuse(verdict *v, const char *format, ...);

/* decrement.c */
tw_status measure_noise(verdict *v);
tw_status test_decrement(verdict *v);
/* Sets v->slow, and refuses unless Newton's step reverses farther along it. */
tw_status test_step_reverses(verdict *v);

/* probes.c */
/* f, or the penalty, at x + t d after corrections that follow the held rows: its change, and what
 * rounding could explain of that. TW_UNDEFINED where no feasible point is found there. */
tw_status probe_at(verdict *v, double t, const double *d, bool in_valley, double *change,
                   double *noise);
tw_status test_values(verdict *v);
/* Along d, of length 1 and with d'Wd = `curvature`. A `flat` one is followed into curved valleys.
 */
tw_status follow_both_ways(verdict *v, const double *d, double curvature, bool flat);

/* negative_curvature.c */
tw_status test_curvature(verdict *v);

/* certificates.c: each sets the finding if it has the evidence. */
tw_status certify_unbounded(verdict *v);
tw_status certify_infeasible(verdict *v, size_t worst);

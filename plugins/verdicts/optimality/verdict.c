/* The judge's memory of a run, and the order of its tests. */
#include "judge.h"

/* The step's relative length at which a point is good enough once the run can go no further, and
 * at which the run need go no further. A goal of the user's own is only checked for sense. */
#define TOLERANCE 1e-7
#define POLISHED_SHARE 1e-3
#define LENIENT_TOLERANCE 1e-4
/* A network's weights share their units, and many are small: that check takes them together. */
#define WEIGHTS_TOLERANCE 1e-2

static bool takes_weights_together(const judge *j)
{
    return j->lenient && j->run->problem->rows && !j->run->problem->variable_count;
}

static bool is_differenced(const tw_problem *p)
{
    return !p->gradient && !p->residuals;
}

static tw_status init(void *state, tw_run *run)
{
    tw_scope *scope = run->scope;
    const tw_problem *p = run->problem;
    const size_t n = p->n, m = run->m;
    judge *j = state;
    *j = (judge){.run = run,
                 .n = n,
                 .m = m,
                 .constraints = p->constraints,
                 .precision = is_differenced(p) ? pow(p->epsilon, 2.0 / 3) : p->epsilon,
                 .reach = tw_doubles(scope, n),
                 .ceiling = tw_doubles(scope, n),
                 .first_gradient = tw_doubles(scope, n),
                 .size = tw_doubles(scope, n),
                 .jacobian = tw_doubles(scope, m ? p->constraints->jacobian_pattern.count : 0),
                 .row_size = tw_doubles(scope, m),
                 .y = tw_doubles(scope, m),
                 .z = tw_doubles(scope, n),
                 .slope = tw_doubles(scope, n),
                 .point = tw_point_new(run),
                 .trial = tw_point_new(run)};
    return tw_allocated(scope);
}

void judge_follow(judge *j, const tw_point *point)
{
    if (!j->followed) {
        for (size_t i = 0; i < j->n; i++)
            j->ceiling[i] = point->x[i] != 0 ? 1e3 * fabs(point->x[i]) : INFINITY;
        j->next_ray = 1e8 * fmax(1, tw_largest(j->n, point->x));
        j->first_value = point->f;
        if (point->has_gradient)
            tw_copy(j->n, point->g, j->first_gradient);
        j->followed = true;
    }
    double longest = 0;
    for (size_t i = 0; i < j->n; i++) {
        const double size = fabs(point->x[i]);
        const double earlier = j->reach[i] < j->ceiling[i] ? j->reach[i] : j->ceiling[i];
        j->reach[i] = size > earlier ? size : earlier;
        longest = j->reach[i] > longest ? j->reach[i] : longest;
    }
    j->longest = longest;
}

/* The way to a saddle or a plateau is the evidence against it, so the verdict outlives the way. */
static void remember_refuted(judge *j)
{
    const finding found = j->latest.finding;
    if (!j->judged || (found != FOUND_SADDLE && found != FOUND_PLATEAU) ||
        (j->refuted && j->refuted->f <= j->point->f))
        return;
    j->refuted = j->refuted ? j->refuted : tw_point_new(j->run);
    if (j->refuted)
        tw_point_copy(j->run, j->refuted, j->point);
    j->refutation = j->latest;
}

void judge_restart(judge *j)
{
    remember_refuted(j);
    tw_fill(j->n, 0, j->reach);
    j->followed = j->judged = false;
}

bool judge_is_short_step(const judge *j, const double *from, const double *to)
{
    for (size_t i = 0; i < j->n; i++)
        if (fabs(to[i] - from[i]) > 1e-6 * (fabs(to[i]) + ZERO_SHARE * j->reach[i]))
            return false;
    return true;
}

/* On the way to the zero of x^p the step is x / (p - 1), so up to p = 12 counts as heading there.
 */
double step_scale(const judge *j, size_t i, double step)
{
    const double x = j->point->x[i];
    if (j->lenient)
        return takes_weights_together(j) ? j->longest : j->reach[i];
    return fabs(x + step) <= 10 * fabs(step) ? j->size[i] : fabs(x);
}

void describe_step(judge *j, verdict *v, size_t worst)
{
    const char *name = tw_variable_name(j->scratch, j->run->problem, worst);
    v->finding = v->distance <= j->tolerance ? FOUND_MINIMUM : FOUND_DESCENT;
    if (v->finding == FOUND_DESCENT && v->distance < 1e6)
        snprintf(v->reason, sizeof v->reason,
                 "a Newton step would still change %.60s by %.2g of its size, above the tolerance "
                 "of %.2g",
                 name, v->distance, j->tolerance);
    else if (v->finding == FOUND_DESCENT)
        snprintf(v->reason, sizeof v->reason,
                 "the objective still slopes along %.60s, by %.2g, with no minimum near", name,
                 fabs(j->slope[worst]));
    else if (v->raw_distance > j->tolerance)
        snprintf(
            v->reason, sizeof v->reason,
            "the Newton step, %.2g of a variable's size, is within the rounding of the gradient",
            v->raw_distance);
    else
        snprintf(v->reason, sizeof v->reason,
                 "the Newton step is %.2g of the variables' sizes, within the tolerance of %.2g",
                 v->distance, j->tolerance);
}

void describe_saddle(verdict *v, double curvature, double threshold)
{
    v->finding = FOUND_SADDLE;
    snprintf(v->reason, sizeof v->reason,
             "this is a saddle or a maximum: the scaled curvature is %.2g in one direction, "
             "below %.2g",
             curvature, threshold);
}

static tw_status examine(judge *j, verdict *v)
{
    tw_point *point = j->point;
    size_t row;
    /* An optimizer zeroes the differences that it is given; another step shows their bias. */
    if (is_differenced(j->run->problem) || !point->has_gradient)
        TW_TRY(tw_evaluate(j->run, point));
    TW_TRY(linearize(j, point));
    const double violation = relative_violation(j, point, &row);
    if (violation > j->tolerance) {
        const tw_constraints *c = j->constraints;
        *v = (verdict){FOUND_VIOLATION, violation, violation, false, ""};
        snprintf(v->reason, sizeof v->reason, "%s is violated by %.3g",
                 tw_constraint_name(j->scratch, j->run->problem, row),
                 fmax(c->lower[row] - point->c[row], point->c[row] - c->upper[row]));
        return TW_OK;
    }
    j->value_noise = 8 * j->run->problem->epsilon * fabs(point->f);
    TW_TRY(j->n <= DENSE_VARIABLES ? test_dense(j, v) : test_krylov(j, v));
    if (v->finding == FOUND_MINIMUM && (probe_travel(j) || probe_unmoved(j)))
        v->finding = FOUND_PLATEAU;
    if (v->finding == FOUND_PLATEAU)
        snprintf(v->reason, sizeof v->reason,
                 "this is a plateau, not a minimum: the gradient is %.2g, and the objective does "
                 "not rise on all sides",
                 tw_largest(j->n, j->slope));
    v->polished &= v->finding == FOUND_MINIMUM &&
                   fmax(v->raw_distance, violation) <= POLISHED_SHARE * j->tolerance;
    /* People read the violation in their own units, so it is worth a step while it can shrink. */
    if (violation > 100 * j->precision && violation * j->row_size[row] > 1e-9)
        v->polished = false;
    return TW_OK;
}

tw_status judge_point(judge *j, const tw_point *point, bool lenient, verdict *v)
{
    if (j->judged && j->lenient == lenient && same_x(j, point, j->point) &&
        (j->latest.finding == FOUND_MINIMUM || !j->m)) {
        *v = j->latest;
        return TW_OK;
    }
    if (j->refuted && same_x(j, point, j->refuted)) {
        *v = j->refutation;
        return TW_OK;
    }
    j->scratch = tw_scope_open(j->run->scope);
    if (!j->scratch)
        return TW_NO_MEMORY;
    tw_point_copy(j->run, j->point, point);
    j->lenient = lenient;
    j->tolerance = fmax(lenient ? LENIENT_TOLERANCE : TOLERANCE, pow(j->precision, 0.58));
    if (takes_weights_together(j))
        j->tolerance = WEIGHTS_TOLERANCE;
    *v = (verdict){FOUND_DESCENT, INFINITY, INFINITY, true, ""};
    const tw_status status = examine(j, v);
    tw_scope_close(j->scratch);
    if (status != TW_OK)
        *v =
            (verdict){FOUND_NOTHING, INFINITY, INFINITY, false,
                      "the second derivatives are not finite here, so no minimum can be confirmed"};
    j->latest = *v;
    j->judged = status == TW_OK;
    return status == TW_NO_MEMORY ? status : TW_OK;
}

static void follow(void *state, const tw_point *point)
{
    point ? judge_follow(state, point) : judge_restart(state);
}

static bool is_short_step(const void *state, const double *from, const double *to)
{
    return judge_is_short_step(state, from, to);
}

static tw_status measure(void *state, const tw_point *point, tw_kkt *kkt)
{
    return judge_residuals(state, point, kkt);
}

static tw_status multipliers(void *state, tw_point *point, tw_kkt *kkt)
{
    return judge_multipliers(state, point, kkt);
}

static bool is_active(const void *state, const tw_point *point, size_t row)
{
    return judge_is_active(state, point, row);
}

static tw_status test(void *state, const tw_point *point, bool goal_met, tw_random *random,
                      tw_finding *found)
{
    judge *j = state;
    verdict v = {FOUND_NOTHING, INFINITY, INFINITY, false, "a non-smooth part cannot be tested"};
    j->random = random;
    TW_TRY(j->run->problem->nonsmooth ? TW_OK : judge_point(j, point, goal_met, &v));
    *found = (tw_finding){v.finding == FOUND_MINIMUM, v.polished, v.raw_distance, ""};
    memcpy(found->reason, v.reason, sizeof v.reason);
    return TW_OK;
}

static const char *unbounded(void *state, const tw_point *point, bool last)
{
    return (last ? judge_is_unbounded : judge_has_run_away)(state, point)
               ? judge_runaway_reason(state)
               : NULL;
}

static const char *conflict(void *state, const tw_point *point)
{
    return judge_conflict(state, point);
}

TW_VERDICT(judge, .name = "optimality", .doc = "Tests the conditions for a local minimum.",
           .init = init, .follow = follow, .is_short_step = is_short_step, .measure = measure,
           .multipliers = multipliers, .is_active = is_active, .test = test, .unbounded = unbounded,
           .conflict = conflict);

/* The KKT residuals, recomputed from a point for whatever optimizer made it. */
#include "judge.h"

/* Relative to a row's size. */
#define FEASIBLE 1e-8
#define ACTIVE 1e-6

tw_status linearize(judge *j, const tw_point *point)
{
    for (size_t i = 0; i < j->n; i++) {
        const double size = fabs(point->x[i]), floor = ZERO_SHARE * j->reach[i];
        j->size[i] = size > floor ? size : floor;
    }
    if (!j->m)
        return TW_OK;
    const tw_pattern *pattern = &j->constraints->jacobian_pattern;
    TW_TRY(tw_jacobian(j->run, point, j->jacobian));
    tw_fill(j->m, 0, j->row_size);
    for (size_t k = 0; k < pattern->count; k++)
        j->row_size[pattern->rows[k]] += fabs(j->jacobian[k]) * j->size[pattern->columns[k]];
    return TW_OK;
}

void lagrangian_slope(const judge *j, const tw_point *point, const double *jacobian, double *slope)
{
    tw_along(j->n, point->g, 1, j->z, slope);
    const tw_pattern *pattern = j->m ? &j->constraints->jacobian_pattern : NULL;
    for (size_t k = 0; pattern && k < pattern->count; k++)
        slope[pattern->columns[k]] += jacobian[k] * j->y[pattern->rows[k]];
}

void slope_terms(const judge *j, const tw_point *point, double *terms)
{
    for (size_t i = 0; i < j->n; i++)
        terms[i] = fabs(point->g[i]) + fabs(j->z[i]);
    const tw_pattern *pattern = j->m ? &j->constraints->jacobian_pattern : NULL;
    for (size_t k = 0; pattern && k < pattern->count; k++)
        terms[pattern->columns[k]] += fabs(j->jacobian[k] * j->y[pattern->rows[k]]);
}

static double violation_of(const judge *j, const tw_point *point, size_t row)
{
    const double c = point->c[row];
    return fmax(0, fmax(j->constraints->lower[row] - c, c - j->constraints->upper[row]));
}

double relative_violation(const judge *j, const tw_point *point, size_t *row)
{
    double worst = 0;
    *row = 0;
    for (size_t i = 0; i < j->m; i++) {
        const double violation = violation_of(j, point, i);
        if (violation > 0 && violation / j->row_size[i] > worst) {
            worst = violation / j->row_size[i];
            *row = i;
        }
    }
    return worst;
}

/* A multiplier points at one bound: of the wrong sign if there is none, else it needs no gap. */
static void add_multiplier(double multiplier, double value, double lower, double upper,
                           tw_kkt *measured)
{
    if (multiplier == 0 || lower == upper)
        return;
    const double gap = multiplier > 0 ? upper - value : value - lower;
    if (isinf(gap))
        measured->sign = fmax(measured->sign, fabs(multiplier));
    else
        measured->complementarity = fmax(measured->complementarity, fabs(multiplier * gap));
}

static void measure(judge *j, const tw_point *point, tw_kkt *measured)
{
    const tw_constraints *c = j->constraints;
    lagrangian_slope(j, point, j->jacobian, j->slope);
    measured->stationarity = tw_largest(j->n, j->slope);
    measured->sign = measured->complementarity = 0;
    for (size_t i = 0; i < j->m; i++)
        add_multiplier(j->y[i], point->c[i], c->lower[i], c->upper[i], measured);
    for (size_t i = 0; j->run->lower && i < j->n; i++)
        add_multiplier(j->z[i], point->x[i], j->run->lower[i], j->run->upper[i], measured);
}

static void take_multipliers(judge *j, const tw_point *point)
{
    tw_copy(j->m, point->y, j->y);
    if (point->z)
        tw_copy(j->n, point->z, j->z);
}

tw_status judge_residuals(judge *j, const tw_point *point, tw_kkt *measured)
{
    *measured = (tw_kkt){.stationarity = NAN, .feasible = true};
    if (!j->m && !j->run->lower) {
        measured->stationarity = point->has_gradient ? tw_largest(j->n, point->g) : NAN;
        return TW_OK;
    }
    size_t row;
    TW_TRY(linearize(j, point));
    for (size_t i = 0; i < j->m; i++)
        measured->violation = fmax(measured->violation, violation_of(j, point, i));
    measured->feasible = relative_violation(j, point, &row) <= FEASIBLE;
    if (!point->has_gradient)
        return TW_OK;
    if (point->has_multipliers)
        take_multipliers(j, point);
    else
        TW_TRY(estimate_multipliers(j, point, ACTIVE));
    measure(j, point, measured);
    return TW_OK;
}

static double worst_of(const tw_kkt *measured)
{
    return measured->stationarity + measured->sign + measured->complementarity;
}

tw_status judge_multipliers(judge *j, tw_point *point, tw_kkt *measured)
{
    TW_TRY(judge_residuals(j, point, measured));
    if (!j->m && !j->run->lower)
        return TW_OK;
    if (point->has_multipliers) {
        /* An iterative estimate is dear, and will not better multipliers that are nearly exact. */
        if (!estimate_is_direct(j, j->m) && worst_of(measured) <= 1e-6 * tw_largest(j->n, point->g))
            return TW_OK;
        tw_kkt estimated = *measured;
        TW_TRY(estimate_multipliers(j, point, ACTIVE));
        measure(j, point, &estimated);
        if (worst_of(measured) < worst_of(&estimated))
            return TW_OK;
        *measured = estimated;
    }
    tw_copy(j->m, j->y, point->y);
    if (point->z)
        tw_copy(j->n, j->z, point->z);
    point->has_multipliers = true;
    return TW_OK;
}

bool judge_is_active(const judge *j, const tw_point *point, size_t row)
{
    return side_at(point->c[row], j->constraints->lower[row], j->constraints->upper[row],
                   ACTIVE * j->row_size[row]) != 0;
}

/* At the least violation, some constraints are broken and others are what keeps them so. */
const char *judge_conflict(judge *j, const tw_point *point)
{
    enum { MOST_NAMED = 4 };
    tw_scope *scope = j->run->scope;
    const tw_problem *problem = j->run->problem;
    const char *names[MOST_NAMED + 1];
    size_t worst, count = 0, more = 0;
    if (linearize(j, point) != TW_OK)
        return "the constraints cannot all be met";
    relative_violation(j, point, &worst);
    for (int broken = 1; broken >= 0; broken--)
        for (size_t i = 0; i < j->m; i++) {
            const bool is_broken = violation_of(j, point, i) > FEASIBLE * j->row_size[i];
            if (i == worst || is_broken != broken || !judge_is_active(j, point, i))
                continue;
            if (count < MOST_NAMED)
                names[count++] = tw_constraint_name(scope, problem, i);
            else
                more++;
        }
    const char *rest = more ? tw_format(scope, "%zu more", more) : NULL;
    if (rest)
        names[count++] = rest;
    else if (!count && j->run->lower)
        names[count++] = "the bounds";
    snprintf(j->sentence, sizeof j->sentence,
             "no point nearby is feasible: %s is violated by %.3g at best%s%s",
             tw_constraint_name(scope, problem, worst), violation_of(j, point, worst),
             count ? ", in conflict with " : "", tw_join(scope, names, count, "and"));
    return j->sentence;
}

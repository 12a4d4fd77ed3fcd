/* Points of a small problem that pass the Newton test only because a slope has faded below the
 * rounding, on the way to a minimum that is not there. */
#include "dense.h"

#include <float.h>

/* `step` moves variable i alone, by its size. */
static bool has_faded(const model *m, size_t i, double *step)
{
    judge *j = m->judge;
    const double x = fabs(j->point->x[i]), stiffness = m->magnitude[i + i * m->n] * pow(step[i], 2);
    if (x == j->reach[i] && j->point->g[i] != 0 && tw_largest(m->n, m->magnitude + i * m->n) == 0)
        return true; /* the curvature has underflowed before the slope */
    if (x == j->size[i])
        return stiffness > 0 && probe_flat_direction(j, step, stiffness);
    const bool falls = probe_step(j, step);
    step[i] = -step[i];
    return falls || probe_step(j, step);
}

/* Scaling gives any curvature the size 1, even one too faint to show in f, whose slope may have
 * been rounded to zero. Overwrites the step. */
static bool has_faded_variable(const model *m)
{
    judge *j = m->judge;
    const double faint = j->value_noise + DBL_EPSILON * fabs(j->first_value - j->point->f);
    for (size_t i = 0, probed = 0; !j->lenient && i < m->n && probed < MOST_PROBED; i++) {
        if (is_held(j, i) || m->magnitude[i + i * m->n] * j->size[i] * j->size[i] > faint)
            continue;
        tw_fill(m->n, 0, m->step);
        m->step[i] = j->size[i];
        drop_tied(j, m->step);
        probed += m->step[i] != 0;
        if (m->step[i] != 0 && has_faded(m, i, m->step))
            return true;
    }
    return false;
}

/* A valley can be flat to rounding because it runs out to infinity, as a peak's does that grows
 * ever higher and narrower. A line of true minima has no need to go so far. */
static bool has_run_out(const model *m, size_t i)
{
    const double start = fabs(m->judge->run->start[i]);
    return start > 0 && fabs(m->judge->point->x[i]) > 1e10 * start && is_soft(m, i);
}

/* A variable that was pushed outwards until its part in the active constraints underflowed. */
static bool has_underflowed(const model *m, size_t i)
{
    const judge *j = m->judge;
    const double x = j->point->x[i], tiny = 1e-280 / unit_of(j, i);
    if (!m->curved || j->z[i] != 0 || fabs(x) < j->reach[i] || x == j->run->start[i] ||
        m->terms[i] > tiny)
        return false;
    const tw_pattern *pattern = &j->constraints->jacobian_pattern;
    for (size_t k = 0; k < pattern->count; k++)
        if (pattern->columns[k] == i && j->y[pattern->rows[k]] != 0)
            return true;
    return false;
}

/* Among several flat directions, the one that fades is the one that the run has come along. */
static bool fades_along_travel(const model *m)
{
    judge *j = m->judge;
    size_t flat = 0;
    tw_fill(m->n, 0, m->step);
    for (; flat < m->free && m->values[flat] <= 1e3 * m->floor; flat++) {
        const double *direction = m->basis + flat * m->n;
        double share = 0;
        for (size_t i = 0; i < m->n; i++)
            share +=
                direction[i] * m->magnitude[i + i * m->n] * (j->point->x[i] - j->run->start[i]);
        tw_axpy(m->n, share, direction, m->step);
    }
    return flat > 1 && !j->m && tw_largest(m->n, m->step) > 0 &&
           probe_flat_direction(j, m->step, stiffness(m, m->step));
}

bool has_faded_away(const model *m)
{
    if (m->judge->run->problem->quadratic && !m->curved)
        return false;
    for (size_t i = 0; i < m->n; i++)
        if (has_run_out(m, i) || has_underflowed(m, i))
            return true;
    return has_faded_variable(m) || fades_along_travel(m);
}

/* f at the bottom of the valley, t of some variable's size along it; NaN outside the bounds. */
static double valley_floor(const model *m, const double *direction, double t)
{
    enum { CORRECTIONS = 2 };
    const judge *j = m->judge;
    tw_point *trial = j->trial;
    tw_along(m->n, j->point->x, t / relative_length(j, direction), direction, trial->x);
    for (int k = 0; k <= CORRECTIONS; k++) {
        tw_clamp(j->run, trial->x);
        if (tw_evaluate(j->run, trial) != TW_OK)
            return NAN;
        if (k < CORRECTIONS)
            add_newton_step(m, trial->g, false, trial->x);
    }
    return trial->f;
}

bool valley_falls(const model *m, const double *direction)
{
    const judge *j = m->judge;
    if (j->m || j->lenient || j->run->problem->convex)
        return false;
    const double level = fmin(j->point->f, valley_floor(m, direction, 0));
    const double margin = 100 * (j->value_noise + j->precision * j->precision * m->worth);
    for (int sign = -1; sign <= 1; sign += 2) {
        const double fall = level - valley_floor(m, direction, sign * 0.01);
        if (fall > margin && level - valley_floor(m, direction, sign * 0.1) > 100 * fall)
            return true;
    }
    return false;
}

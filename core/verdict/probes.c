/* What derivatives at one point cannot show: their own rounding, plateaus, and rays without end. */
#include "verdict/judge.h"

/* The gradient a hair away, less the change that W predicts, is rounding. At a kink it is a jump,
 * which must excuse nothing: hence the cap. */
tw_status sample_noise(judge *j, curvature_product product, void *self, const double *terms,
                       double *noise)
{
    tw_point *trial = j->trial;
    const double hair = pow(j->precision, 0.7);
    double *shift = tw_doubles(j->scratch, j->n), *predicted = tw_doubles(j->scratch, j->n);
    double *jacobian = tw_doubles(j->scratch, j->m ? j->constraints->jacobian_pattern.count : 0);
    TW_TRY(tw_allocated(j->scratch));
    for (size_t i = 0; i < j->n; i++)
        trial->x[i] = j->point->x[i] * (1 + hair * (2 * stream_uniform(j->random) - 1));
    tw_clamp(j->run, trial->x);
    tw_along(j->n, trial->x, -1, j->point->x, shift);
    tw_status status = tw_evaluate(j->run, trial);
    if (status == TW_OK)
        status = tw_jacobian(j->run, trial, jacobian);
    if (status == TW_OK)
        status = product(self, shift, predicted);
    tw_fill(j->n, 0, noise);
    if (status == TW_OK) {
        lagrangian_slope(j, trial, jacobian, noise);
        for (size_t i = 0; i < j->n; i++) {
            const double cap =
                sqrt(j->precision) * terms[i] + 1e3 * j->precision * fabs(j->first_gradient[i]);
            noise[i] = fmax(-cap, fmin(cap, noise[i] - j->slope[i] - predicted[i]));
        }
        const double unexplained = trial->f - j->point->f - tw_dot(j->n, j->point->g, shift);
        j->value_noise = fmax(j->value_noise, 4 * fabs(unexplained));
    }
    tw_release(j->scratch, shift);
    tw_release(j->scratch, predicted);
    tw_release(j->scratch, jacobian);
    return status == TW_UNDEFINED ? TW_OK : status;
}

/* f at from + t * direction; NaN outside the bounds, the domain or the constraints. */
static double value_along(judge *j, const tw_point *from, const double *direction, double t)
{
    tw_point *trial = j->trial;
    const tw_constraints *c = j->constraints;
    tw_along(j->n, from->x, t, direction, trial->x);
    for (size_t i = 0; j->run->lower && i < j->n; i++)
        if (trial->x[i] < j->run->lower[i] || trial->x[i] > j->run->upper[i])
            return NAN;
    if (tw_value(j->run, trial) != TW_OK)
        return isinf(trial->f) ? trial->f : NAN;
    for (size_t i = 0; i < j->m; i++) {
        const double allowed = 1e-9 * (1 + fabs(t)) * j->row_size[i];
        if (fmax(c->lower[i] - trial->c[i], trial->c[i] - c->upper[i]) > allowed)
            return NAN;
    }
    return trial->f;
}

typedef enum course { LEVEL, RISES, FALLS, BLOCKED } course;

/* A line through the point, on which t = 1 changes some variable by its whole size. */
typedef struct line {
    judge *judge;
    const double *direction;
    double unit, stiffness;
} line;

static line line_along(judge *j, const double *direction, double stiffness)
{
    double longest = 0;
    for (size_t i = 0; i < j->n; i++)
        longest = fmax(longest, fabs(direction[i]) / unit_of(j, i));
    return (line){j, direction, 1 / longest, stiffness};
}

static double change_at(const line *l, double t)
{
    return value_along(l->judge, l->judge->point, l->direction, t * l->unit) - l->judge->point->f;
}

/* The change that rounding can make, in f, in the direction and in the point itself, and that of
 * the slope, which the Newton step has already found to be harmless. */
static double margin_at(const line *l, double t)
{
    const judge *j = l->judge;
    double drift = 0;
    for (size_t i = 0; i < j->n; i++)
        drift += fabs(j->point->g[i]) *
                 (2 * fabs(t * l->unit * l->direction[i]) + j->precision * j->size[i]);
    return j->value_noise + drift + 100 * j->precision * l->stiffness * pow(t * l->unit, 2);
}

static course course_at(const line *l, double t)
{
    const double change = change_at(l, t), margin = margin_at(l, t);
    return isnan(change) ? BLOCKED : change > margin ? RISES : change < -margin ? FALLS : LEVEL;
}

/* The first thing that happens on one side, between `level` and `changed`. */
static course walk(const line *l, double sign, double *level, double *changed)
{
    const double farthest = l->stiffness > 0 ? 4 : 1e6;
    *level = 0;
    double t = 0x1p-10;
    while (t <= farthest) {
        const course found = course_at(l, sign * t);
        *changed = sign * t;
        if (found != LEVEL)
            return found;
        *level = sign * t;
        t *= t < 0.06 ? 4 : t < 1 ? 2 : M_SQRT2;
    }
    return LEVEL;
}

/* Where f has risen by `height`, between a place where it has not and one where it has. */
static double place_of_height(const line *l, double below, double above, double height)
{
    for (int halving = 0; halving < 50; halving++) {
        const double middle = (below + above) / 2, change = change_at(l, middle);
        if (change < -margin_at(l, middle))
            return NAN;
        *(change <= height ? &below : &above) = middle;
    }
    return above;
}

/* Where level ground ends in a rise, a hinge grows as a power of the distance from its edge. A
 * function that has only faded below the rounding grows exponentially: the places at which it
 * reaches 1, 100 and 10000 times a height are evenly spaced, whatever the units. */
static bool has_sharp_edge(const line *l, double level, double risen)
{
    const double height = fmax(10 * margin_at(l, risen), 1e-290);
    for (int doubling = 0; doubling < 8 && change_at(l, risen) < 1e4 * height; doubling++)
        risen *= 2;
    const double low = place_of_height(l, level, risen, height);
    const double middle = place_of_height(l, low, risen, 1e2 * height);
    const double high = place_of_height(l, middle, risen, 1e4 * height);
    return fabs(high - low) <= 1e-12 * fmax(1, fabs(high)) ||
           fabs(high - middle) > 2 * fabs(middle - low);
}

bool probe_flat_direction(judge *j, const double *direction, double stiffness)
{
    const line l = line_along(j, direction, stiffness);
    course sides[2];
    double level[2], changed[2];
    for (int side = 0; side < 2; side++) {
        sides[side] = walk(&l, side ? -1 : 1, &level[side], &changed[side]);
        if (sides[side] == FALLS)
            return true;
    }
    for (int side = 0; side < 2; side++) /* level for good on the other side, or for long on both */
        if (sides[side] == RISES &&
            (sides[!side] == LEVEL || (stiffness == 0 && fabs(level[!side]) >= 0.5)) &&
            (stiffness == 0 ||
             change_at(&l, 2 * changed[side]) > 1e3 * margin_at(&l, 2 * changed[side])))
            return !has_sharp_edge(&l, level[side], changed[side]);
    /* Variables that have no effect are harmless, unless they had one at the start. */
    bool mattered = false;
    for (size_t i = 0; i < j->n; i++)
        mattered |= direction[i] != 0 && j->first_gradient[i] != 0;
    return sides[0] == LEVEL && sides[1] == LEVEL && stiffness == 0 && mattered && !j->m;
}

/* Far out, rounding grows until it would excuse any slope. But at a minimum the slope along the
 * way that the run has come is a small part of its mean over that way. */
static bool still_slopes(const line *l)
{
    const judge *j = l->judge;
    const double drop = j->first_value - j->point->f;
    return 1 / l->unit > 1e3 * j->tolerance && drop > 1e3 * j->value_noise &&
           fabs(tw_dot(j->n, j->slope, l->direction)) > drop / 10;
}

/* At an inflection f goes on falling, ever faster; one fall alone may be rounding. */
static course course_ahead(const line *l)
{
    double fall = 0;
    for (int power = -8; power <= 0; power++) {
        const double t = pow(10, power), change = change_at(l, t), margin = margin_at(l, t);
        if (!(change <= margin))
            return isnan(change) ? BLOCKED : RISES;
        if (fall < 0 && change < 10 * fall)
            return FALLS;
        fall = change < -margin ? change : 0;
    }
    return LEVEL;
}

bool probe_travel(judge *j)
{
    double *travel = j->m ? NULL : tw_doubles(j->scratch, j->n);
    if (!travel || point_same(j->owner, j->point, &(tw_point){.x = (double *)j->run->start}))
        return false;
    tw_along(j->n, j->point->x, -1, j->run->start, travel);
    const line l = line_along(j, travel, 0);
    if (still_slopes(&l))
        return true;
    const course ahead = j->run->problem->quadratic ? RISES : course_ahead(&l);
    const double start = -1 / l.unit;
    return ahead == FALLS || (ahead == LEVEL && change_at(&l, start) > 1e3 * margin_at(&l, start) &&
                              !has_sharp_edge(&l, 0, start));
}

/* On steps that grow 16 times over, a function with a lower bound must drop less and less. */
static bool falls_for_ever(judge *j, const tw_point *from, const double *direction)
{
    const double longest = tw_largest(j->n, direction);
    double last = from->f, drop = 0;
    int drops = 0;
    for (; longest > 0 && (drops < 8 || pow(16, drops) * longest < 1e100); drops++) {
        const double f = value_along(j, from, direction, pow(16, drops));
        if (f == -INFINITY || (isnan(f) && drops >= 8 && !j->run->lower && !j->m))
            break;
        if (!(last - f > 0 && last - f >= 0.9 * drop))
            return false;
        drop = last - f;
        last = f;
    }
    const double sign = j->run->problem->maximize ? -1 : 1;
    snprintf(j->sentence, sizeof j->sentence,
             "the objective has no %s: from %.3g here it goes on to %.3g and beyond along a ray",
             sign > 0 ? "minimum" : "maximum", sign * from->f, sign * last);
    return longest > 0;
}

/* The ray continues the run's own way, in all variables or in those that have gone farthest. */
bool judge_is_unbounded(judge *j, const tw_point *point)
{
    static const double shares[] = {0, 1e-6, 1e-2, 1};
    size_t row;
    double *direction = tw_doubles(j->owner->scope, j->n);
    bool unbounded = false;
    if (direction && point->has_value && linearize(j, point) == TW_OK &&
        relative_violation(j, point, &row) <= 1e-9) {
        tw_along(j->n, point->x, -1, j->run->start, direction);
        const double longest = tw_largest(j->n, direction);
        for (size_t k = 0; k < TW_COUNT(shares) && !unbounded; k++) {
            bool changed = k == 0;
            for (size_t i = 0; i < j->n; i++)
                if (direction[i] != 0 && fabs(direction[i]) < shares[k] * longest) {
                    direction[i] = 0;
                    changed = true;
                }
            unbounded = changed && falls_for_ever(j, point, direction);
        }
    }
    tw_release(j->owner->scope, direction);
    return unbounded;
}

bool judge_has_run_away(judge *j, const tw_point *point)
{
    if (j->longest < j->next_ray)
        return false;
    j->next_ray = 1e4 * j->longest;
    return judge_is_unbounded(j, point);
}

const char *judge_runaway_reason(const judge *j)
{
    return j->sentence;
}

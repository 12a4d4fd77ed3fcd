/* What derivatives at one point cannot show: their own rounding, plateaus, and rays without end. */
#include "judge.h"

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
        trial->x[i] = j->point->x[i] * (1 + hair * (2 * tw_uniform(j->random) - 1));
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
    return (line){j, direction, 1 / relative_length(j, direction), stiffness};
}

/* What f gains by closing a gap to a constraint, or by crossing it within the allowance, is no
 * fall: the Lagrangian has to fall too. */
static double change_at(const line *l, double t)
{
    judge *j = l->judge;
    const double change = value_along(j, j->point, l->direction, t * l->unit) - j->point->f;
    double price = 0;
    for (size_t i = 0; isfinite(change) && i < j->m; i++)
        price += j->y[i] * (j->trial->c[i] - j->point->c[i]);
    return change + fmax(0, price);
}

/* The change that rounding can make, in f, in the direction and in the point itself, and that of
 * the slope, which the Newton step has already found to be harmless. */
static double margin_at(const line *l, double t)
{
    const judge *j = l->judge;
    double drift = 0;
    for (size_t i = 0; i < j->n; i++) {
        const double g = fabs(j->point->g[i]), move = fabs(t * l->unit * l->direction[i]);
        const double slope = j->m && j->z[i] == 0 ? fabs(j->slope[i]) + 8 * j->precision * g : g;
        drift += 2 * slope * move + g * j->precision * j->size[i];
    }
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
    const double tiny = l->judge->run->problem->epsilon > 1e-10 ? 1e-30 : 1e-290;
    const double height = fmax(10 * margin_at(l, risen), tiny);
    for (int doubling = 0; doubling < 8 && change_at(l, risen) < 1e4 * height; doubling++)
        risen *= 2;
    const double low = place_of_height(l, level, risen, height);
    const double middle = place_of_height(l, low, risen, 1e2 * height);
    const double high = place_of_height(l, middle, risen, 1e4 * height);
    return fabs(high - low) <= 1e-12 * fmax(1, fabs(high)) ||
           fabs(high - middle) > 2 * fabs(middle - low);
}

/* A bound that presses can rightly switch off part of a model, as an amplitude of zero does. */
static bool is_unpressed_fit(const judge *j)
{
    return j->run->problem->residuals && j->point->f > 0 && tw_largest(j->n, j->z) == 0 &&
           tw_largest(j->m, j->y) == 0;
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
    if (stiffness > 0 || !mattered || sides[0] == RISES || sides[1] == RISES)
        return false;
    return (sides[0] == LEVEL && sides[1] == LEVEL && !j->m) || is_unpressed_fit(j);
}

void drop_tied(const judge *j, double *v)
{
    for (size_t k = 0; j->m && k < j->constraints->jacobian_pattern.count; k++)
        if (judge_is_active(j, j->point, j->constraints->jacobian_pattern.rows[k]))
            v[j->constraints->jacobian_pattern.columns[k]] = 0;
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

/* From t = 10^first to 10^last. One fall alone may be rounding, so the next has to be `growth`
 * times as deep: at an inflection it is over 10 times, and at a kink about that. */
static course course_ahead(const line *l, int first, int last, double growth)
{
    double fall = 0;
    for (int power = first; power <= last; power++) {
        const double t = pow(10, power), change = change_at(l, t), margin = margin_at(l, t);
        if (!(change <= margin))
            return isnan(change) ? BLOCKED : RISES;
        if (fall < 0 && change < growth * fall)
            return FALLS;
        fall = change < -margin ? change : 0;
    }
    return LEVEL;
}

static bool may_bend_down(const judge *j)
{
    return !j->run->problem->convex || (j->m && !j->constraints->linear);
}

bool probe_step(judge *j, const double *step)
{
    const line l = line_along(j, step, 0);
    return !j->lenient && may_bend_down(j) && !j->run->problem->quadratic && isfinite(l.unit) &&
           course_ahead(&l, -4, 5, 10) == FALLS;
}

static bool is_unmoved(const judge *j, size_t i)
{
    return j->point->x[i] == j->run->start[i] && j->point->g[i] == 0 &&
           !(j->run->lower && j->run->lower[i] == j->run->upper[i]);
}

/* A move of variable i by its size with the given sign, or else the one that its bounds allow. */
static double inward(const judge *j, size_t i, double sign)
{
    const double x = j->point->x[i];
    const bool blocked = j->run->lower && x == (sign > 0 ? j->run->upper : j->run->lower)[i];
    return (blocked ? -sign : sign) * unit_of(j, i);
}

static bool falls_along(judge *j, const double *direction)
{
    const line l = line_along(j, direction, 0);
    return course_ahead(&l, -6, 0, 3) == FALLS;
}

/* All together, up, down and with random signs; then the first few alone. */
bool probe_unmoved(judge *j)
{
    enum { JOINT_MOVES = 6, MOST_ALONE = 8 };
    size_t count = 0, alone[MOST_ALONE];
    for (size_t i = 0; i < j->n && count < MOST_ALONE; i++)
        if (is_unmoved(j, i))
            alone[count++] = i;
    double *direction = count && may_bend_down(j) ? tw_doubles(j->scratch, j->n) : NULL;
    for (int move = 0; direction && count > 1 && move < JOINT_MOVES; move++) {
        for (size_t i = 0; i < j->n; i++) {
            const bool up = move < 2 ? move == 0 : tw_uniform(j->random) < 0.5;
            direction[i] = is_unmoved(j, i) ? inward(j, i, up ? 1 : -1) : 0;
        }
        if (falls_along(j, direction))
            return true;
    }
    for (size_t k = 0; direction && k < 2 * count; k++) {
        tw_fill(j->n, 0, direction);
        direction[alone[k / 2]] = inward(j, alone[k / 2], k % 2 ? -1 : 1);
        if (falls_along(j, direction))
            return true;
    }
    return false;
}

bool probe_travel(judge *j)
{
    double *travel = tw_doubles(j->scratch, j->n);
    if (!travel || same_x(j, j->point, &(tw_point){.x = (double *)j->run->start}))
        return false;
    tw_along(j->n, j->point->x, -1, j->run->start, travel);
    drop_tied(j, travel);
    if (tw_largest(j->n, travel) == 0)
        return false;
    const line l = line_along(j, travel, 0);
    if (!j->m && still_slopes(&l))
        return true;
    const course ahead = j->run->problem->quadratic ? RISES : course_ahead(&l, -8, 0, 10);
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
    double *direction = tw_doubles(j->run->scope, j->n);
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
    tw_release(j->run->scope, direction);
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

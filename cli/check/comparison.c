#include "cli/check/comparison.h"

#include "run/random.h"

/* Few variables are tried one by one. Many are tried in groups, along random directions, and a
 * group that fails is halved until one variable is left. */
enum { MOST_SINGLY = 100, GROUPS = 8 };
/* The steps are 4^-k of a variable's size, for k in this range while they exceed 100 epsilon. */
enum { FIRST_POWER = 3, LAST_POWER = 17 };
/* Empirical: the factor by which a derivative must lie outside a difference's uncertainty. */
static const double MARGIN = 10;

/* The differences so far, for one entry. */
typedef struct estimate {
    double difference, truncation; /* central, at the latest step; and its truncation error */
    double rounding;
    double best, uncertainty; /* of the most accurate difference */
    double nearest;           /* the least distance of the claim from a difference */
    bool confirmed;
} estimate;

typedef struct probe {
    const comparison *c;
    tw_scope *scope;
    double *direction, *v, *moved;           /* [n] */
    double *here, *ahead, *behind, *claimed; /* [count] */
    estimate *entries;                       /* [count] */
} probe;

size_t first_difference(size_t count, const double *a, const double *b, double tolerance)
{
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = isfinite(a[i] - b[i]) ? fmax(largest, fmax(fabs(a[i]), fabs(b[i]))) : largest;
    size_t i = 0;
    while (i < count && fabs(a[i] - b[i]) <= tolerance * largest)
        i++;
    return i;
}

double *draw_normals(tw_scope *scope, tw_random *random, size_t count, double spread)
{
    double *x = random ? tw_doubles(scope, count) : NULL;
    for (size_t i = 0; x && i < count; i++)
        x[i] = spread * tw_normal(random);
    return x;
}

static tw_status values_at(probe *p, double h, double *f)
{
    const comparison *c = p->c;
    tw_along(c->n, c->x, h, p->v, p->moved);
    for (size_t j = 0; c->lower && j < c->n; j++)
        if (p->moved[j] < c->lower[j] || p->moved[j] > c->upper[j])
            return TW_UNDEFINED;
    trial_calling(c->function);
    const tw_status status = c->values(c->self, p->moved, f);
    return status == TW_UNDEFINED ? status : trial_blame(p->scope, c->function, status);
}

/* The truncation error is estimated by the change since the last step, and by the gap between the
 * forward and backward differences, which stays wide at a kink. Tells whether every claim is
 * confirmed. */
static bool update_estimates(probe *p, double h)
{
    const double epsilon = p->c->epsilon, tolerance = 10 * sqrt(epsilon);
    double shared = 0; /* an entry can seem converged by chance, or be zero by cancellation */
    bool confirmed = true;
    for (size_t i = 0; i < p->c->count; i++) {
        estimate *e = &p->entries[i];
        const double forward = (p->ahead[i] - p->here[i]) / h;
        const double backward = (p->here[i] - p->behind[i]) / h, central = (forward + backward) / 2;
        e->truncation = fabs(central - e->difference) + fabs(forward - backward) / 2;
        e->rounding = epsilon * fmax(fabs(p->ahead[i]), fabs(p->behind[i])) / h;
        e->difference = central;
        shared = fmax(shared, e->truncation / 10 + e->rounding / 100);
    }
    for (size_t i = 0; i < p->c->count; i++) {
        estimate *e = &p->entries[i];
        const double distance = fabs(p->claimed[i] - e->difference);
        const double uncertainty = e->truncation + e->rounding + shared;
        if (uncertainty < e->uncertainty) {
            e->uncertainty = uncertainty;
            e->best = e->difference;
        }
        e->nearest = fmin(e->nearest, distance + e->rounding);
        e->confirmed |= distance <= tolerance * fabs(e->difference);
        confirmed &= e->confirmed;
    }
    return confirmed;
}

static bool is_refuted(const estimate *e, double claimed)
{
    if (!isfinite(claimed))
        return e->uncertainty < fabs(e->best) / 100 || (e->best == 0 && e->uncertainty < 1e-6);
    return !e->confirmed && e->nearest > MARGIN * e->uncertainty;
}

/* Along the variables from `first` to before `end`. `fault` is the refuted entry, or the count. */
static tw_status try_range(probe *p, size_t first, size_t end, size_t *fault)
{
    const comparison *c = p->c;
    tw_fill(c->n, 0, p->v);
    tw_copy(end - first, p->direction + first, p->v + first);
    tw_fill(c->count, c->partials ? 0 : NAN, p->claimed);
    for (size_t j = first; c->partials && j < end; j++) /* a NaN stays in its own column */
        p->claimed[j % c->count] += p->v[j] != 0 ? c->partials[j] * p->v[j] : 0;
    trial_calling(c->derivative);
    const tw_status claim = c->partials ? TW_OK : c->along(c->self, p->v, p->claimed);
    TW_TRY(trial_blame(p->scope, c->derivative, tw_allow_undefined(claim)));
    for (size_t i = 0; i < c->count; i++)
        p->entries[i] = (estimate){.difference = NAN, .uncertainty = INFINITY, .nearest = INFINITY};
    for (int k = FIRST_POWER; ldexp(1, -2 * k) > 100 * c->epsilon && k <= LAST_POWER; k++) {
        const double h = ldexp(1, -2 * k);
        tw_status status = values_at(p, h, p->ahead);
        if (status == TW_OK)
            status = values_at(p, -h, p->behind);
        if (status == TW_UNDEFINED)
            continue;
        TW_TRY(status);
        if (update_estimates(p, h))
            break;
    }
    for (*fault = 0; *fault < c->count && !is_refuted(&p->entries[*fault], p->claimed[*fault]);)
        ++*fault;
    return TW_OK;
}

static tw_status bisect(probe *p, size_t first, size_t end)
{
    const comparison *c = p->c;
    size_t fault;
    TW_TRY(try_range(p, first, end, &fault));
    if (fault == c->count)
        return TW_OK;
    if (end - first > 1) {
        TW_TRY(bisect(p, first, (first + end) / 2));
        return bisect(p, (first + end) / 2, end);
    }
    const char *entry = c->entry(c->self, fault, first);
    const double unit = p->direction[first], claimed = p->claimed[fault] / unit;
    if (!entry)
        return TW_NO_MEMORY;
    return tw_fail(p->scope,
                   "`%s` is wrong at %s: it gives %.7g%s, but differences of `%s` give %.7g",
                   c->derivative, entry, isnan(claimed) ? NAN : claimed + 0,
                   isnan(claimed) ? " or leaves it unwritten" : "", c->function,
                   p->entries[fault].best / unit + 0);
}

tw_status comparison_check(tw_scope *parent, const comparison *c)
{
    tw_scope *scope = tw_scope_open(parent);
    TW_TRY(tw_allocated(parent));
    probe p = {.c = c,
               .scope = scope,
               .direction =
                   draw_normals(scope, stream_new(scope, 0, STREAM_CHECK, 0, NULL), c->n, 1),
               .v = tw_doubles(scope, c->n),
               .moved = tw_doubles(scope, c->n),
               .here = tw_doubles(scope, c->count),
               .ahead = tw_doubles(scope, c->count),
               .behind = tw_doubles(scope, c->count),
               .claimed = tw_doubles(scope, c->count),
               .entries = TW_NEW(scope, estimate, c->count)};
    TW_TRY(p.direction ? tw_allocated(scope) : TW_NO_MEMORY);
    for (size_t j = 0; j < c->n; j++) {
        const double size = fmax(fabs(c->x[j]), c->typical_size ? c->typical_size[j] : 1);
        const double width = c->lower ? c->upper[j] - c->lower[j] : INFINITY;
        p.direction[j] =
            copysign(0.5 + fabs(p.direction[j]) / 2, p.direction[j]) * fmin(size, width);
    }
    TRY_CALLING(scope, c->function, values_at(&p, 0, p.here));
    const size_t groups = c->n <= MOST_SINGLY ? c->n : GROUPS;
    for (size_t k = 0; k < groups; k++)
        TW_TRY(bisect(&p, k * c->n / groups, (k + 1) * c->n / groups));
    tw_scope_close(scope);
    return TW_OK;
}

/* The Hessian from differences of values or of gradients: Bishop 5.4.4.
 *
 * Each variable has a stencil D_i for its first derivative, central where the bounds leave room and
 * one-sided otherwise, both with an error of order e^2. Then H_ij = D_i D_j f, which is (5.90) for
 * central stencils, or column j is D_j g. */
#include <talweg/plugin.h>

enum { GRADIENTS, VALUES };

/* The search for a step goes by this factor, so many times at most. */
enum { STRIDE = 8, STRIDES = 12 };

typedef struct {
    size_t count; /* 0 for a variable that its bounds fix */
    double offset[3], weight[3];
} stencil;

typedef struct {
    int of;
    double step;

    tw_point *probe;
    stencil *stencils; /* [n] */
    double *steps;     /* [n] those last chosen for values, or 0 */
} finite_difference;

static const tw_option options[] = {
    TW_OPTION(finite_difference, of, TW_CHOICE, gradients, "gradients|values",
              "What is differenced: 2n gradients, or 2n^2 values."),
    TW_OPTION(finite_difference, step, TW_DOUBLE, TW_UNSET, "(0, inf)",
              "The step e, the same for all variables. By default each variable gets its own, "
              "from the scale on which the objective bends."),
    {0},
};

static tw_status init(void *state, tw_scope *scope, tw_run *run, unsigned uses)
{
    finite_difference *s = state;
    (void)uses;
    s->probe = tw_point_new(run);
    s->stencils = TW_NEW(scope, stencil, run->n);
    s->steps = tw_doubles(scope, run->n);
    return s->probe ? tw_allocated(scope) : TW_NO_MEMORY;
}

/* There is room to apply it twice, as the diagonal of the values' form does. */
static stencil stencil_for(const tw_run *run, const double *x, size_t i, double e)
{
    const double below = run->lower ? x[i] - run->lower[i] : INFINITY;
    const double above = run->upper ? run->upper[i] - x[i] : INFINITY;
    e = fmin(e, fmax(below, above) / 4);
    e = (x[i] + e) - x[i]; /* the step that x can really take */
    if (!(e > 0))
        return (stencil){0};
    if (fmin(below, above) >= 2 * e)
        return (stencil){2, {-e, e}, {-0.5 / e, 0.5 / e}};
    if (above < below)
        e = -e;
    return (stencil){3, {0, e, 2 * e}, {-1.5 / e, 2 / e, -0.5 / e}};
}

static void move(const tw_run *run, double *x, size_t i, double by)
{
    x[i] += by;
    if (run->lower) /* against rounding only */
        x[i] = fmin(fmax(x[i], run->lower[i]), run->upper[i]);
}

/* f at x + a u_i + b u_j */
static tw_status value_at(finite_difference *s, tw_run *run, const tw_point *at, size_t i, double a,
                          size_t j, double b, double *f)
{
    *f = at->f;
    if (i == j ? a + b == 0 : a == 0 && b == 0)
        return TW_OK;
    move(run, s->probe->x, i, a);
    move(run, s->probe->x, j, b);
    const tw_status status = tw_value(run, s->probe);
    s->probe->x[i] = at->x[i];
    s->probe->x[j] = at->x[j];
    *f = s->probe->f;
    return status;
}

/* D_i D_j f, and what rounding in the values may have added to it. */
static tw_status second_difference(finite_difference *s, tw_run *run, const tw_point *at, size_t i,
                                   size_t j, double *h, double *noise)
{
    const stencil *di = &s->stencils[i], *dj = &s->stencils[j];
    *h = *noise = 0;
    for (size_t a = 0; a < di->count; a++)
        for (size_t b = 0; b < dj->count; b++) {
            const double weight = di->weight[a] * dj->weight[b];
            double f;
            TW_TRY(value_at(s, run, at, i, di->offset[a], j, dj->offset[b], &f));
            *h += weight * (f - at->f);
            *noise += fabs(weight * f) * run->problem->epsilon;
        }
    return TW_OK;
}

typedef struct {
    double error; /* of H_ii, relative; infinite where it is undefined or shows no curvature */
    bool too_long;
    double h, change, noise; /* H_ii, and the two parts of its error */
} trial;

/* Judges a step by how H_ii changes when it doubles. */
static tw_status try_step(finite_difference *s, tw_run *run, const tw_point *at, size_t i, double e,
                          trial *t)
{
    double h[2], noise[2];
    for (size_t k = 0; k < 2; k++) {
        s->stencils[i] = stencil_for(run, at->x, i, (k + 1) * e);
        const tw_status status = second_difference(s, run, at, i, i, &h[k], &noise[k]);
        if (status != TW_OK) {
            *t = (trial){.error = INFINITY, .too_long = true};
            return status == TW_UNDEFINED ? TW_OK : status;
        }
    }
    const double change = fabs(h[1] - h[0]);
    const double error = h[0] == 0 ? INFINITY : (change + noise[0]) / fabs(h[0]);
    *t = (trial){error, change > 16 * noise[0], h[0], change, noise[0]};
    return TW_OK;
}

static double power_of_two(double x)
{
    return ldexp(1, ilogb(x));
}

/* Walks from the step e, the way that its error falls, and updates the best step so far. */
static tw_status walk(finite_difference *s, tw_run *run, const tw_point *at, size_t i, double e,
                      double enough, double *least)
{
    double factor = 0, last = INFINITY;
    for (int k = 0; k<STRIDES && * least> enough; k++, e *= factor) {
        trial t;
        TW_TRY(try_step(s, run, at, i, e, &t));
        if (t.error < *least) {
            *least = t.error;
            s->steps[i] = e;
        }
        if (k == 0)
            factor = t.too_long ? 1.0 / STRIDE : STRIDE;
        if (last < 0.1 && t.error > last)
            break;
        last = t.error;
    }
    return TW_OK;
}

/* Rounding falls as 1 / e^2, so H_ii at the short step e tells which step would be long enough. If
 * the two agree, truncation, which grows as e^2, tells the best step between them. */
static tw_status leap(finite_difference *s, tw_run *run, const tw_point *at, size_t i, double e,
                      double enough, double *least)
{
    double h, noise;
    s->stencils[i] = stencil_for(run, at->x, i, e);
    const tw_status status = second_difference(s, run, at, i, i, &h, &noise);
    if (status != TW_OK || !(noise < fabs(h)))
        return status == TW_UNDEFINED ? TW_OK : status;
    const double longer = power_of_two(fmax(1, 4 * sqrt(noise / fabs(h) / enough)));
    trial t;
    TW_TRY(try_step(s, run, at, i, longer * e, &t));
    if (!(t.error < *least && fabs(t.h - h) <= 4 * noise + t.change))
        return TW_OK;
    const double shorter = power_of_two(fmax(1, pow(t.change / t.noise, 0.25)));
    if (shorter <= longer) {
        *least = (t.change / (shorter * shorter) + t.noise * shorter * shorter) / fabs(t.h);
        s->steps[i] = longer / shorter * e;
    }
    return TW_OK;
}

/* Balances truncation against rounding in H_ii. Neither |x| nor 1 is always the scale of x, so both
 * are tried, after the step of the last point. */
static tw_status choose_step(finite_difference *s, tw_run *run, const tw_point *at, size_t i)
{
    const double epsilon = run->problem->epsilon, root = pow(epsilon, 0.25), size = fabs(at->x[i]);
    const double starts[] = {s->steps[i], root * size, root};
    const double trusted = fmin(0.1, 10 * root), enough = 30 * sqrt(epsilon);
    double least = 0.1;
    s->steps[i] = power_of_two(root * fmax(size, 1)); /* stays if f does not bend along x_i */
    if (starts[0] == 0 && starts[1] > 0)
        TW_TRY(leap(s, run, at, i, power_of_two(starts[1]), enough, &least));
    for (size_t k = 0; k < TW_COUNT(starts) && least >= trusted; k++)
        if (starts[k] > 0)
            TW_TRY(walk(s, run, at, i, power_of_two(starts[k]), enough, &least));
    return TW_OK;
}

static tw_status update(void *state, tw_run *run, const tw_point *at)
{
    finite_difference *s = state;
    /* The best step goes as epsilon^(1/4) for values, and epsilon^(1/3) for gradients. */
    const double shorter = s->of == VALUES ? 1 : pow(run->problem->epsilon, 1.0 / 12);
    tw_point_copy(run, s->probe, at);
    for (size_t i = 0; i < run->n; i++) {
        if (isnan(s->step))
            TW_TRY(choose_step(s, run, at, i));
        const double e = isnan(s->step) ? shorter * s->steps[i] : s->step;
        if (at->x[i] + e == at->x[i] && !isnan(s->step))
            return tw_fail(run->scope,
                           "a `step` of %g is lost in rounding beside a variable of "
                           "%g; leave it out, or make it larger",
                           e, at->x[i]);
        s->stencils[i] = stencil_for(run, at->x, i, e);
    }
    return TW_OK;
}

static tw_status of_values(finite_difference *s, tw_run *run, const tw_point *at, double *b)
{
    const size_t n = run->n;
    for (size_t j = 0; j < n; j++)
        for (size_t i = j; i < n; i++) {
            double noise;
            TW_TRY(second_difference(s, run, at, i, j, &b[i + j * n], &noise));
            b[j + i * n] = b[i + j * n];
        }
    return TW_OK;
}

static tw_status difference_gradients(finite_difference *s, tw_run *run, const tw_point *at,
                                      size_t j, double *column)
{
    const stencil *d = &s->stencils[j];
    tw_fill(run->n, 0, column);
    for (size_t k = 0; k < d->count; k++) {
        if (d->offset[k] == 0)
            continue;
        move(run, s->probe->x, j, d->offset[k]);
        const tw_status status = tw_evaluate(run, s->probe);
        s->probe->x[j] = at->x[j];
        TW_TRY(status);
        for (size_t i = 0; i < run->n; i++) /* the weights sum to zero */
            column[i] += d->weight[k] * (s->probe->g[i] - at->g[i]);
    }
    return TW_OK;
}

static tw_status of_gradients(finite_difference *s, tw_run *run, const tw_point *at, double *b)
{
    const size_t n = run->n;
    for (size_t j = 0; j < n; j++)
        TW_TRY(difference_gradients(s, run, at, j, b + j * n));
    for (size_t j = 0; j < n; j++)
        for (size_t i = j + 1; i < n; i++) {
            const bool both = s->stencils[i].count && s->stencils[j].count;
            b[i + j * n] = b[j + i * n] = both ? (b[i + j * n] + b[j + i * n]) / 2 : 0;
        }
    return TW_OK;
}

static tw_status matrix(void *state, tw_run *run, const tw_point *at, double *b)
{
    finite_difference *s = state;
    return s->of == VALUES ? of_values(s, run, at, b) : of_gradients(s, run, at, b);
}

TW_HESSIAN(finite_difference, .name = "finite-difference",
           .doc = "Central differences of gradients or of values, one-sided at a bound.",
           .options = options, .init = init, .update = update, .matrix = matrix);

/* The largest eigenvalues, by Lanczos with full reorthogonalization and thick restarts (Wu and
 * Simon, 2000), each between two bounds.
 *
 * In search.h's terms, the eigenvalues theta of T are lower bounds. Let r_i be the residual of the
 * i-th Ritz vector, in F's coordinates, and suppose that once the first j of them are deflated, B
 * has no eigenvalue above a cutoff c. By a Schur complement, B then lies below
 *
 *     [ diag(theta)   R' ]
 *     [ R             E  ],    E = c I - sum over i > j of r_i r_i' / (c - theta_i),
 *
 * whose eigenvalues are thus upper bounds (the Gauss-Radau rule). Their distance from the lower
 * ones falls as the residuals' square.
 *
 * So the search goes on until the bounds meet under a trial cutoff, and then tests that cutoff from
 * a fresh random vector. This also finds the copies of a repeated eigenvalue, which one Krylov
 * sequence misses: they lie above the cutoff, and join F. That test can cost as much as the search,
 * and short_search.c has a cheaper way. */
#include "search.h"

/* A second vector costs a digit to rounding, and beside a long search the test is cheap. */
static const double least_short_tolerance = 1e-6;

typedef struct {
    size_t deflated; /* j */
    double level;    /* c */
} cutoff;

size_t extremes_capacity(size_t wanted)
{
    return 3 * wanted + 50;
}

static tw_status find_upper_bounds(search *s, cutoff c, bool vectors)
{
    const size_t m = s->m, p = s->p, size = m + p;
    double *a = s->bordered, *corner = a + m + m * size;
    tw_fill(size * size, 0, a);
    for (size_t k = 0; k < p; k++)
        corner[k + k * size] = -c.level;
    for (size_t i = 0; i < m; i++) {
        const double *r = s->residuals + i * p;
        a[i + i * size] = -s->lower[i];
        tw_scale(p, -1, r, a + m + i * size);
        for (size_t k = 0; i >= c.deflated && c.level > s->lower[i] && k < p; k++)
            tw_axpy(p, r[k] / (c.level - s->lower[i]), r, corner + k * size);
    }
    return decompose_negated(s, size, a, vectors, s->upper);
}

/* The first wanted value whose bounds lie too far apart under a cutoff, or else `wanted`. */
static tw_status first_open(search *s, cutoff c, bool vectors, size_t *open)
{
    TW_TRY(find_upper_bounds(s, c, vectors));
    const double inexact = inexact_error(s);
    for (*open = 0; *open < s->goal->wanted; ++*open)
        if (s->upper[*open] - s->lower[*open] + inexact > allowed_gap(s, *open))
            break;
    return TW_OK;
}

/* Halfway down to the next Ritz value; but once a test has failed, just above the last one
 * wanted, which only a missed eigenvalue can exceed. */
static cutoff trial_cutoff(const search *s)
{
    const size_t wanted = s->goal->wanted;
    const double last = s->lower[wanted - 1], margin = allowed_gap(s, wanted - 1) / 2;
    const bool halfway = !s->cutoff_failed && s->m > wanted && last - s->lower[wanted] > margin;
    return (cutoff){wanted, halfway ? (last + s->lower[wanted]) / 2 : last + margin};
}

/* The more vectors a cutoff deflates, the sooner its test ends. This takes as many as keep the
 * bounds together, by bisection. */
static tw_status deflate_more(search *s, cutoff *c)
{
    for (size_t too_many = s->m + 1; too_many - c->deflated > 1;) {
        const cutoff middle = {(c->deflated + too_many) / 2, c->level};
        size_t open;
        TW_TRY(first_open(s, middle, false, &open));
        if (open < s->goal->wanted)
            too_many = middle.deflated;
        else
            *c = middle;
    }
    return TW_OK;
}

static tw_status settle(search *s, cutoff c)
{
    TW_TRY(find_upper_bounds(s, c, false));
    for (size_t i = 0; i < s->goal->wanted; i++)
        s->goal->errors[i] = fmax(s->upper[i] - s->lower[i], 0) + s->noise + inexact_error(s);
    s->goal->settled = true;
    return TW_OK;
}

/* Runs Lanczos from a random q orthogonal to the deflated vectors, and evaluates its orthonormal
 * polynomials P_j at the cutoff. While they stay positive, q's weight on eigenvalues above the
 * cutoff is at most 1 / sum of P_j^2 (Chebyshev, Markov and Stieltjes), whereas a random q gives
 * any one eigenvector about 1 / n. Once one turns negative, the sum of P_j q_j has a Rayleigh
 * quotient above the cutoff; it joins F. */
static tw_status test_cutoff(search *s, cutoff top, size_t limit)
{
    lanczos *c = &s->probe;
    double *direction = column(s, s->m + s->p), before = 0, now = 1, squares = 1;
    basis_draw(s, c->q);
    lanczos_start(c, s->n, s->basis, top.deflated);
    tw_fill(s->n, 0, direction);
    while (s->matrix->products < limit) {
        const double beta = c->beta;
        tw_axpy(s->n, now, c->q, direction);
        TW_TRY(lanczos_step(c, s->matrix));
        const double next = (top.level - c->alpha) * now - beta * before;
        before = now;
        now = next / c->beta;
        squares += now * now;
        if (next < 0) {
            s->cutoff_failed = true;
            basis_extend(s, false);
            break;
        }
        if (c->beta == 0 || squares * MISS_PROBABILITY * MISS_PROBABILITY > s->n)
            return settle(s, top);
    }
    return TW_OK;
}

/* Continues along the open bound's vector, or that of a close bound above with more of it in F. */
static void continue_along_bound(search *s, size_t open)
{
    const size_t size = s->m + s->p;
    double *coefficients = s->bordered + s->m, *best = coefficients + open * size;
    for (size_t i = open; i-- > 0 && s->lower[i] < s->upper[open] + allowed_gap(s, i);)
        if (tw_norm(s->p, coefficients + i * size) > tw_norm(s->p, best))
            best = coefficients + i * size;
    basis_reflect(s, best);
}

static tw_status try_to_settle(search *s, size_t limit)
{
    const size_t wanted = s->goal->wanted;
    size_t open;
    TW_TRY(basis_find_ritz_pairs(s));
    if (s->starts && short_review(s))
        return TW_OK;
    const double gap = allowed_gap(s, wanted - 1) - inexact_error(s);
    const cutoff tight = {wanted, s->lower[wanted - 1] + 0.9 * gap};
    cutoff c = s->starts ? tight : trial_cutoff(s);
    if (s->starts && !short_miss_unlikely(s, c.level))
        return TW_OK;
    TW_TRY(first_open(s, c, s->p > 1, &open));
    if (open < wanted) {
        continue_along_bound(s, open);
        return TW_OK;
    }
    if (s->starts)
        return settle(s, c);
    TW_TRY(deflate_more(s, &c));
    basis_keep_ritz_vectors(s, s->m);
    return test_cutoff(s, c, limit);
}

static tw_status run_search(search *s)
{
    extremes *goal = s->goal;
    const size_t start = s->matrix->products, limit = start + goal->limit;
    if (s->starts) {
        basis_extend(s, true);
        basis_extend(s, true);
        s->starts[0] = s->starts[s->capacity + 1] = 1;
    }
    for (size_t due = 0; !goal->settled && s->matrix->products < limit;) {
        if (s->m + s->p + 3 > s->capacity && !short_end(s)) {
            if (s->m < goal->wanted + 8)
                break;
            TW_TRY(basis_find_ritz_pairs(s));
            basis_keep_ritz_vectors(s, (s->m + goal->wanted) / 2);
        }
        if (s->p == 0) /* V is invariant, or empty */
            basis_extend(s, true);
        TW_TRY(basis_step(s));
        /* The bounds cost capacity^3, so a long search takes them less often. */
        const size_t made = s->matrix->products - start;
        if (s->m >= goal->wanted && made >= due) {
            due = made + 1 + (made < 512 ? made / 64 : 8);
            TW_TRY(try_to_settle(s, limit));
        }
    }
    TW_TRY(basis_find_ritz_pairs(s));
    for (size_t i = 0; i < tw_smaller(s->m, goal->wanted); i++)
        goal->values[i] = goal->settled ? s->lower[i] : fmax(s->lower[i], goal->values[i]);
    return TW_OK;
}

tw_status extremes_find(linear_operator *k, extremes *e)
{
    tw_scope *scope = tw_scope_open(k->run->scope);
    TW_TRY(tw_allocated(k->run->scope));
    const size_t n = k->run->n, capacity = extremes_capacity(e->wanted);
    search s = {.matrix = k,
                .goal = e,
                .n = n,
                .capacity = capacity,
                .basis = tw_doubles(scope, n * capacity),
                .t = tw_doubles(scope, capacity * capacity),
                .first_inexact = SIZE_MAX,
                .starts =
                    e->tolerance >= least_short_tolerance ? tw_doubles(scope, 2 * capacity) : NULL,
                .lower = tw_doubles(scope, capacity),
                .upper = tw_doubles(scope, capacity),
                .ritz = tw_doubles(scope, capacity * capacity),
                .residuals = tw_doubles(scope, capacity * capacity),
                .bordered = tw_doubles(scope, capacity * capacity),
                .coefficients = tw_doubles(scope, capacity),
                .expected = tw_doubles(scope, capacity),
                .tile = tw_doubles(scope, TILE * capacity)};
    e->settled = false;
    tw_fill(e->wanted, NAN, e->values);
    tw_fill(e->wanted, NAN, e->errors);
    TW_TRY(lanczos_open(&s.probe, scope, n, capacity));
    TW_TRY(run_search(&s));
    tw_scope_close(scope);
    return TW_OK;
}

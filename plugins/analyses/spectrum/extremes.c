/* The largest eigenvalues, by Lanczos with full reorthogonalization and thick restarts (Wu and
 * Simon, 2000), each between two bounds.
 *
 * In search.h's terms, the eigenvalues theta of T are lower bounds. Let r_i be the
 * residual of the i-th Ritz vector, in F's coordinates, and suppose that once the first j of them
 * are set aside, B has no eigenvalue above a ceiling c. By a Schur complement, B then lies below
 *
 *     [ diag(theta)   R' ]
 *     [ R             E  ],    E = c I - sum over i > j of r_i r_i' / (c - theta_i),
 *
 * whose eigenvalues are thus upper bounds (the Gauss-Radau rule). They close on the lower ones as
 * the residuals' square.
 *
 * So the search goes on until the bounds meet under a plausible ceiling, and then tests that
 * ceiling from a fresh random vector. This also finds the copies of a repeated eigenvalue, which
 * one Krylov sequence never sees: they break the ceiling, and join F. That test can cost as much as
 * the search, and short.c has a cheaper way. */
#include "search.h"

/* A second vector costs a digit to rounding, and beside a long search the test is cheap. */
static const double tightest_short = 1e-6;

typedef struct {
    size_t aside; /* j */
    double level; /* c */
} ceiling;

size_t extremes_capacity(size_t wanted)
{
    return 3 * wanted + 50;
}

static tw_status find_upper_bounds(search *s, ceiling c, bool vectors)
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
        for (size_t k = 0; i >= c.aside && c.level > s->lower[i] && k < p; k++)
            tw_axpy(p, r[k] / (c.level - s->lower[i]), r, corner + k * size);
    }
    return decompose_negated(s, size, a, vectors, s->upper);
}

/* The first wanted value whose bounds lie too far apart under a ceiling, or else `wanted`. */
static tw_status first_open(search *s, ceiling c, bool vectors, size_t *open)
{
    TW_TRY(find_upper_bounds(s, c, vectors));
    const double smudge = short_smudge(s);
    for (*open = 0; *open < s->goal->wanted; ++*open)
        if (s->upper[*open] - s->lower[*open] + smudge > slack(s, *open))
            break;
    return TW_OK;
}

/* Halfway down to the next Ritz value; but once that has proved too hopeful, just above the last
 * one wanted, where only a missed eigenvalue can break it. */
static ceiling plausible_ceiling(const search *s)
{
    const size_t wanted = s->goal->wanted;
    const double last = s->lower[wanted - 1], margin = slack(s, wanted - 1) / 2;
    const bool hopeful = !s->cautious && s->m > wanted && last - s->lower[wanted] > margin;
    return (ceiling){wanted, hopeful ? (last + s->lower[wanted]) / 2 : last + margin};
}

/* The more vectors a ceiling sets aside, the sooner its test ends. This takes as many as keep the
 * bounds together, by bisection. */
static tw_status set_more_aside(search *s, ceiling *c)
{
    for (size_t too_many = s->m + 1; too_many - c->aside > 1;) {
        const ceiling middle = {(c->aside + too_many) / 2, c->level};
        size_t open;
        TW_TRY(first_open(s, middle, false, &open));
        if (open < s->goal->wanted)
            too_many = middle.aside;
        else
            *c = middle;
    }
    return TW_OK;
}

typedef enum { UNDECIDED, HOLDS, BROKEN } finding;

/* Runs a chain from a random q outside the vectors set aside, and follows its orthonormal
 * polynomials P_j at the ceiling. While they stay positive, q's weight on eigenvalues above the
 * ceiling is at most 1 / sum of P_j^2 (Chebyshev, Markov and Stieltjes), whereas a random q gives
 * any one eigenvector about 1 / n. Once one turns negative, the sum of P_j q_j has a Rayleigh
 * quotient above the ceiling; it is left after the basis. */
static tw_status test_ceiling(search *s, ceiling top, size_t limit, finding *found)
{
    chain *c = &s->probe;
    double *witness = column(s, s->m + s->p), before = 0, now = 1, squares = 1;
    basis_draw(s, c->q);
    chain_start(c, s->n, s->basis, top.aside);
    tw_fill(s->n, 0, witness);
    for (*found = UNDECIDED; *found == UNDECIDED && s->matrix->products < limit;) {
        const double beta = c->beta;
        tw_axpy(s->n, now, c->q, witness);
        TW_TRY(chain_step(c, s->matrix));
        const double next = (top.level - c->alpha) * now - beta * before;
        before = now;
        now = next / c->beta;
        squares += now * now;
        if (next < 0)
            *found = BROKEN;
        else if (c->beta == 0 || squares * RISK * RISK > s->n)
            *found = HOLDS;
    }
    return TW_OK;
}

/* Along the open bound's vector, unless that is a converged one, which a bound above has passed. */
static void aim_at_bound(search *s, size_t open)
{
    const size_t size = s->m + s->p;
    double *parts = s->bordered + s->m, *best = parts + open * size;
    for (size_t i = open; i-- > 0 && s->lower[i] < s->upper[open] + slack(s, i);)
        if (tw_norm(s->p, parts + i * size) > tw_norm(s->p, best))
            best = parts + i * size;
    basis_aim(s, best);
}

static tw_status settle(search *s, ceiling c)
{
    TW_TRY(find_upper_bounds(s, c, false));
    for (size_t i = 0; i < s->goal->wanted; i++)
        s->goal->errors[i] = fmax(s->upper[i] - s->lower[i], 0) + s->noise + short_smudge(s);
    s->goal->settled = true;
    return TW_OK;
}

static tw_status try_to_settle(search *s, size_t limit)
{
    const size_t wanted = s->goal->wanted;
    size_t open;
    finding found;
    TW_TRY(basis_find_ritz_pairs(s));
    if (s->starts && short_review(s))
        return TW_OK;
    const double room = slack(s, wanted - 1) - short_smudge(s);
    const ceiling tight = {wanted, s->lower[wanted - 1] + 0.9 * room};
    ceiling c = s->starts ? tight : plausible_ceiling(s);
    if (s->starts && !short_none_hides(s, c.level))
        return TW_OK;
    TW_TRY(first_open(s, c, s->p > 1, &open));
    if (open < wanted) {
        aim_at_bound(s, open);
        return TW_OK;
    }
    if (s->starts)
        return settle(s, c);
    TW_TRY(set_more_aside(s, &c));
    basis_keep_ritz_vectors(s, s->m);
    TW_TRY(test_ceiling(s, c, limit, &found));
    if (found == BROKEN) {
        s->cautious = true;
        basis_admit(s);
    }
    return found == HOLDS ? settle(s, c) : TW_OK;
}

static tw_status run_search(search *s)
{
    extremes *goal = s->goal;
    const size_t start = s->matrix->products, limit = start + goal->limit;
    if (s->starts)
        short_begin(s);
    for (size_t due = 0; !goal->settled && s->matrix->products < limit;) {
        if (s->m + s->p + 3 > s->capacity && !short_gives_up(s)) {
            if (s->m < goal->wanted + 8)
                break;
            TW_TRY(basis_find_ritz_pairs(s));
            basis_keep_ritz_vectors(s, (s->m + goal->wanted) / 2);
        }
        if (s->p == 0) /* V is invariant, or empty */
            basis_admit_random(s);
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

tw_status extremes_find(krylov *k, extremes *e)
{
    tw_scope *scope = tw_scope_open(k->run->scope);
    if (!scope)
        return TW_NO_MEMORY;
    const size_t n = k->run->n, capacity = extremes_capacity(e->wanted);
    search s = {.matrix = k,
                .goal = e,
                .scope = k->run->scope,
                .n = n,
                .capacity = capacity,
                .basis = tw_doubles(scope, n * capacity),
                .t = tw_doubles(scope, capacity * capacity),
                .sharp = SIZE_MAX,
                .starts = e->tolerance >= tightest_short ? tw_doubles(scope, 2 * capacity) : NULL,
                .lower = tw_doubles(scope, capacity),
                .upper = tw_doubles(scope, capacity),
                .ritz = tw_doubles(scope, capacity * capacity),
                .residuals = tw_doubles(scope, capacity * capacity),
                .bordered = tw_doubles(scope, capacity * capacity),
                .parts = tw_doubles(scope, capacity),
                .expected = tw_doubles(scope, capacity),
                .work = tw_doubles(scope, krylov_work(capacity)),
                .tile = tw_doubles(scope, TILE * capacity)};
    e->settled = false;
    tw_fill(e->wanted, NAN, e->values);
    tw_fill(e->wanted, NAN, e->errors);
    tw_status status = chain_open(&s.probe, scope, n, capacity);
    if (status == TW_OK)
        status = run_search(&s);
    tw_scope_close(scope);
    return status;
}

/* The largest eigenvalues, by Lanczos with full reorthogonalization and thick restarts (Wu and
 * Simon, 2000), each between two bounds.
 *
 * The orthonormal basis is [V F]: B has been applied to the m columns of V, with B V = V T + F C,
 * and not yet to the p columns of F. The eigenvalues theta of T are lower bounds. Let r_i be the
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
 * one Krylov sequence never sees: they break the ceiling, and join F.
 *
 * That test can cost as much as the search, and a short search has a cheaper way. It starts with
 * two random vectors in F, follows one, and tilts each step a little towards the other, which seeds
 * any copies at no cost in products. Going on a little longer, it can then bound the chance of a
 * miss from its own coefficients. */
#include "krylov.h"
#include "support/blas.h"
#include "support/eigen.h"
#include "support/slices.h"
#include <float.h>

/* The chance, at most, that a test misses an eigenvalue right at the ceiling. */
static const double risk = 1e-3;
/* And that the cheaper way misses one there, so leaving the last value just outside its tolerance.
 * It falls in proportion to the error. */
static const double slight_risk = 0.05;

/* Times the tolerance, as it leaves residuals of about that relative size. */
static const double tilt = 0.03;
/* Carrying a second vector costs a digit to rounding, and beside a long search the test is cheap.
 */
static const double tightest_tilted = 1e-6;

/* The error allowed in a product once the wanted Ritz vectors have all but ceased to gain from new
 * columns (Simoncini, SIAM J. Numer. Anal. 43, 2005). */
static const double loose = 1e-2;

enum { TILE = 1024 }; /* rows of the basis that are rotated at once */

typedef struct {
    krylov *matrix;
    extremes *goal;
    tw_scope *scope;
    size_t n, capacity, m, p;
    double *basis;         /* [n x capacity] */
    double *t;             /* [capacity x capacity] the lower triangle of T, and C below it */
    double *starts;        /* [capacity x 2] the first two vectors in the basis, or NULL */
    double *lower, *upper; /* [capacity] descending */
    double *ritz;          /* [m x m] the eigenvectors of T */
    double *residuals;     /* [p x m] R */
    double *bordered;      /* [m + p squared] the matrix of the upper bounds, or its eigenvectors */
    double *expected, *parts, *work; /* for krylov_orthogonalize */
    double *tile;                    /* [TILE x capacity] */
    double noise;  /* the error that rounding in the products leaves in an eigenvalue */
    size_t sharp;  /* the columns of V from this one on have had loose products */
    double blur;   /* what `noise` is for those */
    bool cautious; /* a ceiling has been broken */
    chain probe;
} search;

typedef struct {
    size_t aside; /* j */
    double level; /* c */
} ceiling;

size_t extremes_capacity(size_t wanted)
{
    return 3 * wanted + 50;
}

static double *column(const search *s, size_t j)
{
    return s->basis + j * s->n;
}

static double *entry(const search *s, size_t i, size_t j)
{
    return &s->t[i + j * s->capacity];
}

static void draw(const search *s, double *v)
{
    for (size_t i = 0; i < s->n; i++)
        v[i] = 2 * tw_uniform(s->matrix->run->random) - 1;
}

/* Makes the vector that stands after the basis a new column of F, unless the basis spans it. Adds
 * its coordinates in the new basis to s->parts, less those `expected`. */
static void append(search *s, const double *expected)
{
    const size_t size = s->m + s->p;
    double *v = column(s, size);
    const double norm = krylov_orthogonalize(s->n, s->basis, size, expected, v, s->parts, s->work);
    if (!(norm >= DBL_MIN))
        return;
    tw_scale(s->n, 1 / norm, v, v);
    s->parts[size] = norm;
    for (size_t j = 0; j < s->m; j++)
        *entry(s, size, j) = 0;
    s->p++;
}

typedef struct {
    const search *search;
    const double *u;
} reflection;

/* F -= F u u' */
TW_VECTORIZED static void reflect_slice(const void *job, size_t first, size_t end, double *sums)
{
    const search *s = ((const reflection *)job)->search;
    const double *u = ((const reflection *)job)->u;
    double fu[TILE];
    (void)sums;
    for (; first < end; first += TILE) {
        const size_t rows = end - first < TILE ? end - first : TILE;
        tw_fill(rows, 0, fu);
        for (size_t i = 0; i < s->p; i++)
            tw_axpy(rows, u[i], column(s, s->m + i) + first, fu);
        for (size_t i = 0; i < s->p; i++)
            tw_axpy(rows, -u[i], fu, column(s, s->m + i) + first);
    }
}

/* Reflects F so that its first column, the next to be multiplied, lies along F u. Spoils u. */
static void aim(search *s, double *u)
{
    const double norm = tw_norm(s->p, u);
    if (s->p < 2 || !(norm > 0))
        return;
    u[0] += copysign(norm, u[0]);
    tw_scale(s->p, sqrt(2) / tw_norm(s->p, u), u, u);
    over_slices(s->n, reflect_slice, &(reflection){s, u}, 0, s->work);
    for (size_t j = 0; j < s->m + (s->starts ? 2 : 0); j++) {
        double *c = j < s->m ? entry(s, s->m, j) : s->starts + (j - s->m) * s->capacity + s->m;
        tw_axpy(s->p, -tw_dot(s->p, u, c), u, c);
    }
}

/* One product: F's first column joins V, and F turns towards where it led. */
static tw_status step(search *s)
{
    const size_t n = s->n, m = s->m, size = m + s->p;
    double *w = column(s, size);
    const double tolerance = s->matrix->at.tolerance;
    double *noise = m < s->sharp ? &s->noise : &s->blur;
    s->matrix->at.tolerance = m < s->sharp ? tolerance : fmax(tolerance, loose);
    const tw_status status = krylov_product(s->matrix, column(s, m), w);
    s->matrix->at.tolerance = tolerance;
    TW_TRY(status);
    /* With the parts that symmetry predicts gone, one pass of Gram-Schmidt mostly suffices. */
    tw_fill(size, 0, s->expected);
    for (size_t j = 0; j < m; j++)
        s->expected[j] = *entry(s, m, j);
    const double norm = krylov_measure(n, column(s, m), w, s->expected + m, s->work);
    s->noise = fmax(s->noise, 8 * s->matrix->run->problem->epsilon * norm);
    tw_fill(s->capacity, 0, s->parts);
    s->parts[m] = s->expected[m];
    append(s, s->expected);
    *noise = fmax(*noise, 4 * tw_largest(m, s->parts)); /* they would be 0 without rounding */
    tw_copy(s->p, s->parts + m, entry(s, m, m));
    s->m++;
    s->p--;
    double *led = s->parts + s->m;
    if (s->starts && s->p == 2) /* F's first column is what is left of the second start */
        led[0] += tilt * s->goal->tolerance * tw_norm(2, led);
    aim(s, led);
    return TW_OK;
}

/* The values descend. `a` holds the negative of the matrix. */
static tw_status decompose_negated(search *s, size_t size, double *a, bool vectors, double *values)
{
    TW_TRY(eigen_decompose(s->scope, size, a, vectors, values));
    tw_scale(size, -1, values, values);
    return TW_OK;
}

/* LAPACK's values err by epsilon times the norm of T, anew at each restart. The Rayleigh quotients
 * of its vectors feel only the entries of T that they meet. */
static void refine_wanted_values(search *s)
{
    const size_t m = s->m;
    for (size_t i = 0; i < m && i < s->goal->wanted; i++) {
        const double *y = s->ritz + i * m;
        double change = 0;
        for (size_t j = 0; j < m; j++) {
            const double *t = entry(s, j, j);
            change += y[j] * ((*t - s->lower[i]) * y[j] + 2 * tw_dot(m - j - 1, t + 1, y + j + 1));
        }
        s->lower[i] = fmin(s->lower[i] + change, i ? s->lower[i - 1] : INFINITY);
    }
}

static tw_status find_ritz_pairs(search *s)
{
    const size_t m = s->m;
    for (size_t j = 0; j < m; j++)
        tw_scale(m - j, -1, entry(s, j, j), s->ritz + j + j * m);
    TW_TRY(decompose_negated(s, m, s->ritz, true, s->lower));
    refine_wanted_values(s);
    blas_gemm('N', 'N', s->p, m, m, 1, entry(s, m, 0), s->capacity, s->ritz, m, 0, s->residuals,
              s->p);
    return TW_OK;
}

/* Replaces V by its first Ritz vectors. */
static void keep_ritz_vectors(search *s, size_t kept)
{
    const size_t m = s->m;
    for (size_t first = 0; first < s->n; first += TILE) {
        const size_t rows = s->n - first < TILE ? s->n - first : TILE;
        blas_gemm('N', 'N', rows, kept, m, 1, s->basis + first, s->n, s->ritz, m, 0, s->tile, TILE);
        for (size_t j = 0; j < kept; j++)
            tw_copy(rows, s->tile + j * TILE, column(s, j) + first);
    }
    memmove(column(s, kept), column(s, m), s->p * s->n * sizeof(double));
    for (size_t j = 0; j < kept; j++) {
        tw_fill(kept - j, 0, entry(s, j, j));
        *entry(s, j, j) = s->lower[j];
        tw_copy(s->p, s->residuals + j * s->p, entry(s, kept, j));
    }
    s->m = kept;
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

static double slack(const search *s, size_t i)
{
    const double tolerance = s->goal->tolerance;
    return fmax(tolerance / (1 + tolerance) * fabs(s->lower[i]), s->noise);
}

/* The first wanted value whose bounds lie too far apart under a ceiling, or else `wanted`. */
static tw_status first_open(search *s, ceiling c, bool vectors, size_t *open)
{
    TW_TRY(find_upper_bounds(s, c, vectors));
    for (*open = 0; *open < s->goal->wanted; ++*open)
        if (s->upper[*open] - s->lower[*open] > slack(s, *open))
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
    draw(s, c->q);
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
        else if (c->beta == 0 || squares * risk * risk > s->n)
            *found = HOLDS;
    }
    return TW_OK;
}

/* Takes the vector after the basis into F, to be multiplied next. */
static void admit(search *s)
{
    tw_fill(s->capacity, 0, s->parts);
    append(s, NULL);
    aim(s, s->parts + s->m);
}

static void admit_random(search *s)
{
    draw(s, column(s, s->m + s->p));
    admit(s);
}

static bool any_repeats(const search *s)
{
    for (size_t i = 1; i < s->goal->wanted; i++)
        if (s->lower[i - 1] - s->lower[i] <= slack(s, i))
            return true;
    return false;
}

/* An eigenvector at lambda = theta_i + `above`, with the part f along F, has r_j'f / (lambda -
 * theta_j) along each Ritz vector. So its length is at least |N f|, and its parts along the two
 * starts are M f, which thus lie in an ellipse. By chance they are about 1 / sqrt(n) each. */
static double chance_of_hiding(const search *s, size_t i, double above)
{
    const double *first = s->starts, *second = first + s->capacity;
    double m[4] = {first[s->m], second[s->m], first[s->m + 1], second[s->m + 1]};
    double n[3] = {1, 0, 1}; /* the upper triangle of N's QR factors */
    for (size_t j = 0; j < s->m; j++) {
        const double *y = s->ritz + j * s->m, *r = s->residuals + 2 * j;
        const double along[] = {tw_dot(s->m, y, first), tw_dot(s->m, y, second)};
        const double gap = s->lower[i] - s->lower[j] + above, a = r[0] / gap, b = r[1] / gap;
        tw_axpy(2, a, along, m);
        tw_axpy(2, b, along, m + 2);
        const double length = hypot(n[0], a), cosine = n[0] / length, sine = a / length;
        n[2] = hypot(n[2], cosine * b - sine * n[1]);
        n[1] = cosine * n[1] + sine * b;
        n[0] = length;
    }
    tw_scale(2, 1 / n[0], m, m); /* M N^-1 has the ellipse's axes as its singular values */
    tw_axpy(2, -n[1], m, m + 2);
    tw_scale(2, 1 / n[2], m + 2, m + 2);
    const double width = 2 * fabs(m[0] * m[3] - m[1] * m[2]) / tw_norm(4, m);
    return width * sqrt(s->n / M_PI);
}

/* Whether a copy of a wanted value, or a value just above the last, is unlikely to be hiding. */
static bool none_hides(const search *s, ceiling c)
{
    const size_t last = s->goal->wanted - 1;
    for (size_t i = 0; i < last; i++)
        if (!(chance_of_hiding(s, i, 1e-8 * tw_norm(2, s->residuals + 2 * i)) <= risk))
            return false;
    return chance_of_hiding(s, last, c.level - s->lower[last]) <= slight_risk;
}

/* The most that a wanted Ritz vector has along the columns of V from `first` on. */
static double weight_from(const search *s, size_t first)
{
    double weight = 0;
    for (size_t i = 0; first < s->m && i < s->goal->wanted; i++)
        weight = fmax(weight, tw_norm(s->m - first, s->ritz + i * s->m + first));
    return weight;
}

/* Noise should grow in step with the products' tolerance. */
static bool may_loosen(const search *s)
{
    const double blur = s->noise * loose / s->matrix->at.tolerance;
    return blur * weight_from(s, s->m - 1) < slack(s, s->goal->wanted - 1) / 10;
}

/* Ends a short search. Loose products can be undone only by starting again. */
static bool starts_again(search *s)
{
    const bool blurred = s->blur > 2 * s->noise;
    s->starts = NULL;
    s->sharp = SIZE_MAX;
    s->blur = 0;
    if (blurred)
        s->m = s->p = 0;
    return blurred;
}

static tw_status settle(search *s, ceiling c, double smudge)
{
    TW_TRY(find_upper_bounds(s, c, false));
    for (size_t i = 0; i < s->goal->wanted; i++)
        s->goal->errors[i] = fmax(s->upper[i] - s->lower[i], 0) + s->noise + smudge;
    s->goal->settled = true;
    return TW_OK;
}

static tw_status try_to_settle(search *s, size_t limit)
{
    const size_t wanted = s->goal->wanted;
    size_t open;
    finding found;
    TW_TRY(find_ritz_pairs(s));
    const double smudge = s->blur * weight_from(s, s->sharp);
    if (s->starts && (s->p != 2 || any_repeats(s) || smudge > slack(s, wanted - 1) / 5) &&
        starts_again(s))
        return TW_OK;
    if (s->starts && may_loosen(s))
        s->sharp = tw_smaller(s->sharp, s->m);
    const ceiling tight = {wanted, s->lower[wanted - 1] + 0.8 * slack(s, wanted - 1)};
    ceiling c = s->starts ? tight : plausible_ceiling(s);
    if (s->starts && !none_hides(s, c))
        return TW_OK;
    TW_TRY(first_open(s, c, s->p > 1, &open));
    if (open < wanted) {
        aim(s, s->bordered + s->m + open * (s->m + s->p));
        return TW_OK;
    }
    if (s->starts)
        return settle(s, c, smudge);
    TW_TRY(set_more_aside(s, &c));
    keep_ritz_vectors(s, s->m);
    TW_TRY(test_ceiling(s, c, limit, &found));
    if (found == BROKEN) {
        s->cautious = true;
        admit(s);
    }
    return found == HOLDS ? settle(s, c, 0) : TW_OK;
}

static tw_status run_search(search *s)
{
    extremes *goal = s->goal;
    const size_t start = s->matrix->products, limit = start + goal->limit;
    admit_random(s);
    if (s->starts) {
        admit_random(s);
        s->starts[0] = s->starts[s->capacity + 1] = 1;
    }
    for (size_t due = 0; !goal->settled && s->matrix->products < limit;) {
        if (s->m + s->p + 3 > s->capacity && !starts_again(s)) {
            if (s->m < goal->wanted + 8)
                break;
            TW_TRY(find_ritz_pairs(s));
            keep_ritz_vectors(s, (s->m + goal->wanted) / 2);
        }
        if (s->p == 0) /* V is invariant, or empty */
            admit_random(s);
        TW_TRY(step(s));
        /* The bounds cost capacity^3, so a long search takes them less often. */
        const size_t made = s->matrix->products - start;
        if (s->m >= goal->wanted && made >= due) {
            due = made + 1 + (made < 512 ? made / 64 : 8);
            TW_TRY(try_to_settle(s, limit));
        }
    }
    TW_TRY(find_ritz_pairs(s));
    tw_copy(s->m < goal->wanted ? s->m : goal->wanted, s->lower, goal->values);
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
                .starts = e->tolerance >= tightest_tilted ? tw_doubles(scope, 2 * capacity) : NULL,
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

/* A search that ends before its first restart needs no test from a fresh vector. It starts with two
 * random vectors in F, follows one, and mixes a little of the other into each step, which exposes
 * any copies at no cost in products. After a few more steps, its own coefficients bound the
 * probability of a miss. Those last products hardly change the values, so they may be inexact. */
#include "search.h"

/* The most probability of missing a neighbour that leaves the last value just outside its
 * tolerance. It falls in proportion to the error. */
static const double neighbour_risk = 0.05;

/* Fractions of the allowed gap for the error of inexact products: the predicted one at which they
 * start, and the measured one that ends a short search. Empirical. */
static const double inexact_from = 0.1, inexact_until = 0.7;

static bool any_repeats(const search *s)
{
    for (size_t i = 1; i < s->goal->wanted; i++)
        if (s->lower[i - 1] - s->lower[i] <= allowed_gap(s, i))
            return true;
    return false;
}

/* An eigenvector at lambda = theta_i + `above`, with the part f along F, has r_j'f / (lambda -
 * theta_j) along each Ritz vector. So its length is at least |N f|, and its parts along the two
 * starts are M f, which thus lie in an ellipse. For random starts each is about 1 / sqrt(n). */
static double miss_probability(const search *s, size_t i, double above)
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

bool short_miss_unlikely(const search *s, double cutoff)
{
    const size_t last = s->goal->wanted - 1;
    for (size_t i = 0; i < last; i++)
        if (!(miss_probability(s, i, 1e-8 * tw_norm(2, s->residuals + 2 * i)) <= MISS_PROBABILITY))
            return false;
    return miss_probability(s, last, cutoff - s->lower[last]) <= neighbour_risk;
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
static bool may_be_inexact(const search *s)
{
    const double inexact_noise = s->noise * INEXACT_TOLERANCE / s->matrix->at.tolerance;
    return inexact_noise * weight_from(s, s->m - 1) <
           inexact_from * allowed_gap(s, s->goal->wanted - 1);
}

/* Inexact products can be undone only by starting again. */
bool short_end(search *s)
{
    const bool too_inexact = s->inexact_noise > 2 * s->noise;
    s->starts = NULL;
    s->first_inexact = SIZE_MAX;
    s->inexact_noise = 0;
    if (too_inexact) {
        tw_copy(s->goal->wanted, s->lower, s->goal->values); /* in case the products run out */
        s->m = s->p = 0;
    }
    return too_inexact;
}

double inexact_error(const search *s)
{
    return s->inexact_noise * weight_from(s, s->first_inexact);
}

bool short_review(search *s)
{
    if (s->p != 2 || any_repeats(s) ||
        inexact_error(s) > inexact_until * allowed_gap(s, s->goal->wanted - 1))
        return short_end(s);
    if (may_be_inexact(s))
        s->first_inexact = tw_smaller(s->first_inexact, s->m);
    return false;
}

/* What the parts of the search for the largest eigenvalues share.
 *
 * The orthonormal basis is [V F]: B has been applied to the m columns of V, with B V = V T + F C,
 * and not yet to the p columns of F. */
#pragma once

#include "lanczos.h"

/* The most probability of missing a copy, or in a test an eigenvalue right at the cutoff. */
#define MISS_PROBABILITY 1e-3
/* The relative error allowed in an inexact product; empirical. */
#define INEXACT_TOLERANCE 1e-2

enum { TILE = 1024 }; /* rows of the basis that are rotated at once */

typedef struct {
    linear_operator *matrix;
    extremes *goal;
    size_t n, capacity, m, p;
    double *basis;  /* [n x capacity] */
    double *t;      /* [capacity x capacity] the lower triangle of T, and C below it */
    double *starts; /* [capacity x 2] short_search.c's two random vectors in the basis, or NULL */
    double *lower, *upper; /* [capacity] descending */
    double *ritz;          /* [m x m] the eigenvectors of T */
    double *residuals;     /* [p x m] R */
    double *bordered;      /* [m + p squared] the matrix of the upper bounds, or its eigenvectors */
    double *expected, *coefficients; /* for orthogonalize */
    double *tile;                    /* [TILE x capacity] */
    double noise;         /* the error that rounding in the products leaves in an eigenvalue */
    size_t first_inexact; /* the columns of V from this one on have had inexact products */
    double inexact_noise; /* what `noise` is for those */
    bool cutoff_failed;   /* an eigenvalue has been found above a cutoff */
    lanczos probe;
} search;

static inline double *column(const search *s, size_t j)
{
    return s->basis + j * s->n;
}

/* How far apart the bounds on value i may lie; the noise is added to that. */
static inline double allowed_gap(const search *s, size_t i)
{
    const double tolerance = s->goal->tolerance;
    return fmax(tolerance / (1 + tolerance) * fabs(s->lower[i]) - s->noise, s->noise);
}

/* basis.c */
void basis_draw(const search *s, double *v);
/* Adds the vector after the basis, or a random one, to F, to be multiplied next. */
void basis_extend(search *s, bool random);
/* Reflects F so that its first column, the next to be multiplied, lies along F u. Overwrites u. */
void basis_reflect(search *s, double *u);
/* One product: F's first column joins V, and the product's new part becomes F's first. */
tw_status basis_step(search *s);
tw_status basis_find_ritz_pairs(search *s);
/* Replaces V by its first Ritz vectors. */
void basis_keep_ritz_vectors(search *s, size_t kept);
/* The values descend. `a` holds the negative of the matrix. */
tw_status decompose_negated(search *s, size_t size, double *a, bool vectors, double *values);

/* short_search.c. A search is short while it has `starts`. */
/* Turns it into a search with restarts. True if that has emptied the basis. */
bool short_end(search *s);
/* With fresh Ritz pairs: makes the products inexact, or ends it as above. */
bool short_review(search *s);
/* Whether a copy of a wanted value, or one above the cutoff, is unlikely to have been missed. */
bool short_miss_unlikely(const search *s, double cutoff);
/* The error that inexact products have left in the values. */
double inexact_error(const search *s);

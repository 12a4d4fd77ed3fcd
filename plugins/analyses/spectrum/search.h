/* What the parts of the search for the largest eigenvalues share.
 *
 * The orthonormal basis is [V F]: B has been applied to the m columns of V, with B V = V T + F C,
 * and not yet to the p columns of F. */
#ifndef SPECTRUM_SEARCH_H
#define SPECTRUM_SEARCH_H

#include "krylov.h"

/* The chance, at most, of missing a copy, or in a test an eigenvalue right at the ceiling. */
#define RISK 1e-3
/* The relative error allowed in a loose product. */
#define LOOSE 1e-2

enum { TILE = 1024 }; /* rows of the basis that are rotated at once */

typedef struct {
    krylov *matrix;
    extremes *goal;
    tw_scope *scope;
    size_t n, capacity, m, p;
    double *basis;         /* [n x capacity] */
    double *t;             /* [capacity x capacity] the lower triangle of T, and C below it */
    double *starts;        /* [capacity x 2] short.c's two random vectors in the basis, or NULL */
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

static inline double *column(const search *s, size_t j)
{
    return s->basis + j * s->n;
}

/* How far apart the bounds on value i may lie; the noise comes on top. */
static inline double slack(const search *s, size_t i)
{
    const double tolerance = s->goal->tolerance;
    return fmax(tolerance / (1 + tolerance) * fabs(s->lower[i]) - s->noise, s->noise);
}

/* basis.c */
void basis_draw(const search *s, double *v);
/* Takes the vector after the basis, or a random one, into F, to be multiplied next. */
void basis_admit(search *s);
void basis_admit_random(search *s);
/* Reflects F so that its first column, the next to be multiplied, lies along F u. Spoils u. */
void basis_aim(search *s, double *u);
/* One product: F's first column joins V, and F turns towards where it led. */
tw_status basis_step(search *s);
tw_status basis_find_ritz_pairs(search *s);
/* Replaces V by its first Ritz vectors. */
void basis_keep_ritz_vectors(search *s, size_t kept);
/* The values descend. `a` holds the negative of the matrix. */
tw_status decompose_negated(search *s, size_t size, double *a, bool vectors, double *values);

/* short.c. A search is short while it has `starts`. */
void short_begin(search *s);
/* Makes it a long one. True if that has emptied the basis. */
bool short_gives_up(search *s);
/* With fresh Ritz pairs: loosens the products, or gives up as above. */
bool short_review(search *s);
/* Whether neither a copy of a wanted value nor one above the ceiling is likely to be hiding. */
bool short_none_hides(const search *s, double ceiling);
/* The error that loose products have left in the values. */
double short_smudge(const search *s);

#endif

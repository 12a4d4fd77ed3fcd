/* The spectrum of a symmetric matrix that is known only through its products. */
#ifndef SPECTRUM_KRYLOV_H
#define SPECTRUM_KRYLOV_H

#include <talweg/plugin.h>

/* sign * B, for an estimator's B. */
typedef struct krylov {
    tw_run *run;
    tw_estimator *estimator;
    tw_point at; /* where the estimator stands; its `tolerance` may change */
    double sign;
    size_t products; /* so far */
} krylov;

tw_status krylov_product(krylov *k, const double *v, double *out);

/* The length of `work` below, for a basis of `count` columns. */
size_t krylov_work(size_t count);

/* Returns the norm of v, and finds its part along q. */
double krylov_measure(size_t n, const double *q, double *v, double *part, double *work);

/* Removes from v its parts along `count` orthonormal columns: first those `expected`, unless that
 * is NULL, and then the rest, which it adds to `parts`. Returns the norm of what is left. */
double krylov_orthogonalize(size_t n, const double *basis, size_t count, const double *expected,
                            double *v, double *parts, double *work);

/* Lanczos's recurrence, beta q+ = (B - alpha) q - beta- q-, which keeps no old vectors. With a
 * `basis`, it runs on B confined to that basis's orthogonal complement. */
typedef struct chain {
    double *before, *q, *after; /* [n] */
    double alpha, beta;
    const double *basis;
    size_t count;
    double *parts, *work; /* for krylov_orthogonalize */
} chain;

/* For bases of up to `capacity` columns. */
tw_status chain_open(chain *c, tw_scope *scope, size_t n, size_t capacity);
/* Starts from the vector that the caller has left in c->q. */
void chain_start(chain *c, size_t n, const double *basis, size_t count);
/* Finds alpha and beta, and moves q on. The chain ends where beta is 0. */
tw_status chain_step(chain *c, krylov *k);

/* The largest eigenvalues. Each lies between its value and that plus its error. */
typedef struct extremes {
    size_t wanted;
    double tolerance;
    size_t limit;            /* on products */
    double *values, *errors; /* [wanted], descending; the errors are NaN unless `settled` */
    bool settled;
} extremes;

/* How many vectors of length n the search keeps at most. It needs n to be larger. */
size_t extremes_capacity(size_t wanted);
tw_status extremes_find(krylov *k, extremes *e);

/* Samples of the spectrum: each is a quadrature rule whose weights sum to 1. */
typedef struct samples {
    size_t count, size;
    double *nodes, *weights; /* [count x size] */
} samples;

/* Fills in `count` rules of `size` nodes. */
tw_status samples_draw(krylov *k, samples *s);
/* These take a single rule to be the whole spectrum, without error. */
void samples_report_trace(const samples *s, size_t n, tw_record *record);
tw_status samples_report_density(const samples *s, tw_record *record);

#endif

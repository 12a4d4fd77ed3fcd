/* The spectrum of a symmetric matrix that is known only through its products. */
#pragma once

#include <talweg/kit/dense.h>
#include <talweg/kit/parallel.h>
#include <talweg/plugin.h>

/* sign * B, for an estimator's B. */
typedef struct linear_operator {
    tw_run *run;
    tw_estimator *estimator;
    tw_point at; /* the estimator's point; its `tolerance` may change */
    double sign;
    size_t products; /* so far */
} linear_operator;

tw_status operator_product(linear_operator *k, const double *v, double *out);

/* Removes from v its parts along `count` orthonormal columns: first those `expected`, unless that
 * is NULL, and then the rest, which it adds to `coefficients`. Returns the norm of what is left.
 * `work` is that of a `lanczos`. */
double orthogonalize(size_t n, const double *basis, size_t count, const double *expected, double *v,
                     double *coefficients, double *work);

/* Lanczos's recurrence, beta q+ = (B - alpha) q - beta- q-, which keeps no old vectors. With a
 * `basis`, it runs on B confined to that basis's orthogonal complement. */
typedef struct lanczos {
    double *before, *q, *after; /* [n] */
    double alpha, beta;
    const double *basis;
    size_t count;
    double *coefficients, *work; /* for orthogonalize */
} lanczos;

/* For bases of up to `capacity` columns. */
tw_status lanczos_open(lanczos *c, tw_scope *scope, size_t n, size_t capacity);
/* Starts from the vector that the caller has left in c->q. */
void lanczos_start(lanczos *c, size_t n, const double *basis, size_t count);
/* Finds alpha and beta, and the next q. The sequence ends where beta is 0. */
tw_status lanczos_step(lanczos *c, linear_operator *k);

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
tw_status extremes_find(linear_operator *k, extremes *e);

/* Samples of the spectrum: each is a quadrature rule whose weights sum to 1. */
typedef struct samples {
    size_t count, size;
    double *nodes, *weights; /* [count x size] */
    double *estimates;       /* [count] what each rule gives for an integral */
} samples;

/* Fills in `count` rules of `size` nodes. */
tw_status samples_draw(linear_operator *k, samples *s);
/* These take a single rule to be the whole spectrum, without error. */
void samples_report_trace(const samples *s, size_t n, tw_record *record);
tw_status samples_report_density(const samples *s, tw_record *record);

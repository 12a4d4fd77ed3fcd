/* The Gaussian that stands for the posterior around a minimum: Bishop 4.4 and 5.7. Its precision is
 * weight * H / variance, for the objective's Hessian H. */
#ifndef LAPLACE_POSTERIOR_H
#define LAPLACE_POSTERIOR_H

#include <talweg/plugin.h>

typedef struct posterior {
    size_t n;
    double weight;   /* N where the objective is a mean */
    double variance; /* of the noise; 1 unless the loss is a square */

    bool *is_held; /* [n] on a bound, and taken as fixed there */
    size_t held;

    /* The n directions: bending down, flat to rounding, and the others, the held ones too. */
    size_t negative, flat, curved;
    double *loose; /* [n x (negative + flat)] the directions in which nothing holds the point */
    double *root;  /* [n x curved] right after it; root root' is H^-1 on the curved directions */
    double *scale; /* [n] `loose` times this, by rows, is orthonormal */
    double leak;   /* a share of a vector in `loose` that rounding may explain */
    double log_determinant; /* of H on the curved directions */
} posterior;

/* Fills all but the weight and the variance. */
tw_status posterior_build(posterior *p, tw_run *run, const tw_point *at, const tw_node *estimator);

/* The standard deviations of `count` linear functions of x, given as rows of n slopes. One that
 * changes along a loose direction gets NaN. `work` holds count x n. */
void posterior_deviations(const posterior *p, const double *slopes, size_t count,
                          double *deviations, double *work);

/* Adds the model's outputs with their error bars to the record. */
tw_status posterior_predict(const posterior *gaussian, tw_run *run, const double *x,
                            const tw_predictions *model, tw_record *record);

/* Adds to a chart points with bars of two deviations; of many, an even selection. */
void posterior_draw(tw_record *chart, const char *label, const double *means,
                    const double *deviations, size_t count, size_t stride);

#endif

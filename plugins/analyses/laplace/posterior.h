/* The Gaussian that stands for the posterior around a minimum: Bishop 4.4 and 5.7. Its precision is
 * weight * H / variance, for the objective's Hessian H. */
#pragma once

#include <talweg/plugin.h>

typedef struct posterior {
    size_t n;
    double weight;   /* N where the objective is a mean */
    double variance; /* of the noise; 1 unless the loss is a square */

    bool *is_fixed; /* [n] on a bound, and taken as fixed there */
    size_t fixed;

    /* The n directions: of negative curvature, of none, and the others, the fixed ones too. */
    size_t negative, flat, positive;
    double *null_space; /* [n x (negative + flat)] the directions without positive curvature */
    double *root;  /* [n x curved] right after it; root root' is H^-1 on the positive directions */
    double *scale; /* [n] `null_space` times this, by rows, is orthonormal */
    double null_tolerance;  /* a fraction of a vector in `null_space` that rounding may explain */
    double log_determinant; /* of H on the positive directions */
} posterior;

/* Fills all but the weight and the variance. */
tw_status posterior_build(posterior *p, tw_run *run, const tw_point *at, const tw_node *spec);

/* The standard deviations of `count` linear functions of x, given as rows of n entries. One that
 * changes along a direction of `null_space` gets NaN. `work` holds count x n. */
void posterior_deviations(const posterior *p, const double *gradients, size_t count,
                          double *deviations, double *work);

/* Adds the model's outputs with their error bars to the record. */
tw_status posterior_predict(const posterior *gaussian, tw_run *run, const double *x,
                            const tw_predictions *model, tw_record *record);

/* Adds to a chart points with bars of two deviations; of many, an even selection. */
void posterior_draw(tw_record *chart, const char *label, const double *means,
                    const double *deviations, size_t count, size_t stride);

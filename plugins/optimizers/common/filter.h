/* The line-search filter of Waechter and Biegler, Math. Program. 106 (2006), section 2.3. A trial
 * point must lower either the violation theta or the merit phi, against the current point and
 * against those that the filter remembers. Both are in the program's units. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct filter_entry {
    double theta, phi;
} filter_entry;

typedef struct filter {
    filter_entry entries[64];
    size_t count;
    double theta_min, theta_max; /* below the first phi must fall; the second is never passed */
    filter_entry current, noise;
    double slope;      /* of phi along the step */
    double multiplier; /* the largest multiplier: phi's rise for a unit fall in theta */
} filter;

void filter_reset(filter *f, double theta);

/* Forbids the points that are no better than `f->current`. */
void filter_add_current(filter *f);

/* Whether the remembered points allow a trial. */
bool filter_allows(const filter *f, filter_entry trial);

/* Tests the trial at the step length alpha, and on success updates the filter. */
bool filter_accept(filter *f, filter_entry trial, double alpha);

/* Below this step length no trial can pass. */
double filter_least_step(const filter *f);

#include "common/filter.h"

#include <math.h>
#include <talweg/base.h>

/* The paper's constants. GAMMA_PHI has Ipopt's value, and THETA_MAX a lower, empirical one. */
#define THETA_MIN 1e-4
#define THETA_MAX 1e2
#define GAMMA_ALPHA 0.05
#define GAMMA_THETA 1e-5
#define GAMMA_PHI 1e-8
#define ARMIJO 1e-4
#define S_THETA 1.1
#define S_PHI 2.3

void filter_reset(filter *f, double theta)
{
    f->count = 0;
    f->theta_min = THETA_MIN * fmax(1, theta);
    f->theta_max = THETA_MAX * fmax(1, theta);
}

static filter_entry margin(filter_entry s)
{
    return (filter_entry){(1 - GAMMA_THETA) * s.theta, s.phi - GAMMA_PHI * s.theta};
}

void filter_add_current(filter *f)
{
    const filter_entry added = margin(f->current);
    size_t kept = 0;
    /* A full filter forgets its oldest entry. */
    for (size_t k = f->count == TW_COUNT(f->entries); k < f->count; k++)
        if (f->entries[k].theta < added.theta || f->entries[k].phi < added.phi)
            f->entries[kept++] = f->entries[k];
    f->entries[kept] = added;
    f->count = kept + 1;
}

static bool improves(const filter *f, filter_entry trial, filter_entry entry)
{
    return (trial.theta <= entry.theta && entry.theta > f->noise.theta) ||
           trial.phi <= entry.phi + f->noise.phi;
}

bool filter_allows(const filter *f, filter_entry trial)
{
    for (size_t k = 0; k < f->count; k++)
        if (!improves(f, trial, f->entries[k]) && trial.theta > f->noise.theta)
            return false;
    return trial.theta <= f->theta_max && isfinite(trial.phi);
}

bool filter_accept(filter *f, filter_entry trial, double alpha)
{
    if (!filter_allows(f, trial))
        return false;
    const double theta = f->current.theta > f->noise.theta ? f->current.theta : 0;
    const bool switching = f->slope < 0 && alpha * pow(-f->slope, S_PHI) > pow(theta, S_THETA);
    const double noise = f->noise.phi + 2 * f->multiplier * (f->current.theta - theta);
    const bool sufficient = trial.phi <= f->current.phi + ARMIJO * alpha * f->slope + noise;
    if ((switching || theta == 0) && sufficient)
        return true;
    if ((switching && theta <= f->theta_min) || !improves(f, trial, margin(f->current)))
        return false;
    /* Reject a rise in phi that the fall in theta does not explain. */
    if (trial.phi > f->current.phi + f->noise.phi + 4 * (1 + f->multiplier) * f->current.theta)
        return false;
    filter_add_current(f);
    return true;
}

double filter_least_step(const filter *f)
{
    const double theta = f->current.theta;
    double least = GAMMA_THETA;
    if (f->slope < 0) {
        least = fmin(least, GAMMA_PHI * theta / -f->slope);
        if (theta <= f->theta_min)
            least = fmin(least, pow(theta, S_THETA) / pow(-f->slope, S_PHI));
    }
    return fmax(GAMMA_ALPHA * least, 1e-20);
}

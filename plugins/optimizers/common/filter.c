#include "common/filter.h"

#include <math.h>
#include <talweg/base.h>

#define GAMMA_THETA 1e-5
#define GAMMA_PHI 1e-8
#define ARMIJO 1e-4
#define S_THETA 1.1
#define S_PHI 2.3

void filter_reset(filter *f, double theta)
{
    f->count = 0;
    f->small = 1e-4 * fmax(1, theta);
    f->large = 1e2 * fmax(1, theta);
}

static standing margin(standing s)
{
    return (standing){(1 - GAMMA_THETA) * s.theta, s.phi - GAMMA_PHI * s.theta};
}

void filter_add_current(filter *f)
{
    const standing added = margin(f->current);
    size_t kept = 0;
    /* A full filter forgets its oldest entry. */
    for (size_t k = f->count == TW_COUNT(f->entries); k < f->count; k++)
        if (f->entries[k].theta < added.theta || f->entries[k].phi < added.phi)
            f->entries[kept++] = f->entries[k];
    f->entries[kept] = added;
    f->count = kept + 1;
}

static bool improves(const filter *f, standing trial, standing bar)
{
    return (trial.theta <= bar.theta && bar.theta > f->noise.theta) ||
           trial.phi <= bar.phi + f->noise.phi;
}

bool filter_allows(const filter *f, standing trial)
{
    for (size_t k = 0; k < f->count; k++)
        if (!improves(f, trial, f->entries[k]) && trial.theta > f->noise.theta)
            return false;
    return trial.theta <= f->large && isfinite(trial.phi);
}

bool filter_accept(filter *f, standing trial, double alpha)
{
    if (!filter_allows(f, trial))
        return false;
    const double theta = f->current.theta > f->noise.theta ? f->current.theta : 0;
    const bool descending = f->slope < 0 && alpha * pow(-f->slope, S_PHI) > pow(theta, S_THETA);
    const double noise = f->noise.phi + 2 * f->price * (f->current.theta - theta);
    const bool sufficient = trial.phi <= f->current.phi + ARMIJO * alpha * f->slope + noise;
    if ((descending || theta == 0) && sufficient)
        return true;
    if ((descending && theta <= f->small) || !improves(f, trial, margin(f->current)))
        return false;
    /* A small gain in feasibility is no reason to climb into another valley. */
    if (trial.phi > f->current.phi + f->noise.phi + 4 * (1 + f->price) * f->current.theta)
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
        if (theta <= f->small)
            least = fmin(least, pow(theta, S_THETA) / pow(-f->slope, S_PHI));
    }
    return fmax(0.05 * least, 1e-20);
}

/* 95% intervals of the scores and of their differences. Each problem's seeds are drawn with
 * replacement, the same for every method, so what the seeds do to all methods alike cancels.
 *
 * A plain percentile interval is far too narrow on few seeds (Hesterberg, Am. Stat. 69, 2015). So
 * a problem's deviations are scaled by sqrt(n / (n - 1)), and all by Student's t over the normal
 * quantile, with the degrees of freedom of the problem that has the fewest. */
#include "ranking.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_rng.h>
#include <gsl/gsl_statistics_double.h>

enum { DRAWS = 2000, TAIL = DRAWS / 40 }; /* 50 draws in each tail of 2.5% */

/* Adds one problem's part of each draw's deviation from the score, to deviations[method][draw]. */
static void resample(const ranking *l, const comparison *c, gsl_rng *random, double *deviations)
{
    const size_t n = c->reported;
    const double scale = sqrt(n / (n - 1.0)) / n / l->study.problem_count;
    double *extra = l->work; /* times that a seed is drawn, less one */
    for (size_t draw = 0; draw < DRAWS; draw++) {
        tw_fill(n, -1, extra);
        for (size_t s = 0; s < n; s++)
            extra[gsl_rng_uniform_int(random, n)]++;
        for (size_t m = 0; m < l->study.method_count; m++) {
            const double *scores = c->scores + m * n;
            double sum = 0;
            for (size_t s = 1; s < n; s++) /* `extra` sums to 0, so equal scores give exactly 0 */
                sum += extra[s] * (scores[s] - scores[0]);
            deviations[m * DRAWS + draw] += scale * sum;
        }
    }
}

static void find_interval(double estimate, double *deviations, double widening, double floor,
                          double range[2])
{
    range[0] = fmax(estimate + widening * gsl_stats_select(deviations, 1, DRAWS, TAIL - 1), floor);
    range[1] = fmin(estimate + widening * gsl_stats_select(deviations, 1, DRAWS, DRAWS - TAIL), 1);
}

tw_status ranking_bootstrap(ranking *l)
{
    size_t fewest = SIZE_MAX;
    for (size_t p = 0; p < l->study.problem_count; p++)
        if (l->comparisons[p].reported > 1 && l->comparisons[p].reported < fewest)
            fewest = l->comparisons[p].reported;
    if (fewest == SIZE_MAX)
        return TW_OK;

    double *deviations = tw_doubles(l->scope, l->study.method_count * DRAWS);
    double *sample = tw_doubles(l->scope, DRAWS);
    gsl_rng random = {gsl_rng_taus2, tw_alloc(l->scope, 1, gsl_rng_taus2->size)};
    TW_TRY(tw_allocated(l->scope));
    gsl_rng_set(&random, 1); /* the same results always give the same intervals */
    for (size_t p = 0; p < l->study.problem_count; p++)
        if (l->comparisons[p].reported > 1)
            resample(l, &l->comparisons[p], &random, deviations);

    const double widening = gsl_cdf_tdist_Pinv(0.975, fewest - 1.0) / gsl_cdf_ugaussian_Pinv(0.975);
    for (size_t i = 0; i < l->study.method_count; i++) {
        rank_row *row = &l->rows[i];
        const double *own = deviations + row->method * DRAWS;
        memcpy(sample, own, DRAWS * sizeof(double));
        find_interval(row->score, sample, widening, 0, row->range);
        if (i == 0)
            continue;
        tw_along(DRAWS, deviations + row[-1].method * DRAWS, -1, own, sample);
        find_interval(row[-1].score - row->score, sample, widening, -1, row->behind);
    }
    return TW_OK;
}

#include "augmented.h"

#include <talweg/kit/scale.h>

/* The entries of a vector share one size, as do variables without names. */
static void follow_variables(scales *s, const tw_problem *p, const double *x)
{
    for (size_t k = 0, first = 0; first < p->n; k++) {
        size_t count = k < p->variable_count ? p->variables[k].size : p->n - first;
        count += count == 0;
        const double size = tw_norm(count, x + first) / sqrt((double)count);
        for (const size_t end = first + count; first < end; first++)
            s->x[first] = tw_typical_size(size, s->x[first], 0);
    }
}

void scales_follow(scales *s, const augmented *a)
{
    const tw_run *run = a->run;
    const tw_pattern *pattern = &a->set->jacobian_pattern;
    follow_variables(s, run->problem, a->point->x);
    tw_fill(run->m, 0, s->work);
    for (size_t k = 0; k < pattern->count; k++) {
        const double change = a->jacobian[k] * s->x[pattern->columns[k]];
        s->work[pattern->rows[k]] += change * change;
    }
    for (size_t i = 0; i < run->m; i++)
        s->c[i] = fmax(s->c[i], sqrt(s->work[i]));
    for (size_t j = 0; j < run->n; j++)
        s->work[j] = a->point->g[j] * s->x[j];
    s->f = fmax(s->f, tw_norm(run->n, s->work));
}

/* A variable at zero gets the move that changes f or a constraint as much as the others do. */
static void guess_variables(scales *s, const augmented *a)
{
    const tw_run *run = a->run;
    const tw_pattern *pattern = &a->set->jacobian_pattern;
    double *guess = s->work;
    for (size_t j = 0; j < run->n; j++)
        guess[j] = s->f > 0 ? s->f / fabs(a->point->g[j]) : INFINITY;
    for (size_t k = 0; k < pattern->count; k++) {
        const size_t i = pattern->rows[k], j = pattern->columns[k];
        if (s->c[i] > 0)
            guess[j] = fmin(guess[j], s->c[i] / fabs(a->jacobian[k]));
    }
    for (size_t j = 0; j < run->n; j++) {
        const double size = run->lower ? fmin(guess[j], run->upper[j] - run->lower[j]) : guess[j];
        if (s->x[j] == 0)
            s->x[j] = isnormal(size) ? size : 1;
    }
}

void scales_begin(scales *s, const augmented *a)
{
    const tw_point *p = a->point;
    for (size_t i = 0; i < a->run->m; i++) { /* all that is known of a constraint that is flat */
        const double gap = fmin(fabs(p->c[i] - a->set->lower[i]), fabs(p->c[i] - a->set->upper[i]));
        s->c[i] = isfinite(gap) ? gap : 0;
    }
    scales_follow(s, a);
    guess_variables(s, a);
    scales_follow(s, a);
    if (s->f == 0)
        s->f = p->f != 0 ? fabs(p->f) : 1;
    for (size_t i = 0; i < a->run->m; i++)
        s->c[i] = s->c[i] > 0 ? s->c[i] : 1;
}

/* What line searches share: trials along the path x(t) = x + t d, moved into the bounds, and
 * telling a change in f from rounding. */
#ifndef TALWEG_KIT_LINE_H
#define TALWEG_KIT_LINE_H

#include <talweg/plugin.h>

/* What a search keeps between its calls; it starts as zeros. */
typedef struct line_history {
    double noise;            /* in f, as lately seen */
    double largest_f;        /* in size */
    double least_f, least_g; /* the records so far */
    size_t searches, idle;   /* in all, and since the last record */
} line_history;

typedef struct line_trial {
    double t;
    double rise;   /* f(x(t)) - f(x); infinite where f is undefined */
    double linear; /* g'(x(t) - x), the rise to first order */
    double slope;  /* along the path; NaN where unknown */
    bool moved;    /* if not, nothing was evaluated */
    bool bent;     /* a bound has stopped a variable on the way */
    bool hidden;   /* the values differ by no more than their noise */
} line_trial;

typedef struct line_path {
    tw_run *run;
    const tw_point *at;
    tw_point *next;
    tw_line *line;
    line_history *history;
    double slope;   /* at t = 0, negative */
    double longest; /* finite */
    double noise;
    double held;  /* the t at which `next` is evaluated */
    bool noisier; /* f has proved noisier than earlier trials assumed */
} line_path;

/* Sets up a path whose first five members are filled. TW_STALLED if it does not descend, or if the
 * latest searches have only wandered in the noise. */
tw_status line_open(line_path *path);

/* Evaluates `next` at x(t). With `thrifty`, it takes no gradient where f has plainly risen. */
tw_status line_try(line_path *path, double t, bool thrifty, line_trial *trial);

/* Corrects a trial's rise and sets `hidden`, given g(t)'(x(t) - x). line_try has done so. */
void line_see_through_noise(line_path *path, double linear_back, line_trial *trial);

/* Ends the search at a trial, evaluating it again if it was not the latest. */
tw_status line_accept(line_path *path, const line_trial *trial);

/* For a search of one's own, once a step: whether f is a record, and if not, whether a measure of
 * the gradient has long ceased to set records too. */
bool line_record(line_history *history, double f);
bool line_wandering(line_history *history, double gradient);

/* The most that cancellation inside f is believed to cost. */
double line_worst_noise(const line_history *history, const tw_run *run, double f);

/* Armijo's condition. */
static inline bool line_decreases(const line_trial *trial, double fraction)
{
    return trial->linear < 0 && trial->rise <= fraction * trial->linear;
}

/* Where between two trials f seems least, as a fraction of the way; NaN if they do not tell. */
double line_interpolate(const line_trial *low, const line_trial *high);

/* The factor by which the k-th stride, from 0, may lengthen or shorten a step. It is squared each
 * time, so that a first step in the wrong units costs few trials. */
static inline double line_stride(unsigned k)
{
    return ldexp(1, 1 << (k < 5 ? k : 5));
}

/* For an optimizer that knows no curvature yet: a step along d that owes nothing to the units. */
double line_first_step(const tw_run *run, const tw_point *at, const double *d);

/* After a stall an optimizer starts afresh, so many times, along the gradient with these weights
 * [n]. They go as x^2 in the first attempt, as the plain gradient cannot move a variable whose
 * units are very much larger than another's, and are ones in the last. */
enum { LINE_RESTARTS = 2 };
void line_weights(size_t n, const double *x, int attempt, double *weights);

/* What an optimizer's `step` returns for its search's status. A minibatch on which no step
 * helps does not end the run: the point stays, and the next batch has its turn. */
static inline tw_status line_outcome(const tw_run *run, tw_status status, const tw_point *at,
                                     tw_point *next)
{
    if (status != TW_STALLED || !run->batch)
        return status;
    tw_point_copy(run, next, at);
    return TW_OK;
}

#endif

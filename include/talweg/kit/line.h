/* For line searches and their callers: trials along the path x(t) = x + t d, projected onto the
 * bounds, and tests that tell progress from noise. Nothing here allocates. */
#ifndef TALWEG_KIT_LINE_H
#define TALWEG_KIT_LINE_H

#include <talweg/kit/scale.h>
#include <talweg/plugin.h>

TW_BEGIN_DECLS

/* What a method keeps between its steps to detect stagnation. It starts as zeros, holds no
 * pointer, and is changed only by the functions below. */
typedef struct tw_progress {
    double noise;            /* in f, as lately measured */
    double largest_f;        /* absolute */
    double least_f, least_g; /* so far; g is the caller's measure of the gradient */
    size_t steps, idle;      /* in all, and since either of those last fell */
    double move;             /* the last step's length, relative to x's */
} tw_progress;

/* Once a step: whether f is the least so far. If not, ask whether the gradient too has long
 * ceased to fall. tw_line_open and tw_progress_check do both. */
bool tw_progress_record(tw_progress *p, double f);
bool tw_progress_stagnant(tw_progress *p, double gradient);

/* For costly steps, call these before and after each. The first gives TW_STALLED sooner than a
 * search does, once the steps are within TW_NOISY_MOVE roundings of x (empirical). */
#define TW_NOISY_MOVE 1e3
tw_status tw_progress_check(tw_progress *p, const tw_run *run, const tw_point *at, double gradient);
void tw_progress_note(tw_progress *p, const tw_run *run, const tw_point *at, const tw_point *next);

/* The largest change in f that may be put down to cancellation inside f. */
double tw_progress_noise_bound(const tw_progress *p, const tw_run *run, double f);

typedef struct tw_line_trial {
    double t;
    double change;  /* f(x(t)) - f(x), from the slopes within the noise; infinite if undefined */
    double linear;  /* g'(x(t) - x), the change to first order */
    double slope;   /* the derivative in t; NaN where unknown */
    bool moved;     /* if not, nothing was evaluated */
    bool projected; /* a bound has stopped a variable on the way */
    bool in_noise;  /* the values differ by no more than their noise */
} tw_line_trial;

/* The trial with t = 1 for a step between two points that have their gradients. */
tw_line_trial tw_progress_measure(tw_progress *p, tw_run *run, const tw_point *at,
                                  const tw_point *next);

/* One search. The caller fills the first five members and zeroes the rest. */
typedef struct tw_line_path {
    tw_run *run;
    const tw_point *at;
    tw_point *next;
    tw_line *line;
    tw_progress *progress;
    double slope;     /* at t = 0, negative */
    double longest;   /* finite */
    double noise;     /* in f */
    double evaluated; /* the t of `next` */
} tw_line_path;

/* TW_STALLED if the direction does not descend, or the run is stagnant. */
tw_status tw_line_open(tw_line_path *path);

/* Evaluates `next` at x(t); an undefined point is no error. With `value_first`, it takes no
 * gradient where f has risen by more than any noise. */
tw_status tw_line_try(tw_line_path *path, double t, bool value_first, tw_line_trial *trial);

/* Ends the search at a trial, evaluating it again if it was not the latest. */
tw_status tw_line_accept(tw_line_path *path, const tw_line_trial *trial);

/* Whether x[i] is on the bound towards which -g points. */
static inline bool tw_bound_active(const tw_run *run, const double *x, const double *g, size_t i)
{
    return run->lower && x[i] == (g[i] > 0 ? run->lower[i] : run->upper[i]);
}

/* Armijo's condition. */
static inline bool tw_line_decreases(const tw_line_trial *trial, double fraction)
{
    return trial->linear < 0 && trial->change <= fraction * trial->linear;
}

/* The minimizer of a cubic or quadratic through two trials, as a fraction of the way, or NaN. */
double tw_line_interpolate(const tw_line_trial *low, const tw_line_trial *high);

/* 2, 4, 16, 256, ... up to 2^32: the factor for the k-th lengthening or shortening of a step, so
 * that a badly scaled first step costs few trials. */
static inline double tw_growth_factor(unsigned k)
{
    return ldexp(1, 1 << (k < 5 ? k : 5));
}

/* A step length along d that does not depend on units, for when no curvature is known. */
double tw_line_first_step(const tw_run *run, const tw_point *at, const double *d);

/* After a stall an optimizer restarts, so many times, along the gradient with these weights [n].
 * They go as x^2 in attempt 0, as the plain gradient cannot move a variable that is very much
 * larger than another, and are ones in the last. */
enum { TW_LINE_RESTARTS = 2 };
void tw_line_restart_weights(size_t n, const double *x, int attempt, double *weights);

/* What `step` returns for its search's status. A stall on a minibatch does not end the run: the
 * point stays, and the next batch is tried. */
tw_status tw_line_outcome(const tw_run *run, tw_status status, const tw_point *at, tw_point *next);

TW_END_DECLS

#endif

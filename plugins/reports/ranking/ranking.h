/* The ranking's parts. A case is a problem, a seed and a target; each method gets a score on each
 * case, and the mean of those orders the methods. */
#ifndef RANKING_H
#define RANKING_H

#include "common/measure.h"

#define NO_ENTRY SIZE_MAX

/* What one run achieved. Less is better, and infinity is a failure. */
typedef struct outcome {
    double amounts[TARGET_COUNT]; /* the cost of each target, or the signed final value */
    double gap;                   /* (f - f*) / (f0 - f*) at the end; it breaks ties */
} outcome;

/* All that happened on one problem. */
typedef struct contest {
    const study_problem *problem;
    double best, lowest; /* f*, and the least feasible f seen, both as minimized */
    bool stated;
    double value_sign; /* times a final value gives its amount */
    double *seeds;     /* ascending; one stands for all where none mattered */
    size_t seed_count;
    size_t tuning, reported; /* the first seeds choose the settings, and the rest are reported */
    bool uneven;             /* the optimizers did not all run the same seeds */
    size_t lost_traces;
    outcome *outcomes; /* [entries][seeds] */
    size_t *chosen;    /* [methods] the entry of the best setting, or NO_ENTRY */
    size_t *settings;  /* [methods] how many it had to choose from */
    double *scores;    /* [methods][reported], each the mean over the targets */
} contest;

typedef struct interval {
    double low, high;
} interval;

/* A method's row in the ranking. */
typedef struct standing {
    size_t method, rank;
    double score, reached, gap; /* means over the problems */
    interval range;             /* of the score; NaN without repeats */
    interval behind;            /* of the score of the method above, less this one's */
    bool separated;             /* from the method above */
} standing;

typedef struct league {
    tw_scope *scope;
    study study;
    measure measure;
    contest *contests;   /* [problems] */
    standing *standings; /* [methods], the best first */
    double *work;        /* [2 * runs + problems] */
} league;

/* outcomes.c: fills the contest up to its outcomes, from the runs and their traces. */
tw_status contest_read(const league *l, contest *c, history *h);

/* scores.c */
tw_status contest_score(const league *l, contest *c);
tw_status league_order(league *l);
/* A method's amount, and its ratio to the least among the methods; `seed` counts reported ones. */
double contest_amount(const contest *c, size_t method, size_t seed, size_t target);
double contest_ratio(const league *l, const contest *c, size_t method, size_t seed, size_t target);

/* bootstrap.c: fills the standings' intervals. */
tw_status league_bootstrap(league *l);

/* profiles.c */
tw_status record_profiles(const league *l, tw_record *record);

/* warnings.c: appends sentences to a JSON list. */
tw_status league_warnings(const league *l, json_t *warnings);

/* ranking_table.c: the rows and the description, in the record and as the command prints them. */
tw_status record_table(const league *l, const json_t *warnings, tw_record *record);

#endif

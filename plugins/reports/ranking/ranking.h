/* The ranking's parts. A case is a problem, a seed and a target; each method gets a score on each
 * case, and the mean of those orders the methods. */
#pragma once

#include "common/measure.h"

#define NO_ENTRY SIZE_MAX

/* What one run achieved. Less is better, and infinity is a failure. */
typedef struct outcome {
    double amounts[TARGET_COUNT]; /* the cost of each target, or the signed final value */
    double gap;                   /* (f - f*) / (f0 - f*) at the end; it breaks ties */
} outcome;

static const outcome failure = {{INFINITY, INFINITY, INFINITY, INFINITY}, INFINITY};

/* The results on one problem. */
typedef struct comparison {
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
} comparison;

/* A method's row in the ranking. */
typedef struct rank_row {
    size_t method, rank;
    double score, reached, gap; /* means over the problems */
    double range[2];            /* of the score; NaN without repeats */
    double behind[2];           /* of the score of the method above, less this one's */
    bool separated;             /* from the method above */
} rank_row;

typedef struct ranking {
    tw_scope *scope;
    study study;
    measure measure;
    comparison *comparisons; /* [problems] */
    rank_row *rows;          /* [methods], the best first */
    double *work;            /* [2 * runs + problems] */
} ranking;

/* outcomes.c: fills the comparison up to its outcomes, from the runs and their traces. */
tw_status comparison_read(const ranking *l, comparison *c, history *h);

/* scores.c */
tw_status comparison_score(const ranking *l, comparison *c);
tw_status ranking_sort(ranking *l);
/* A method's outcome, and its cost over the least of all methods; `seed` counts reported ones. */
const outcome *comparison_outcome(const comparison *c, size_t method, size_t seed);
double comparison_ratio(const ranking *l, const comparison *c, size_t method, size_t seed,
                        size_t target);

/* bootstrap.c: fills the rows' intervals. */
tw_status ranking_bootstrap(ranking *l);

/* profiles.c */
void record_profiles(const ranking *l, tw_record *record);

/* warnings.c: adds them to the record and its summary. */
void ranking_warnings(const ranking *l, tw_record *record);

/* ranking_table.c: the rows and the description, in the record and as the command prints them. */
void record_table(const ranking *l, tw_record *record);
/* Into the scope. Without memory it gives "", and the report fails as it ends. */
TW_PRINTF(2, 3) char *format_text(const ranking *l, const char *format, ...);
/* A copy without the tabs and line ends that would break the printed table. */
const char *on_one_line(const ranking *l, const char *text);

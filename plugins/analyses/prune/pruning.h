/* The parts of `prune`: which weights go and how the others move, and retraining what is left. */
#pragma once

#include <talweg/kit/outer.h>

/* A model with some of its weights removed, which are 0 in x. */
typedef struct pruned {
    double *x;    /* [n] */
    size_t *left; /* [count] the places of the others, ascending */
    size_t count;
    double f, metrics[TW_MAX_METRICS];
} pruned;

typedef enum { OBS, OBD, MAGNITUDE } pruning_method;

/* Its vectors and matrices are over the weights left in `from`. */
typedef struct surgeon {
    pruning_method method;
    double alpha;
    const pruned *from;
    tw_outer *source;
    double *inverse;    /* [n x n] P, under OBS */
    double *base;       /* [n] the saliency is w^2 / (2 base); P's diagonal under OBS */
    double *w, *pivots; /* [n] the weights and `base` as a group's removals go on */
    double *columns;    /* [n x largest group] P less these columns' squares is the current P */
    bool *removed, *skipped; /* [n] */
} surgeon;

tw_status surgeon_open(surgeon *s, tw_run *run, pruning_method method, double alpha,
                       size_t largest_group);
/* Finds the curvature at a model, which stays as it is while the surgeon works from it. */
tw_status surgeon_update(surgeon *s, tw_run *run, const pruned *model, tw_point *point);
/* Removes the `group` least salient weights one by one, and fills x, left and count in `to`. The
 * `skip` least salient are skipped; so `group + skip` is at most the weights left. */
void surgeon_remove(surgeon *s, size_t n, size_t group, size_t skip, pruned *to);

/* The problem of the weights that are left, to retrain them. */
typedef struct reduced_problem {
    tw_run *run;
    const pruned *model;
    tw_point *whole; /* the latest point evaluated, with all n weights */
    tw_point *part;  /* the start and the result of a retraining */
    double *v, *hv;  /* [n] */
    double *h;       /* [n x n], or NULL for a large model */
} reduced_problem;

/* Its sizes and abilities, for tw_fits. */
tw_problem reduced_outline(const tw_problem *whole, size_t count);
tw_status reduced_open(reduced_problem *r, tw_run *run);
tw_status reduced_retrain(reduced_problem *r, const tw_node *optimizer, pruned *model);

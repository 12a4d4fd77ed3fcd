/* A Hessian estimator stands for a symmetric matrix B, near the Hessian of the objective with its
 * 1/N and its penalty. It gives the forms that come naturally to it, and the core derives the
 * others, through the n x n matrix where it must. */
#ifndef TALWEG_HESSIAN_H
#define TALWEG_HESSIAN_H

#include <talweg/run.h>

/* The uses of an estimator. */
enum {
    TW_USE_PRODUCT = 1,  /* B v */
    TW_USE_MATRIX = 2,   /* B */
    TW_USE_DIAGONAL = 4, /* B's diagonal */
    TW_USE_SOLVE = 8,    /* B^-1 v */
    TW_USE_INVERSE = 16  /* B^-1 */
};

typedef struct tw_hessian_plugin {
    TW_PLUGIN_MEMBERS;
    /* Optional. `uses` names the functions below that will be called; memory comes from `scope`. */
    tw_status (*init)(void *state, tw_scope *scope, tw_run *run, unsigned uses);
    /* Optional: moves to a point that has its gradient. The point stays as it is until the next
     * update, and the other functions get it as `at`. */
    tw_status (*update)(void *state, tw_run *run, const tw_point *at);
    /* At least one of product, matrix, solve and inverse. */
    tw_status (*product)(void *state, tw_run *run, const tw_point *at, const double *v, double *bv);
    tw_status (*matrix)(void *state, tw_run *run, const tw_point *at, double *b);
    tw_status (*diagonal)(void *state, tw_run *run, const tw_point *at, double *d);
    tw_status (*solve)(void *state, tw_run *run, const tw_point *at, const double *v, double *out);
    tw_status (*inverse)(void *state, tw_run *run, const tw_point *at, double *p);
} tw_hessian_plugin;

#define TW_HESSIAN(state, ...) TW_DESCRIPTOR(tw_hessian_plugin, TW_KIND_HESSIAN, state, __VA_ARGS__)

struct tw_estimator {
    tw_scope *scope; /* closing it frees the estimator */
    const char *name, *label;
    const tw_hessian_plugin *plugin; /* shows which forms are its own, and so cheap */
};

/* `uses` is all that the caller will ask for. TW_UNFIT, as from tw_fits, where the estimator does
 * not suit the problem or a matrix does not fit in memory. */
static inline tw_status tw_estimator_open(tw_run *run, const tw_node *spec, unsigned uses,
                                          tw_estimator **estimator)
{
    return run->scope->host->estimator_open(run, spec, uses, estimator);
}

/* Call at each new point; leave `at` unchanged while using the estimator there. */
static inline tw_status tw_estimator_update(tw_estimator *estimator, const tw_point *at)
{
    return estimator->scope->host->estimator_update(estimator, at);
}

static inline tw_status tw_estimator_product(tw_estimator *estimator, const double *v, double *bv)
{
    return estimator->scope->host->estimator_use(estimator, TW_USE_PRODUCT, v, bv);
}

static inline tw_status tw_estimator_matrix(tw_estimator *estimator, double *b)
{
    return estimator->scope->host->estimator_use(estimator, TW_USE_MATRIX, NULL, b);
}

static inline tw_status tw_estimator_diagonal(tw_estimator *estimator, double *d)
{
    return estimator->scope->host->estimator_use(estimator, TW_USE_DIAGONAL, NULL, d);
}

/* This and the inverse return TW_UNDEFINED where B is singular. */
static inline tw_status tw_estimator_solve(tw_estimator *estimator, const double *v, double *out)
{
    return estimator->scope->host->estimator_use(estimator, TW_USE_SOLVE, v, out);
}

static inline tw_status tw_estimator_inverse(tw_estimator *estimator, double *p)
{
    return estimator->scope->host->estimator_use(estimator, TW_USE_INVERSE, NULL, p);
}

#endif

/* A verdict says whether a point is a minimum of the problem as the user typed it. The core calls
 * it, outside the run's time and counters, and no optimizer can choose or overrule it. One instance
 * serves a run and those nested in it on the same problem. */
#ifndef TALWEG_VERDICT_H
#define TALWEG_VERDICT_H

#include <talweg/run.h>

/* The KKT conditions at a point, in the user's units; the largest entry of each. */
typedef struct tw_kkt {
    double stationarity, violation, sign, complementarity;
    bool feasible; /* whatever the units */
} tw_kkt;

typedef struct tw_finding {
    bool minimum;
    bool final;       /* a further step would add nothing */
    double distance;  /* the largest relative entry of the Newton step */
    char reason[320]; /* a clause, with the measure beside its threshold */
} tw_finding;

typedef struct tw_verdict_plugin {
    TW_PLUGIN_MEMBERS;
    tw_status (*init)(void *state, tw_run *run);
    /* Each iterate in turn; NULL where a nested run goes back to the start. */
    void (*follow)(void *state, const tw_point *point);
    bool (*is_short_step)(const void *state, const double *from, const double *to);
    /* The cheap test. Without a gradient, only the violation is a number. */
    tw_status (*measure)(void *state, const tw_point *point, tw_kkt *kkt);
    /* Likewise, and leaves in the point the better of its own multipliers and an estimate. */
    tw_status (*multipliers)(void *state, tw_point *point, tw_kkt *kkt);
    /* After either: whether a constraint is at one of its bounds, or past it. */
    bool (*is_active)(const void *state, const tw_point *point, size_t row);
    /* The full test. `goal_met` is for a point that has met the user's own goal. */
    tw_status (*test)(void *state, const tw_point *point, bool goal_met, tw_random *random,
                      tw_finding *finding);
    /* A clause if f falls without bound along a feasible ray, else NULL. */
    const char *(*unbounded)(void *state, const tw_point *point, bool last);
    /* A clause that names the constraints at fault at an infeasible point. */
    const char *(*conflict)(void *state, const tw_point *point);
} tw_verdict_plugin;

#define TW_VERDICT(state, ...) TW_DESCRIPTOR(tw_verdict_plugin, TW_KIND_VERDICT, state, __VA_ARGS__)

#endif

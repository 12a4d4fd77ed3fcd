/* The verdict: whether a point is a minimum of the problem as the user typed it.
 *
 * Its measure is the Newton step along the active constraints, relative to each variable's own
 * size. That is unchanged by the units of x, f and c and by an offset in f; it includes feasibility
 * and complementarity, as the step has to reach the constraints; and unlike the gradient it stays
 * long on a slope that only fades. */
#ifndef CORE_VERDICT_H
#define CORE_VERDICT_H

#include <talweg/plugin.h>

typedef struct judge judge;

typedef enum finding {
    FOUND_MINIMUM,
    FOUND_DESCENT,
    FOUND_SADDLE,
    FOUND_PLATEAU,
    FOUND_VIOLATION,
    FOUND_NOTHING /* the derivatives are not finite */
} finding;

typedef struct verdict {
    finding finding;
    double raw_distance; /* the largest relative entry of the step */
    double distance;     /* likewise, less what rounding in the gradient explains */
    bool polished;       /* a further step would add nothing */
    char reason[320];    /* a clause, with the measure beside its threshold */
} verdict;

/* Takes note of an iterate: the sizes that variables have had stand in for their units. */
void judge_follow(judge *j, const tw_point *point);
/* A nested run goes back to the start, so the way that others took says nothing of it. */
void judge_restart(judge *j);
bool judge_is_short_step(const judge *j, const double *from, const double *to);

/* The cheap test, with the point's multipliers or else estimated ones. Without a gradient, only
 * the violation is a number. */
tw_status judge_residuals(judge *j, const tw_point *point, tw_kkt *measured);
/* Likewise, and leaves in the point the better of its own multipliers and the estimate. */
tw_status judge_multipliers(judge *j, tw_point *point, tw_kkt *measured);
/* After either: whether a constraint is at one of its bounds, or past it. */
bool judge_is_active(const judge *j, const tw_point *point, size_t row);

/* The full test. `lenient` is for a point that has met the user's own goal. */
tw_status judge_point(judge *j, const tw_point *point, bool lenient, verdict *v);

/* Whether f falls without bound along a feasible ray from the point. The first looks only when x
 * has grown enormously since it last did. */
bool judge_has_run_away(judge *j, const tw_point *point);
bool judge_is_unbounded(judge *j, const tw_point *point);
const char *judge_runaway_reason(const judge *j);

/* A clause that names the constraints at fault at an infeasible point. */
const char *judge_conflict(judge *j, const tw_point *point);

#endif

/* A supervisor's workers: started with posix_spawn, as a fork would hang in OpenMP, and replaced
 * when they die. */
#ifndef CLI_CREW_H
#define CLI_CREW_H

#include "run/trace.h"

#include <sys/types.h>

typedef struct hand {
    pid_t process; /* or 0 */
    FILE *channel;
    int memory;
    trace *trace;
    bool busy, hung;
    size_t duty; /* the caller's number for what it is busy with */
} hand;

typedef struct crew {
    tw_scope *scope;
    json_t *briefing; /* a worker's first message */
    char **environment;
    hand *hands;
    size_t count;
    int interrupts; /* that have been passed on */
    double interrupted_at;
} crew;

/* The workers end when the scope closes. */
tw_status crew_open(tw_scope *scope, json_t *briefing, char **environment, size_t count,
                    crew **opened);

/* Takes over the request. Starts the worker if need be. */
tw_status crew_ask(crew *c, hand *h, size_t duty, json_t *request);

typedef struct reply {
    hand *hand;     /* NULL when nothing came in a tenth of a second */
    json_t *answer; /* the caller's; NULL if the worker was lost */
    tw_stop stop;   /* then: crashed or interrupted */
    char cause[200];
} reply;

/* An error that a worker reports is returned, with its message. */
tw_status crew_wait(crew *c, reply *r);

#endif

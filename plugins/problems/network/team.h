/* Threads that run one function together. A team of one costs nothing, where even an OpenMP region
 * of one thread would be felt in a step of a few microseconds. */
#pragma once

#include <omp.h>
#include <stddef.h>

typedef struct thread_team {
    size_t member, size;
} thread_team;

#define TEAM_OF_ONE ((thread_team){0, 1})

/* Returns how many threads took part, which is at most `wanted`. */
static inline size_t team_run(size_t wanted, void (*work)(void *, thread_team), void *argument)
{
    const int allowed = wanted > 1 ? omp_get_max_threads() : 1;
    size_t size = 1;
    if (allowed == 1) {
        work(argument, TEAM_OF_ONE);
        return size;
    }
#pragma omp parallel num_threads(wanted < (size_t)allowed ? (int)wanted : allowed)
    {
        const thread_team mine = {(size_t)omp_get_thread_num(), (size_t)omp_get_num_threads()};
        work(argument, mine);
        if (mine.member == 0)
            size = mine.size;
    }
    return size;
}

static inline void team_wait(thread_team team)
{
    if (team.size > 1) {
#pragma omp barrier
    }
}

typedef struct span {
    size_t first, end;
} span;

/* A member's contiguous share of `count` things, as in a static `parallel for`. */
static inline span team_share(thread_team team, size_t count)
{
    return (span){count * team.member / team.size, count * (team.member + 1) / team.size};
}

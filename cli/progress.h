/* One line on a terminal that shows how far the runs are. In a pipe it shows nothing. */
#pragma once

#include "cli/pool.h"
#include "pipeline/plan.h"

typedef struct progress {
    bool wanted, drawn;
    double began, last_drawn;
    size_t finished, total; /* runs */
} progress;

progress progress_begin(bool quiet, size_t total);
/* The workers' job numbers are those of runs; with no plan, the data is being read. */
void progress_draw(progress *p, const pool *c, const plan *pipeline);
/* Clears the line, and draws no more. */
void progress_end(progress *p);

/* The part of a run's record that describes its last point. */
#pragma once

#include "results/record.h"
#include "run/run.h"

/* Variables, metrics, constraints with their multipliers, the model, and what the problem adds. */
tw_status solution_record(run *r, const trace_row *last, record *into);

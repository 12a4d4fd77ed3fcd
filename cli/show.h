/* Results as text for a terminal. */
#pragma once

#include "cli/command.h"
#include "cli/table.h"

/* On standard output, as --json and --quiet ask. */
tw_status show_results(tw_scope *scope, const json_t *results, const char *folder,
                       const arguments *a);

/* Three digits and a unit. */
tw_number_text show_duration(double seconds);

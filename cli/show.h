/* Results as text for a terminal. */
#pragma once

#include "cli/command.h"

/* On standard output, as --json and --quiet ask. */
void show_results(const json_t *results, const char *folder, const arguments *a);

/* An object's text under `key`, or "". */
const char *text_of(const json_t *object, const char *key);

/* Three digits and a unit, into `text`. */
const char *show_duration(double seconds, char text[static 32]);

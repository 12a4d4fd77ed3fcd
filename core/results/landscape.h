/* The objective of a two-variable problem on a grid, for drawing the runs' paths over. */
#pragma once

#include "run/run.h"

/* A box is {least x, greatest x, least y, greatest y}. */
#define EMPTY_BOX NAN, NAN, NAN, NAN

/* Records as "box" what holds the start and the points that improve on it. */
void landscape_record_box(const trace *path, bool maximize, tw_record *into);
/* Widens a box to hold that of a run's record. */
void landscape_widen_box(const json_t *run_record, double box[4]);

/* Adds "landscape" to entry `number` of the results' problems, if the box is not empty. */
tw_status landscape_record(tw_scope *scope, const task *t, const double box[4], const char *folder,
                           size_t number, json_t *entry);

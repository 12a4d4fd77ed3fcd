/* A report turns stored results into a ranking, a page or a chart. */
#ifndef TALWEG_REPORT_H
#define TALWEG_REPORT_H

#include <talweg/descriptor.h>
#include <talweg/record.h>

typedef struct tw_results {
    const char *folder; /* the paths in `json` start here */
    const char *json;   /* results.json, with the records of the reports before this one */
} tw_results;

typedef struct tw_report_plugin {
    TW_PLUGIN_MEMBERS;
    /* The record goes into results.json under reports.NAME, and its files into the folder. */
    tw_status (*write)(void *state, tw_scope *scope, const tw_results *results, tw_record *record);
} tw_report_plugin;

#define TW_REPORTER(state, ...) TW_DESCRIPTOR(tw_report_plugin, TW_KIND_REPORT, state, __VA_ARGS__)

#endif

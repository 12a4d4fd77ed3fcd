/* An analysis studies a run's last point. */
#ifndef TALWEG_ANALYSIS_H
#define TALWEG_ANALYSIS_H

#include <talweg/run.h>

typedef struct tw_analysis_plugin {
    TW_PLUGIN_MEMBERS;
    /* `at` is evaluated on all rows. The run has counters of its own and no budget; run->start is
     * where the optimizer began. The core adds "use" and "seconds" to the record. */
    tw_status (*analyse)(void *state, tw_run *run, const tw_point *at, tw_record *record);
} tw_analysis_plugin;

#define TW_ANALYSIS(state, ...)                                                                    \
    TW_DESCRIPTOR(tw_analysis_plugin, TW_KIND_ANALYSIS, state, __VA_ARGS__)

#endif

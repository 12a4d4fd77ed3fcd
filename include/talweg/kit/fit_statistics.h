/* Standard errors, intervals and the covariance of a least-squares solution. */
#ifndef TALWEG_KIT_FIT_STATISTICS_H
#define TALWEG_KIT_FIT_STATISTICS_H

#include <talweg/plugin.h>

TW_BEGIN_DECLS

/* For the `describe` of a problem with residuals and named variables. With `noise_known` the
 * residuals are already divided by their deviations; otherwise their scatter gives the noise.
 *
 * Records "standard_errors", "intervals" (95%, as "low" and "high"), "degrees_of_freedom",
 * "residual_deviation", the files "covariance" and "residuals", and the summary's table. Where
 * the model is undefined or too large, the summary says so and the result is TW_OK. */
tw_status tw_describe_fit(tw_run *run, const tw_point *at, bool noise_known, tw_record *record);

TW_END_DECLS

#endif

#include "inspector/analysis/monitor/trend.h"

#include "support/address.h"

void trend_add(struct trend *trend, uint64_t value)
{
    if (trend->samples >> trend->stretch_shift == TREND_POINTS) {
        for (size_t i = 0; i < TREND_POINTS; i++)
            trend->points[i] =
                i < TREND_POINTS / 2 ? max_u64(trend->points[2 * i], trend->points[2 * i + 1]) : 0;
        trend->stretch_shift++;
    }
    size_t index = trend->samples >> trend->stretch_shift;
    trend->points[index] = max_u64(trend->points[index], value);
    trend->point_count = index + 1;
    if (!trend->samples++)
        trend->first = value;
    trend->last = value;
    trend->peak = max_u64(trend->peak, value);
}

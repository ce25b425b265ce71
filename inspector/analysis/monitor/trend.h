// The course of one figure over any number of samples, in a fixed size.
#ifndef INSPECTOR_ANALYSIS_MONITOR_TREND_H
#define INSPECTOR_ANALYSIS_MONITOR_TREND_H

#include <stddef.h>
#include <stdint.h>

enum {
    TREND_POINTS = 16
};

// Zero-initialise.
struct trend {
    uint64_t samples, first, last, peak;
    // The highest value in each of equal stretches, which double in length when they run out.
    uint64_t points[TREND_POINTS];
    size_t point_count;
    unsigned stretch_shift;
};

void trend_add(struct trend *trend, uint64_t value);

#endif

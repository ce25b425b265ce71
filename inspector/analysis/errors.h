// What can go wrong in an analysis.
#ifndef INSPECTOR_ANALYSIS_ERRORS_H
#define INSPECTOR_ANALYSIS_ERRORS_H

enum analysis_error {
    ERROR_NO_ROOM_FOR_COPY = 0x500,
    ERROR_GRAPH_TOO_BIG,
    ERROR_CANNOT_WATCH,
    ERROR_NO_PROBE_POINTS,
};

#endif

// The figures of a running process, read without stopping it.
#ifndef INSPECTOR_ANALYSIS_MONITOR_SAMPLES_H
#define INSPECTOR_ANALYSIS_MONITOR_SAMPLES_H

#include "inspector/access/process/vitals.h"
#include "inspector/model/decoder.h"
#include "inspector/model/probes.h"

struct sample {
    uint64_t time_ns; // since 1970
    uint64_t resident, managed, native, files;
    bool is_estimated; // the last three were carried forward from an earlier measurement
    uint64_t threads, descriptors;
    uint64_t collections; // since the process began

    // Since the sample before.
    uint64_t new_collections;
    double cpu;    // in cores
    double paused; // the share of the time that collections stopped the program
    bool lacks_paused;
};

struct sample_reading {
    uint64_t at_ns;
    struct vitals vitals;
    struct collector_counts counts;
};

// Its size never changes.
struct sample_source {
    struct decoder *decoder;
    struct sample_reading last;
    // Telling managed memory from native takes time in proportion to the heap, so it is rationed.
    struct sample_reading measured_at;
    struct residency measured;
    uint64_t measuring_ns, tried_at_ns;
};

bool samples_begin(struct sample_source *source, struct decoder *decoder, struct error *error);
// Fails, and leaves `sample` as it was, once the process has gone.
bool samples_take(struct sample_source *source, struct sample *sample, struct error *error);
// Replaces the last sample's estimates by a measurement, if one can be had.
void samples_confirm(struct sample_source *source, struct sample *sample);

#endif

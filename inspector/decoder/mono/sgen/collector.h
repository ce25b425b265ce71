// What the collector is doing, how it is set up and what it has counted.
#ifndef INSPECTOR_DECODER_MONO_SGEN_COLLECTOR_H
#define INSPECTOR_DECODER_MONO_SGEN_COLLECTOR_H

#include "inspector/decoder/mono/runtime.h"

// Inside a pause.
bool mono_is_collecting(struct mono *mono);
// From the first pause of a concurrent collection to the end of its last.
bool mono_is_marking(struct mono *mono);

enum stop_quality mono_judge_stop(struct mono *mono);

// The runtime's own statement of its version, for display only.
void mono_read_version(struct mono *mono, char *version, size_t size);

// Fills in the heap's collector, is_collecting, is_marking and counters.
void mono_describe_collector(struct mono *mono, struct heap *heap);

#endif

// The list of large objects. Each header is on a page of its own, so a long list is slow to read.
// It only grows between major collections, so what was read before a stop need not be read in it.
#ifndef INSPECTOR_DECODER_MONO_SGEN_LARGE_H
#define INSPECTOR_DECODER_MONO_SGEN_LARGE_H

#include "inspector/model/heap.h"

struct mono;

// Zero-initialise.
struct known_large_objects {
    uint64_t era;         // the stretch between major pauses that they are from; 0 if none
    uint64_t readings;    // how often the list was started afresh
    address_list entries; // of Mono's array of them; of its chain, only the first
    VECTOR(struct large_object) objects;
};

void mono_read_large_objects(struct mono *mono, struct heap *heap);
void mono_forget_large_objects(struct known_large_objects *known);

#endif

// Each collection's pinned objects, as the collections happen.
#ifndef INSPECTOR_ANALYSIS_PROFILE_PIN_WATCH_H
#define INSPECTOR_ANALYSIS_PROFILE_PIN_WATCH_H

#include "inspector/analysis/walk/census.h"
#include "inspector/model/decoder.h"

struct watch;

struct collection {
    uint64_t number;
    uint32_t generation;
    uint64_t time_ns;  // since 1970, when its pins were known
    object_list pins;  // largest first, without their bytes
    struct heap *heap; // owns their types, and says what was missed
    struct collection *next;
};

// Collections are queued as they come, so a slow reader never holds the target up. The watch lets
// go by itself after `most` of them. The decoder is the watch's until it is stopped.
struct watch *watch_start(struct decoder *decoder, uint64_t most, struct error *error);
void watch_stop(struct watch *watch);

// Waits for the next one. NULL once there were `most`, the target is gone, or the user cancels.
struct collection *watch_next(struct watch *watch);
// Once watch_next has ended: false if a collection may have passed unseen and unreported.
// `unseen` is how many are known to have, after the last that was given.
bool watch_was_whole(const struct watch *watch, uint64_t *unseen);

// Once watch_next has ended: the classes pinned in all that it gave, most often first.
const class_tally_list *watch_totals(struct watch *watch, uint64_t *collections);

void collection_destroy(struct collection *collection);

#endif

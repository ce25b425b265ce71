// Collections whose links lead round for ever, as they may once two threads have changed one
// together. No step of a change by one thread leaves such a cycle, so it is damage in any stop.
#ifndef INSPECTOR_ANALYSIS_DOTNET_VALUES_CYCLES_H
#define INSPECTOR_ANALYSIS_DOTNET_VALUES_CYCLES_H

#include "inspector/analysis/dotnet/values/collections.h"

// Of a Dictionary, a HashSet, a SortedSet, a SortedDictionary or a LinkedList.
bool collection_can_have_cycle(const struct collection *collection);
// False too if the search would take more than `most_items`, or bytes that cannot be had.
bool collection_has_cycle(struct values *values, const struct collection *collection,
                          uint64_t most_items);
// Adds a gap if it has one. Those too large to search quickly are passed over.
void collection_note_cycle(struct values *values, const struct collection *collection);

// Reads what the search needs and the pause left out. It is no longer of one moment, so a cycle
// that is then found is only a suspicion.
void collection_load_late(struct values *values, const struct collection *collection);

#endif

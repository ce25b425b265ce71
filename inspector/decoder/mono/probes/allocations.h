// What a hit in one of Mono's allocators allocates, and for whom. See struct probe_operations.
#ifndef INSPECTOR_DECODER_MONO_PROBES_ALLOCATIONS_H
#define INSPECTOR_DECODER_MONO_PROBES_ALLOCATIONS_H

#include "inspector/model/probes.h"

struct allocation_reader *mono_begin_allocations(struct decoder *decoder, struct heap *heap,
                                                 address_list *functions);
void mono_end_allocations(struct allocation_reader *reader);
void mono_refresh_allocations(struct allocation_reader *reader);
bool mono_read_allocation(struct allocation_reader *reader, const struct probe_hit *hit,
                          struct sampled_allocation *allocation);
bool mono_read_thread_bytes(struct allocation_reader *reader, address_t in_stack, uint64_t *bytes);

#endif

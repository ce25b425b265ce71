// What the parts of the reader of SGen share.
#ifndef INSPECTOR_DECODER_MONO_SGEN_INTERNAL_H
#define INSPECTOR_DECODER_MONO_SGEN_INTERNAL_H

#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/layout/stripped/rules.h"
#include "inspector/decoder/mono/metadata/root_names.h"
#include "inspector/decoder/mono/metadata/shapes.h"
#include "inspector/decoder/mono/sgen/layout.h"
#include "inspector/decoder/mono/stacks/thread_list.h"
#include "inspector/model/probes.h"

// The list of large objects. Each header is on a page of its own, so a long list is slow to read.
// It only grows between major collections, so what was read before a stop need not be read in it.
struct known_large_objects {
    uint64_t version;     // the stretch between major pauses that they are from; 0 if none
    uint64_t readings;    // how often the list was started afresh
    address_list entries; // of Mono's array of them; of its chain, only the first
    VECTOR(struct large_object) objects;
};

// Where the reading of the list of empty blocks stands.
struct empty_blocks {
    address_t next;
    uint64_t left;
};

struct sgen {
    struct sgen_layout layout;
    struct known_large_objects large;
    struct empty_blocks empty_blocks;
    uint64_t last_major_number; // major collections begun, as of the last pin queue read
};

static inline struct sgen *sgen_of(const struct mono *mono)
{
    return mono->collector_state;
}

static inline const struct sgen_layout *sgen_layout(const struct mono *mono)
{
    return &sgen_of(mono)->layout;
}

// SGen's own lists, read as in containers.h. Null elements are kept, so that indices hold.
bool sgen_read_array_list(struct mono *mono, address_t list, address_list *words);
bool sgen_read_pointer_queue(struct mono *mono, address_t queue, address_list *words);
// The address of one slot of an SgenArrayList, or 0.
address_t sgen_array_list_slot(struct mono *mono, address_t list, uint64_t index);

// What the collector is doing, how it is set up and what it has counted.
// Inside a pause.
bool sgen_is_collecting(struct mono *mono);
// From the first pause of a concurrent collection to the end of its last.
bool sgen_is_marking(struct mono *mono);
enum stop_quality sgen_classify_stop(struct mono *mono);
// Fills in the heap's collector, is_collecting, is_marking and counters.
void sgen_describe_collector(struct mono *mono, struct heap *heap);

// SGen's descriptors, which say how big an object is and which of its words are references.
enum {
    DESCRIPTOR_KIND_BITS = 3,
    DESCRIPTOR_KIND_MASK = (1 << DESCRIPTOR_KIND_BITS) - 1,
};
// Ascending byte offsets.
// Adds the offset of word `first_word + i` for each bit i that is set.
void sgen_add_bitmap(offset_vector *offsets, uint64_t bitmap, uint32_t first_word);
// The same for `count` bitmap words in the target. False if they are unreadable or absurdly many.
bool sgen_add_long_bitmap(struct mono *mono, offset_vector *offsets, address_t words,
                          uint64_t count);
// The same for an entry of the table of complex descriptors.
bool sgen_add_complex_bitmap(struct mono *mono, offset_vector *offsets, uint64_t index);
// As the decoder operation read_layout. Reads no name, so it needs no assembly file.
bool sgen_read_layout(struct mono *mono, struct heap *heap, address_t vtable,
                      struct type_layout *layout);

// The nursery, the major blocks and the large objects.
struct range sgen_nursery_range(struct mono *mono);
uint32_t sgen_block_size(struct mono *mono);
// Fills in the formats and the spaces, and validates them. Reads no block.
bool sgen_read_spaces(struct mono *mono, struct heap *heap, struct error *error);
// Adds the dirty cards, those of the mod-union tables included.
void sgen_read_cards(struct mono *mono, struct heap *heap);

void sgen_read_large_objects(struct mono *mono, struct heap *heap);
void sgen_forget_large_objects(struct known_large_objects *known);

// Memory that the collector holds and that no object occupies.
// Each empty block costs a read. So the pause covers only those that Mono would reuse first, and
// sgen_finish_areas follows the rest of the list after it.
void sgen_read_areas(struct mono *mono, struct heap *heap);
void sgen_finish_areas(struct mono *mono, struct heap *heap);

// The ranges that are registered as roots: statics, the runtime's tables and the host's own.
// Adds the roots that `heap->parts` asks for, and leaves their names to `namer`.
void sgen_read_roots(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                     struct root_namer *namer);

// GC handles and finalizers.
// Reads the kinds of handle that `heap->parts` asks for.
void sgen_read_handles(struct mono *mono, struct heap *heap);
void sgen_read_finalizers(struct mono *mono, struct heap *heap);

// The collector's own record of what it pinned.
void sgen_read_cemented(struct mono *mono, struct heap *heap);
void sgen_read_last_pins(struct mono *mono, struct heap *heap);
// As the decoder operations pinning_done_function and read_pin_queue.
address_t sgen_begin_watching_pins(struct decoder *decoder);
bool sgen_read_pin_queue(struct decoder *decoder, struct pin_queue *queue);

// A stop of the world that is still waiting for some threads.
// Sets each thread's stop_role, and execution.stop_milliseconds. `threads` has one entry for each
// of heap.threads.
void sgen_read_world_stop(struct mono *mono, struct heap *heap, const struct mono_thread *threads);

// What a hit in one of Mono's allocators allocates, and for whom. See struct probe_operations.
struct allocation_reader *sgen_begin_allocations(struct decoder *decoder, struct heap *heap,
                                                 address_list *functions);
void sgen_end_allocations(struct allocation_reader *reader);
void sgen_refresh_allocations(struct allocation_reader *reader);
bool sgen_read_allocation(struct allocation_reader *reader, const struct probe_hit *hit,
                          struct sampled_allocation *allocation);
bool sgen_read_thread_bytes(struct allocation_reader *reader, address_t in_stack, uint64_t *bytes);

// Mono's allocations and pauses, as they happen.
extern const struct probe_operations sgen_probe_operations;

// Finding SGen in a Mono that has no debug information, and checking what was found.
extern const struct rule SGEN_RULES[];
const char *sgen_find_failed_check(struct mono *mono);

#endif

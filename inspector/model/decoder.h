// The interface that each collector implements. One call runs at a time, but for read_block.
#ifndef INSPECTOR_MODEL_DECODER_H
#define INSPECTOR_MODEL_DECODER_H

#include "inspector/access/reader.h"
#include "inspector/model/block.h"

// The first member of each decoder's own state.
struct decoder {
    const struct decoder_operations *operations;
    struct target *target;
    const struct arch *arch; // the target's
    struct symbols *symbols;
    struct reader *reader; // its cache is dropped at each new stop, and kept past the resume
    // As of the last read_spaces; 0 if unknown. While the first stays the same, so does the layout
    // and name of every type. While the second does, no large object has been freed.
    uint64_t type_version, large_object_version;
    bool is_snapshot, has_checksums;
};

enum stop_quality {
    STOP_EXACT,
    STOP_IN_ALLOCATOR, // walkable, but the newest objects may be missed or imagined
    STOP_IN_COLLECTION,
    STOP_NOT_MADE, // the target ran on while it was read
};

// How long the types that a stop saw can be trusted to stay readable after it.
enum type_lifetime {
    TYPES_STAY,
    TYPES_MAY_GO,      // some could be unloaded, but the program has never done so
    TYPES_COME_AND_GO, // it has, or is about to
};

struct decoder_operations {
    void (*destroy)(struct decoder *decoder);

    // While the target waits; these are quick, and leave to later whatever cannot change.
    enum stop_quality (*classify_stop)(struct decoder *decoder);
    // Fills what heap.h marks as always read, and ends with heap_validate_spaces. It is also
    // called on the running target just before a stop, for an estimate and to learn ahead.
    bool (*read_spaces)(struct decoder *decoder, struct heap *heap, struct error *error);
    // Fills the lists of `heap->parts`. What cannot be read becomes a gap.
    void (*read_parts)(struct decoder *decoder, struct heap *heap);

    // Completes `block`, which is zero but for its address and bytes. It runs on every core, in the
    // pause or after it, so it reads only those bytes and what read_spaces kept. False, with no
    // slots, if the header is damaged.
    bool (*read_block)(const struct heap *heap, size_t index, struct block *block);

    // Both are NULL if types are never unloaded. The first is for the stop; the second says whether
    // any type has been freed since.
    enum type_lifetime (*classify_types)(struct decoder *decoder);
    bool (*has_freed_types)(struct decoder *decoder);

    // Right after the resume: fills in the names that read_parts left out. May be NULL.
    void (*name_parts)(struct decoder *decoder, struct heap *heap);

    // At any time. Results are allocated in the heap's arena.
    // False if `key` is no plausible type. The caller checks the layout for consistency.
    bool (*read_layout)(struct decoder *decoder, struct heap *heap, address_t key,
                        struct type_layout *layout);
    // Never NULL: a name that cannot be had is a placeholder and a gap.
    const char *(*read_name)(struct decoder *decoder, struct heap *heap, address_t key);
    // Fills `fields`, `field_count` and `element`.
    void (*read_fields)(struct decoder *decoder, struct heap *heap, struct heap_type *type);

    // As heap_source_at and heap_source_of_await, and never in the pause. Each may be NULL.
    struct source_place (*locate_code)(struct decoder *decoder, struct heap *heap, address_t ip);
    struct source_place (*locate_await)(struct decoder *decoder, struct heap *heap,
                                        address_t type_key, uint32_t state);

    // Right after the resume: fills in the `arguments` of frames. May be NULL.
    void (*read_arguments)(struct decoder *decoder, struct heap *heap);

    // How many exceptions the program has thrown; the count wraps. It needs no stop. May be NULL.
    bool (*count_throws)(struct decoder *decoder, uint32_t *count);

    // A function that each collection enters with its pin queue complete, or 0. Both of these
    // are NULL if the collector moves nothing.
    address_t (*pinning_done_function)(struct decoder *decoder);
    // At the entry of that function. False if this entry is not the one to report.
    bool (*read_pin_queue)(struct decoder *decoder, struct pin_queue *queue);

    const struct probe_operations *probes; // see probes.h; NULL for a snapshot
};

// Each collector has one of these. `base` has all but the operations filled in. If the target has
// no such collector it returns NULL and leaves the error's cause empty.
typedef struct decoder *decoder_constructor(const struct decoder *base, struct error *error);

#endif

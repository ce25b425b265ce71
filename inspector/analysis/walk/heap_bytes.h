// The bytes of the heap: in place in a core, or read from a process on first use and then kept.
//
// Threads may use a heap_bytes at once as long as each keeps to its own blocks and large objects.
#ifndef INSPECTOR_ANALYSIS_WALK_HEAP_BYTES_H
#define INSPECTOR_ANALYSIS_WALK_HEAP_BYTES_H

#include "inspector/access/target.h"
#include "inspector/analysis/walk/copy_buffer.h"
#include "inspector/analysis/walk/guest_types.h"
#include "inspector/analysis/walk/object.h"
#include "inspector/analysis/walk/prefetch_objects.h"

#include <sys/uio.h>

enum {
    MAX_DAMAGE_KEPT = 100000
};

enum damage_kind {
    DAMAGE_TYPE,
    DAMAGE_SIZE,
    DAMAGE_BLOCK_HEADER
};

// Something that should have been an object, or a block, and was not.
struct damage {
    address_t address;
    enum damage_kind kind;
    uint64_t value;         // the first word, or the size
    struct heap_type *type; // if the first word named one
};

struct large_bytes {
    const uint8_t *bytes;
    uint64_t capacity;
    bool is_whole;
    range_list loaded; // until it is whole: the offsets read past the header, ascending and apart
};

struct heap_bytes {
    struct heap *heap;
    struct target *target;
    struct copy_buffer *copy; // if set, walking the heap keeps what it reads there
    // The process has run on since its spaces were listed, so what is read now may be anything,
    // and says nothing about the heap's health.
    bool target_has_resumed;
    bool is_read_once; // no later pass will want what a walk of the whole heap reads

    const uint8_t *nursery;
    address_t nursery_end; // of the bytes that could be read
    bool nursery_is_exact; // it was copied before the process ran on
    const uint8_t **blocks;
    struct large_bytes *large;
    prefetched_list
        prefetched; // large objects that are known to be what they were before the pause
    struct guest_types guests;

    pthread_mutex_t lock; // guards the rest
    VECTOR(struct iovec) allocations;
    struct arena small_allocations;
    VECTOR(struct damage) damage; // the first MAX_DAMAGE_KEPT
    struct map damaged_addresses;
    uint64_t dangling; // references in live objects that lead to no object; counted with the graph
    address_list nursery_starts;
    bool has_nursery_starts;
};

// Takes `copy`, which may be NULL.
struct heap_bytes *heap_bytes_create(struct heap *heap, struct target *target,
                                     struct copy_buffer *copy);
void heap_bytes_destroy(struct heap_bytes *heap_bytes);

// Each returns NULL, and adds a gap, if the bytes cannot be had.
// Indexed from the nursery's start, up to `nursery_end`. Only its runs are sure to be there.
const uint8_t *heap_bytes_nursery(struct heap_bytes *heap_bytes);
const uint8_t *heap_bytes_block(struct heap_bytes *heap_bytes, size_t index);
// The first MAX_HEADER_SIZE bytes at least, or all of a smaller one.
const uint8_t *heap_bytes_large_header(struct heap_bytes *heap_bytes, size_t index);

// Sets `bytes[i]` for `count` blocks with as few reads as possible. What is not kept is put in
// `scratch`, which has room for them all.
void heap_bytes_stream_blocks(struct heap_bytes *heap_bytes, size_t first, size_t count,
                              uint8_t *scratch, const uint8_t **bytes);
// As heap_bytes_large_header, but into `scratch` if heap_bytes is read once.
const uint8_t *heap_bytes_stream_large_header(struct heap_bytes *heap_bytes, size_t index,
                                              uint8_t *scratch);
// Says that streamed blocks were dealt with, so that a core's pages need not stay in our memory.
void heap_bytes_release_blocks(struct heap_bytes *heap_bytes, size_t first, size_t count);

// Whether the block, large object or nursery that `address` lies in was read in the pause, or
// needs none. A large object counts once its header was.
bool heap_bytes_has_region(const struct heap_bytes *heap_bytes, address_t address);

// Makes the bytes at `offsets` of an object readable; `object->bytes` may move. Once the process
// has resumed, it succeeds only for bytes that were loaded before.
bool heap_bytes_load_part(struct heap_bytes *heap_bytes, struct object *object,
                          struct range offsets);
bool heap_bytes_load(struct heap_bytes *heap_bytes, struct object *object);
// Lets those two succeed after the resume, for the first `size` bytes of an object that the program
// cannot change, such as a string. It reads them now, unless the object has been freed.
void heap_bytes_load_constant(struct heap_bytes *heap_bytes, const struct object *object,
                              uint64_t size);

// Holds all of a snapshot to its checksums, and adds a gap if it is damaged. False if cancelled.
bool heap_bytes_check_file(struct heap_bytes *heap_bytes, struct error *error);
void heap_bytes_note_missing(struct heap_bytes *heap_bytes, enum space space);
void heap_bytes_note_damage(struct heap_bytes *heap_bytes, struct damage damage);

#endif

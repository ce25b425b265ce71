/*
 * Everything that a reader outside the process sees, starting from `tenure_heap`. Readers find
 * members and enumerators by name in DWARF, so members may be moved or added freely; renaming one,
 * or changing what it means, needs a new TENURE_LAYOUT_VERSION.
 *
 * The invariants stated here hold at every instruction of every thread, except while `phase` is
 * TENURE_PHASE_PAUSE or `busy` is set.
 */
#ifndef TENURE_LAYOUT_H
#define TENURE_LAYOUT_H

#include <pthread.h>
#include <sys/types.h>

#ifndef TENURE_ACCESSORS_ONLY
#define TENURE_ACCESSORS_ONLY /* the library indexes no object across a safepoint */
#endif
#include "target-runtime/include/tenure.h"
#include "target-runtime/src/arch/arch.h"

/* -DTENURE_LAYOUT_PADDING=N moves every member, to prove that a reader assumes no offset. */
#ifdef TENURE_LAYOUT_PADDING
#define TENURE_PADDING char layout_padding[TENURE_LAYOUT_PADDING];
#else
#define TENURE_PADDING
#endif

/* A dense array. An item is complete before `count` covers it; `items` may be NULL when empty. */
#define TENURE_TABLE(type)                                                                         \
    struct {                                                                                       \
        TENURE_PADDING                                                                             \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

enum {
    TENURE_LAYOUT_VERSION = 5,
    TENURE_BLOCK_SIZE = 16384,
    TENURE_CARD_SIZE = 1 << TENURE_CARD_SHIFT,
    TENURE_CARDS_PER_BLOCK = TENURE_BLOCK_SIZE / TENURE_CARD_SIZE,
    TENURE_STRIP_SIZE = 1 << TENURE_STRIP_SHIFT,
    TENURE_MARK_WORDS = TENURE_BLOCK_SIZE / 8 / 64,
    TENURE_MIN_FRAGMENT_SIZE = 512,
    TENURE_SAVED_REGISTERS = ARCH_SAVED_REGISTERS,
    TENURE_HANDLE_KINDS = 3,
    TENURE_MAX_MAPPINGS = 128,
    TENURE_TRACE_EVENTS = 32,
    TENURE_TRACE_REFERRERS = 16,
};

/* Empty if end <= start. */
struct tenure_range {
    TENURE_PADDING
    uintptr_t start;
    uintptr_t end;
};

/* ---- Objects ---- */

/*
 * An object is 8-aligned. Its first word, under TENURE_CLASS_MASK, is its descriptor's address.
 * Its size is api.base_size + api.element_size * tenure_array.length, rounded up to 8; there is no
 * length where element_size is 0. The smallest object is 8 bytes.
 */
#define TENURE_FORWARDED UINT64_C(1) /* in a pause only: the masked word is the copy's address */
/* In the nursery: this is where the object stays in an even- or odd-numbered collection.
 * One that has both bits is dormant, and stays there without being pinned anew. */
#define TENURE_SETTLED_EVEN UINT64_C(2)
#define TENURE_SETTLED_ODD UINT64_C(4)
#define TENURE_AGE_SHIFT 48 /* collections survived, in the nursery */
#define TENURE_MAX_AGE 15
#define TENURE_LARGE_MARK (UINT64_C(1) << 52)
#define TENURE_CEMENT_SHIFT 53 /* this bit and those above it are cement.h's, in the nursery */

struct tenure_field_info {
    TENURE_PADDING
    const char *name;
    enum tenure_type type;
    uint32_t offset; /* from the start of the object, or of the element */
};

/* A slot that is not a strong reference: a value, a weak slot or an ephemeron. */
struct tenure_special_slot {
    TENURE_PADDING
    enum tenure_type type;
    uint32_t offset;
};

/* Immutable, and allocated with malloc like all that it points to. */
struct tenure_descriptor {
    TENURE_PADDING
    struct tenure_class api; /* name, base_size, element_size; elements start at base_size */
    bool has_references;     /* of any kind */
    bool has_more_slots;     /* than reference_offsets lists: in elements, or special ones */
    bool has_special_slots;
    uint8_t bin;                   /* major.h's, for a small class that is no array */
    enum tenure_type element_type; /* TENURE_NONE unless an array */
    uint32_t reference_count;
    uint32_t element_reference_count; /* an array of references has one, at offset 0 */
    uint32_t *reference_offsets;      /* both lists ascend */
    uint32_t *element_reference_offsets;
    uint64_t reference_map; /* bit offset / 4 for each slot of a small, plain class; or else 0 */
    uint32_t field_count;   /* an array may have fields too, before its elements */
    uint32_t element_field_count;
    struct tenure_field_info *fields;
    struct tenure_field_info *element_fields;
    uint32_t special_count;
    uint32_t element_special_count;
    struct tenure_special_slot *special_slots;
    struct tenure_special_slot *element_special_slots;
    const struct tenure_descriptor *base; /* or NULL; `fields` starts with its fields */
    const char *named_by;                 /* or NULL */
    const char *element_named_by;         /* or NULL */
};

/* As a tenure_tag. */
struct tenure_tag_info {
    TENURE_PADDING
    const char *name;
    enum tenure_type type;
    uint64_t mask;
    uint64_t bits;
    uint64_t payload;
    uint64_t bias;
};

/*
 * A value refers to an object if the first tag that fits it has the type TENURE_REFERENCE and
 * (value & address_mask) lies in the reservation. Any word that is scanned conservatively is taken
 * for the address (word & (address_mask | 7)), whatever its tag.
 */
struct tenure_values {
    TENURE_PADDING
    uint64_t address_mask;
    uint64_t cleared;
    TENURE_TABLE(struct tenure_tag_info) tags;
};

/* ---- Spaces: one reservation holds the nursery, then blocks upwards and large objects down ----
 */

/*
 * The holes are `fragments` and each thread's TLAB; they hold stale bytes, and may overlap while a
 * TLAB is being cut. Outside them a zero word is skipped, an object whose descriptor is `filler`
 * is stepped over, and anything else is an object. Survivors are copied into fragments, and unused
 * PLAB tails become fragments or fillers before the pause ends.
 */
struct tenure_nursery {
    TENURE_PADDING
    uintptr_t start;
    uintptr_t end;          /* moves in a pause, as pins take room and give it back */
    size_t size;            /* as it was set at start-up */
    size_t committed_bytes; /* counts against the heap's limit; at least `size` */
    TENURE_TABLE(struct tenure_range) fragments; /* ascending; used from the start; may be empty */
    const struct tenure_descriptor *filler;
    size_t min_fragment_size; /* a smaller gap between survivors becomes a filler */
    size_t survivor_reserve;  /* a collection starts when only this much is free */
    size_t tlab_size;
    size_t plab_size;
    uint32_t tenuring_age;
    /* Ascending. So many old objects refer to these that they stay pinned, and need no cards. */
    TENURE_TABLE(void *) cemented;
    /* Most objects survive, so threads may allocate this many more bytes in blocks instead. */
    size_t bytes_to_pretenure;
    bool degraded; /* pins left no room, so small objects are allocated in the major heap */
};

enum tenure_block_state {
    TENURE_BLOCK_SWEPT, /* a slot is free if its first word is 0 or points into the block */
    TENURE_BLOCK_NEEDS_SWEEPING, /* only marked slots are objects; free_list is NULL */
    TENURE_BLOCK_SWEEPING,       /* likewise, but free_list may be anything */
};

enum tenure_evacuation {
    TENURE_EVACUATION_NONE,
    TENURE_EVACUATION_PLANNED, /* the objects leave in the pause that ends this major collection */
    TENURE_EVACUATION_STOPPED, /* in a pause only: the rest stay, for a pin or for want of memory */
};

/* Slot i is at block + layout.first_slot_offset + i * slot_size. */
struct tenure_block {
    TENURE_PADDING
    uint32_t slot_size;
    uint32_t slot_count;
    enum tenure_block_state state;
    enum tenure_evacuation evacuation;
    bool pinned; /* reserved for objects that never move */
    bool has_references;
    bool has_pinned;  /* held a pinned object in the latest major collection */
    bool is_to_space; /* was filled by the latest major collection's evacuation */
    uint16_t size_class;
    uint16_t used_slots; /* marked at the last collection, or slot_count once allocated from */
    void *free_list;     /* linked by first words; may lack slots that a thread is filling */
    struct tenure_block *next_available;
    uint8_t mod_union[TENURE_CARDS_PER_BLOCK]; /* non-zero: to rescan before marking ends */
    uint64_t marks[TENURE_MARK_WORDS];         /* bit (object - block) / 8; stale once SWEPT */
};

/* On a cache line, so that no slot of 16, 32 or 64 bytes straddles two. */
#define TENURE_FIRST_SLOT_OFFSET ((sizeof(struct tenure_block) + 63) & ~(size_t)63)

struct tenure_large_object {
    TENURE_PADDING
    void *object; /* aligned to 4 KiB */
    size_t size;
    uint8_t *mod_union; /* byte (slot - object) / 512; NULL if the class has no references */
};

/* The part of the reservation that a space has used so far. It and its cards are readable. */
struct tenure_extent {
    TENURE_PADDING
    uintptr_t start;
    uintptr_t end;
    size_t committed_bytes; /* taken from the system and not given back */
    size_t used_bytes;      /* in the blocks or pages that are in use */
};

struct tenure_major {
    TENURE_PADDING
    struct tenure_extent extent;
    TENURE_TABLE(struct tenure_block *) blocks; /* those in use, unordered */
    uint64_t *marks; /* unfinished, while marking: bit (object - extent.start) / 8; not in cores */
};

struct tenure_large {
    TENURE_PADDING
    struct tenure_extent extent;
    TENURE_TABLE(struct tenure_large_object) objects; /* unordered; the dead leave in the pause */
};

/*
 * The card of a slot has the index ((slot - origin) >> 9) & mask, which no other card shares. It is
 * dirty if its byte in `bytes` is not zero. Every old slot that refers to the
 * nursery has a dirty card, unless its target is cemented or a running thread is between its store
 * and its card. Only the cards of the two extents are mapped; the nursery has none.
 */
struct tenure_cards {
    TENURE_PADDING
    uint8_t *bytes; /* only the dirty strips of a dirty card are scanned */
    /* Index (slot - origin) >> 7. The first is for minor collections, the second for the marker. */
    uint8_t *young_strips;
    uint8_t *unmarked_strips;
    uintptr_t origin;
    uintptr_t mask;
};

/* ---- Threads and roots. Roots and handles hold full pointers, even in a compressed heap. ---- */

struct tenure_method {
    TENURE_PADDING
    const char *name;
    uint64_t calls;
    uint64_t compilations;
    uint64_t compile_ns;
};

struct tenure_frame {
    TENURE_PADDING
    struct tenure_method *method;
    bool compiling;
    uint64_t start_ns; /* if compiling */
};

enum tenure_thread_state {
    TENURE_THREAD_RUNNING,  /* its real registers and stack pointer count */
    TENURE_THREAD_BLOCKING, /* in tenure_call_blocking() */
    TENURE_THREAD_PARKED,   /* at a safepoint, collecting or waiting for a collection to end */
};

/*
 * A stack. While no thread is on it, a collection scans [stack_pointer, stack_end) and the
 * registers. A thread that is switching is still on the old stack after `fiber` names the new one,
 * and until it arrives both have a stack_pointer.
 */
struct tenure_fiber {
    TENURE_PADDING
    const char *name; /* NULL for a thread's own stack */
    uintptr_t stack_start;
    uintptr_t stack_end;
    uintptr_t stack_pointer; /* 0 if it is running, new, or was left by a jump */
    uintptr_t resume_address;
    uintptr_t saved_registers[TENURE_SAVED_REGISTERS];
    void *fake_stack;
    bool is_current; /* on some thread */
    size_t position; /* in tenure_heap.fibers */

    /* These are sleepers.h's. */
    size_t awake_position;
    uint64_t last_active; /* the number of a collection */
    size_t patience;      /* further collections for which it must be idle before it sleeps */

    /* As in tenure_mutator, which has them while the fiber is current. */
    struct tenure_frame *frames;
    size_t frame_count;
    size_t frame_capacity;
    size_t frames_dropped;
};

/* How many of a thread's allocations go by between calls of a hook; see records/hooks.h. */
struct tenure_hook_pace {
    uint32_t to_skip;
    uint32_t mean_skip;
    uint32_t streak; /* of calls in quick succession */
    uint32_t random;
    uint32_t period, in_period; /* the number of a stretch of time, and its allocations so far */
    uint64_t called_ns;
};

struct tenure_mutator {
    TENURE_PADDING
    struct tenure_thread api;
    uintptr_t tlab_start;
    uintptr_t tlab_end; /* the hole is [api.next, tlab_end), if that is not empty or inverted */
    struct tenure_cursors *cursors; /* while it allocates in blocks; pretenuring.h's */
    struct tenure_mutator *next;
    pid_t tid;
    pthread_t pthread;
    const char *name;
    uintptr_t stack_start; /* the lowest address */
    uintptr_t stack_end;
    struct tenure_fiber own_stack;
    struct tenure_fiber *fiber; /* the current one, which may be `own_stack` */

    /* Unless RUNNING, a collection scans [stack_pointer, fiber->stack_end) and the registers
     * that the processor's file in arch/ lists. One is the `data` of a blocking call, or else 0. */
    enum tenure_thread_state state;
    uintptr_t stack_pointer;
    uintptr_t saved_registers[TENURE_SAVED_REGISTERS];
    uintptr_t resume_address;
    /* Where a compiler's instrumentation keeps locals instead; these are scanned too. */
    struct tenure_range unsafe_stack; /* SafeStack's, as of the last safepoint */
    void *fake_stack;             /* AddressSanitizer's, whose frames the real stack points at */
    uintptr_t limit_when_running; /* api.limit, which is 0 during a blocking call */

    size_t uncounted_finalizers; /* that it has run, and that the stats still lack */
    uintptr_t finalizer_frame;   /* on the stack, while `finalizing` is set */
    void *finalizing; /* a strong root: the object whose finalizer this thread is running */

    struct tenure_frame *frames; /* outermost first; kept under TENURE_RECORD_SITES only */
    size_t frame_count;
    size_t frame_capacity;
    size_t frames_dropped; /* innermost frames that did not fit */

    bool was_named; /* on standard error, for holding up a collection */

    uint64_t retired_tlab_bytes; /* allocated in the TLABs that it no longer has, or pretenured */
    uint64_t old_objects;        /* allocated outside the nursery */
    struct tenure_hook_pace buffer_pace, old_object_pace;
};

enum tenure_root_kind {
    TENURE_ROOT_GLOBAL,       /* one precise word */
    TENURE_ROOT_PRECISE,      /* a range of them */
    TENURE_ROOT_CONSERVATIVE, /* a range of words that pin */
    TENURE_ROOT_VALUES,       /* a range of tagged values */
    TENURE_ROOT_STATIC,       /* `start` is an object outside the heap, and its slots are roots */
};

struct tenure_root {
    TENURE_PADDING
    const char *name;
    enum tenure_root_kind kind;
    void **start;
    size_t words;
    /* If not NULL, the range is [*start, *end_variable) and `words` is 0. */
    void **end_variable;
};

/* An odd slot is free. Any other is a handle, to NULL or to an object. */
struct tenure_handles {
    TENURE_PADDING
    TENURE_TABLE(uintptr_t) slots;
    size_t first_free; /* index + 1; a free slot holds the next such number * 2 + 1 */
    size_t old_count;  /* none of the first so many slots holds a young object */
};

struct tenure_finalizable {
    TENURE_PADDING
    void *object;
    tenure_finalizer *function;
    void *data;
};

struct tenure_finalizers {
    TENURE_PADDING
    TENURE_TABLE(struct tenure_finalizable) registered; /* these keep nothing alive */
    TENURE_TABLE(struct tenure_finalizable) ready;      /* strong roots; run from the end */
    struct tenure_mutator *thread; /* the finalizer thread, if one has been started */
};

/* ---- Records. Sums may lag by the one allocation that each thread has in progress. ---- */

enum tenure_placement {
    TENURE_IN_PLAB,      /* the promotion buffer that was already open */
    TENURE_IN_NEW_PLAB,  /* for a tenured object, a PLAB is the free slots of one block */
    TENURE_OUTSIDE_PLAB, /* too big for one */
};

/* One copy of an object out of its place in the nursery. */
struct tenure_promotion {
    TENURE_PADDING
    const struct tenure_descriptor *descriptor;
    uint64_t collection;
    uint32_t size;
    uint32_t age; /* counting this collection, so at least 1 */
    bool tenured;
    enum tenure_placement placement;
    uint32_t plab_size; /* of a new PLAB, or else 0 */
};

struct tenure_promotion_sum {
    TENURE_PADDING
    const struct tenure_descriptor *descriptor;
    uint32_t age;
    bool tenured;
    uint64_t objects;
    uint64_t bytes;
    uint64_t new_plabs;
    uint64_t new_plab_bytes;
    uint64_t outside_plab; /* objects */
};

struct tenure_site {
    TENURE_PADDING
    const struct tenure_descriptor *descriptor;
    const struct tenure_method *method; /* NULL if the thread's call stack was empty */
    bool compiling;
    uint64_t objects;
    uint64_t bytes;
};

enum tenure_trace_kind {
    TENURE_TRACE_ALLOCATED,
    TENURE_TRACE_PINNED,
    TENURE_TRACE_MOVED, /* within the nursery */
    TENURE_TRACE_TENURED,
    TENURE_TRACE_EVACUATED,
    TENURE_TRACE_DIED,
};

struct tenure_trace_event {
    TENURE_PADDING
    enum tenure_trace_kind kind;
    enum tenure_space space; /* space and address are the object's after the event */
    uintptr_t address;
    uint64_t collection; /* for ALLOCATED, the latest one before it */
};

/* An unreachable object that still pointed at the traced one. Its address is history. */
struct tenure_trace_referrer {
    TENURE_PADDING
    uintptr_t address;
    const struct tenure_descriptor *descriptor;
    uint64_t offset; /* of the slot */
};

struct tenure_traced {
    TENURE_PADDING
    uint64_t number;
    const struct tenure_descriptor *descriptor; /* NULL until it is allocated */
    uint64_t size;
    void *object;     /* NULL before its birth and after its death; not a root */
    uint64_t died_in; /* a collection's number, or 0 */
    uint32_t event_count;
    uint32_t referrer_count;
    uint64_t events_dropped; /* once `events` is full, each new one replaces the last */
    uint64_t referrers_dropped;
    struct tenure_trace_event events[TENURE_TRACE_EVENTS];
    struct tenure_trace_referrer referrers[TENURE_TRACE_REFERRERS];
};

struct tenure_records {
    TENURE_PADDING
    bool promotions_enabled;
    bool sites_enabled;
    bool trace_enabled;

    /* A ring of the latest copies: once it is full, the oldest is at promotions_dropped % count. */
    TENURE_TABLE(struct tenure_promotion) promotions;
    uint64_t promotions_dropped;
    /* Every copy, whether or not it is still in the ring, by class, age and `tenured`. */
    TENURE_TABLE(struct tenure_promotion_sum) promotion_sums;
    uint64_t promotion_sums_dropped; /* copies for which there was no row */

    TENURE_TABLE(struct tenure_site) sites;
    uint64_t sites_dropped; /* allocations for which there was no row or no frame */
    TENURE_TABLE(struct tenure_method *) methods;

    uint64_t allocation_count;
    TENURE_TABLE(struct tenure_traced) traced;
    uint64_t traced_dropped; /* requests for which there was no row */
};

/* ---- The heap ---- */

enum tenure_phase {
    TENURE_PHASE_UNINITIALIZED, /* nothing but `layout` means anything */
    TENURE_PHASE_IDLE,
    TENURE_PHASE_MARKING, /* walkable; the marker keeps its marks apart from the blocks */
    TENURE_PHASE_PAUSE,
};

/* Constants, as data because DWARF keeps no macros. */
struct tenure_layout {
    TENURE_PADDING
    uint32_t version;
    uint64_t class_mask;
    uint64_t forwarded_bit;
    uint32_t age_shift;
    uint32_t age_mask;      /* after the shift */
    uint32_t length_offset; /* of an array's 32-bit length */
    uint32_t max_small_size;
    uint32_t block_size;
    uint32_t first_slot_offset;
    uint32_t card_shift;
    uint32_t reference_shift;
};

struct tenure_heap {
    TENURE_PADDING
    struct tenure_layout layout;
    char release[16]; /* of the library, as text */
    enum tenure_phase phase;
    bool busy; /* for a few instructions, while a table is rearranged */

    bool concurrent;
    bool evacuation;
    bool compressed; /* a reference is 32 bits: 0, or reference_base + (bits << reference_shift) */
    uintptr_t reference_base;
    size_t max_heap_size;
    const char *limit_source; /* what set max_heap_size, in words */
    struct tenure_range reservation;

    struct tenure_nursery nursery;
    struct tenure_major major;
    struct tenure_large large;
    struct tenure_cards cards;

    TENURE_TABLE(struct tenure_descriptor *) classes; /* without the filler */
    struct tenure_values values;
    struct tenure_mutator *threads;
    TENURE_TABLE(struct tenure_fiber *) fibers; /* without the threads' own stacks */
    TENURE_TABLE(struct tenure_root) roots;
    struct tenure_handles handles[TENURE_HANDLE_KINDS]; /* by enum tenure_handle_kind */
    struct tenure_finalizers finalizers;

    /* The collection in progress, or else the last. Starting to mark concurrently is a minor one.
     */
    uint64_t collection; /* from 1 */
    uint32_t generation; /* 0 minor, 1 major */
    /* The objects that it pinned, ascending, each once. A minor one pins only in the nursery,
     * and leaves out what was dormant already. */
    TENURE_TABLE(void *) pin_queue;
    bool pin_queue_overflowed; /* there was no memory to list them all */

    struct tenure_stats stats; /* committed_bytes is not kept here: see the extents */
    struct tenure_records records;
    struct tenure_range mappings[TENURE_MAX_MAPPINGS]; /* of cards and tables; many are empty */

    /* How long the pause that is asked for has waited for running threads, in whole seconds. */
    uint64_t stop_waited_ms;
};

TENURE_API extern struct tenure_heap tenure_heap;

/* For breakpoints: called once in each collection, as soon as pin_queue is final. */
TENURE_API void tenure_pin_queue_ready(void);

#endif

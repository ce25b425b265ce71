#include "target-runtime/src/collect/dormant.h"

#include <sys/mman.h>

#include "target-runtime/src/collect/cement.h"
#include "target-runtime/src/collect/slots.h"
#include "target-runtime/src/spaces/cards.h"
#include "target-runtime/src/spaces/nursery.h"
#include "target-runtime/src/targets.h"
#include "target-runtime/src/write_watch.h"

/* The nursery is watched in chunks. An object belongs to the one in which it starts. */
#define CHUNK_SIZE (64 * KIB)

#define LEAST_REVIEWED 24576 /* objects, in one collection */
#define REVIEW_PARTS 6
#define AHEAD 32 /* objects that are fetched before their turn */

/* A chunk's state. Each collection that scans it counts down by one, as far as DUE. */
enum {
    EMPTY,   /* has no dormant object with references */
    WATCHED, /* nothing in it needs tracing, unless it has been written to */
    DUE,     /* to be watched */
    WAS_NEEDED = DUE + 1,
    WAS_WRITTEN = DUE + 16, /* since faults cost more than scans */
};

static struct dormant_state {
    uint8_t *chunks;
    size_t chunk_count; /* all later ones are EMPTY */
    enum trace_mode mode;
    bool needs_tracing;    /* for check_target() */
    uintptr_t reviewed_to; /* 0 between reviews */
} state;

struct start_map tenure_dormant_held;

static size_t chunk_of(uintptr_t address)
{
    return (address - tenure_heap.nursery.start) / CHUNK_SIZE;
}

static uintptr_t chunk_start(size_t chunk)
{
    return tenure_heap.nursery.start + chunk * CHUNK_SIZE;
}

static struct tenure_range pages_of_chunks(size_t first, size_t end)
{
    uintptr_t reach = min_size(chunk_start(end) + TENURE_MAX_SMALL_SIZE, tenure_heap.nursery.end);
    return (struct tenure_range){.start = chunk_start(first),
                                 .end = round_up(reach, tenure_page_size())};
}

bool tenure_dormant_init(void)
{
    size_t size = chunk_of(tenure_heap.major.extent.start);
    state = (struct dormant_state){.chunks = tenure_map(size, PROT_READ | PROT_WRITE)};
    return state.chunks && tenure_starts_init(&tenure_dormant_held);
}

/* Watching stops too, or the collector's own stores would take a fault for each page. */
static void check_all_again(uint8_t least)
{
    if (state.chunk_count)
        tenure_watch_stop(pages_of_chunks(0, state.chunk_count));
    for (size_t i = 0; i < state.chunk_count; i++)
        if (state.chunks[i] != EMPTY)
            state.chunks[i] = (uint8_t)max_size(state.chunks[i], least);
}

bool tenure_dormant_begin(enum trace_mode mode)
{
    bool starts_marking = mode == TRACE_SHADING && state.mode != TRACE_SHADING;
    state.mode = mode;
    if (starts_marking)
        check_all_again(DUE);
    return starts_marking || mode == TRACE_MAJOR;
}

bool tenure_dormant_review_goes_on(void)
{
    return state.reviewed_to;
}

void tenure_dormant_wake_unheld(void)
{
    /* Where objects are soon free, their holes are soon filled. */
    check_all_again(state.mode == TRACE_MAJOR ? DUE : WAS_WRITTEN);
    size_t most = max_size(tenure_nursery_dormant_count() / REVIEW_PARTS, LEAST_REVIEWED);
    state.reviewed_to =
        state.mode == TRACE_MAJOR
            ? tenure_nursery_wake_dormant(&tenure_dormant_held, 0, SIZE_MAX)
            : tenure_nursery_wake_dormant(&tenure_dormant_held, state.reviewed_to, most);
    tenure_starts_clear(&tenure_dormant_held);
}

void tenure_dormant_add(char *object)
{
    uint64_t header = header_of(object) | TENURE_SETTLED;
    set_header(object, is_in_cement(header) ? header : header & ~CEMENT_BITS);
    if (!descriptor_of(object)->has_references)
        return;
    size_t chunk = chunk_of((uintptr_t)object);
    /* What a running stack holds is likely to be written to. */
    uint8_t least = (header & TENURE_AGE_BITS) == TENURE_AGE_BITS ? DUE : WAS_WRITTEN;
    state.chunks[chunk] = (uint8_t)max_size(state.chunks[chunk], least);
    state.chunk_count = max_size(state.chunk_count, chunk + 1);
}

static void note_written(void *unused, struct tenure_range written)
{
    (void)unused;
    uintptr_t from = max_size(written.start - TENURE_MAX_SMALL_SIZE, tenure_heap.nursery.start);
    for (size_t i = chunk_of(from); i <= chunk_of(written.end - 1); i++)
        if (state.chunks[i] == WATCHED)
            state.chunks[i] = WAS_WRITTEN;
}

static void find_writes(struct tenure_range pages)
{
    tenure_watch_each_written(pages, note_written, NULL);
}

static void start_watching(struct tenure_range pages)
{
    if (tenure_watch_enroll(pages_of_chunks(0, state.chunk_count)))
        tenure_watch_start(pages);
}

/* Calls `act` for each run of chunks that are in the state `wanted`. */
static void each_run(uint8_t wanted, void (*act)(struct tenure_range pages))
{
    for (size_t end = 0; end < state.chunk_count; end++) {
        size_t first = end;
        while (end < state.chunk_count && state.chunks[end] == wanted)
            end++;
        if (end > first)
            act(pages_of_chunks(first, end));
    }
}

TENURE_INLINE bool target_needs_tracing(const char *target)
{
    if (in_nursery(target))
        return !starts_has(&tenure_dormant_starts, (uintptr_t)target);
    return state.mode != TRACE_MINOR && target &&
           (state.mode == TRACE_MAJOR || !old_is_marked(target));
}

static void check_target(char *object, void *slot, tenure_type type, char *target)
{
    (void)object;
    (void)slot;
    (void)type;
    state.needs_tracing |= target_needs_tracing(target);
}

TENURE_INLINE bool needs_tracing(char *object, bool compressed)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    if (UNLIKELY(descriptor->has_more_slots)) {
        state.needs_tracing = false;
        tenure_each_target(object, check_target);
        return state.needs_tracing;
    }
    const uint32_t *offsets = descriptor->reference_offsets;
    for (size_t i = descriptor->reference_count; i--;)
        if (target_needs_tracing(load_reference(object + offsets[i], compressed)))
            return true;
    return false;
}

/* Returns its next state. */
static uint8_t scan_chunk(size_t chunk)
{
    static char *objects[CHUNK_SIZE / sizeof(tenure_word)];
    size_t count =
        tenure_starts_list(&tenure_dormant_starts, chunk_start(chunk), CHUNK_SIZE, objects);
    uint8_t least = DUE;
    bool compressed = tenure_heap.compressed;
    for (size_t i = 0; i < min_size(count, AHEAD); i++)
        __builtin_prefetch(objects[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(objects[i + AHEAD]);
        if (needs_tracing(objects[i], compressed)) {
            least = WAS_NEEDED;
            tenure_tracer_scan(objects[i]);
        }
    }
    return count ? (uint8_t)max_size(least, state.chunks[chunk] - 1U) : EMPTY;
}

void tenure_dormant_scan(void)
{
    each_run(WATCHED, find_writes);
    for (size_t i = 0; i < state.chunk_count; i++)
        if (state.chunks[i] >= DUE)
            state.chunks[i] = scan_chunk(i);
    if (!tenure_watch_may_work())
        return;
    each_run(DUE, start_watching);
    for (size_t i = 0; i < state.chunk_count; i++)
        if (state.chunks[i] == DUE)
            state.chunks[i] = WATCHED;
}

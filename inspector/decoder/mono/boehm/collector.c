// What the collector is doing, and has done.
#include "inspector/decoder/mono/boehm/internal.h"
#include "support/clock.h"

enum {
    // A thread that takes this long to stop may never do so.
    PATIENCE_MS = 250,
    TICK_NS = 100,
};

static bool is_locked(struct mono *mono)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    return layout->mutex ? boehm_int(mono, layout->mutex)
                         : reader_unsigned(mono->base.reader, layout->spin_lock, 1);
}

bool boehm_is_collecting(struct mono *mono)
{
    return boehm_word(mono, boehm_layout(mono)->is_world_stopped);
}

// Until every thread has stopped, the collector leaves the heap alone.
static bool is_stuck_stopping(struct mono *mono)
{
    struct boehm *boehm = boehm_of(mono);
    if (!boehm_awaits_a_thread(mono))
        return false;
    uint64_t stop = boehm_word(mono, boehm->layout.stop_count);
    if (stop != boehm->awaited_stop) {
        boehm->awaited_stop = stop;
        boehm->awaited_since_ms = clock_milliseconds();
    }
    return !target_can_run(mono->base.target) ||
           clock_milliseconds() - boehm->awaited_since_ms > PATIENCE_MS;
}

// Incremental marking is not waited for: the program runs on meanwhile, and it may last for
// minutes.
enum stop_quality boehm_classify_stop(struct mono *mono)
{
    if (boehm_is_collecting(mono))
        return is_stuck_stopping(mono) ? STOP_EXACT : STOP_IN_COLLECTION;
    return is_locked(mono) || boehm_word(mono, boehm_layout(mono)->list_builders)
               ? STOP_IN_ALLOCATOR
               : STOP_EXACT;
}

uint64_t boehm_heap_bytes(struct mono *mono)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    return boehm_word(mono, layout->heap_size) - boehm_word(mono, layout->unmapped_size);
}

// Mono is told of the start and end only of a collection that is done in one piece.
bool boehm_times_collections(struct mono *mono)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    return layout->statistics.address && !boehm_int(mono, layout->is_incremental);
}

uint64_t boehm_collection_ns(struct mono *mono)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    return boehm_times_collections(mono)
               ? peek(mono, layout->statistics.address, layout->collection_time) * TICK_NS
               : 0;
}

// Types go only with their app domain, which leaves a trace even once another has its place.
static uint64_t type_version(struct mono *mono)
{
    struct variable freed = mono->layout.metadata.domain.freed_code_size;
    address_list state = {0};
    bool is_known = mono_read_domains(mono, &state);
    vector_push(&state, freed.address ? peek_variable(mono, freed)
                                      : boehm_word(mono, boehm_layout(mono)->collections));
    uint64_t version = hash_bytes(state.items, state.count * sizeof *state.items);
    vector_free(&state);
    return is_known ? version : 0;
}

void boehm_describe_collector(struct mono *mono, struct heap *heap)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    heap->collector = arena_format(&heap->arena, "Boehm, %s%sconservative mark-sweep",
                                   boehm_int(mono, layout->is_incremental) ? "incremental " : "",
                                   boehm_int(mono, layout->marker_threads) ? "parallel " : "");
    heap->is_collecting = boehm_is_collecting(mono) && !boehm_awaits_a_thread(mono);
    heap->is_marking = heap->has_lost_marks = boehm_int(mono, layout->mark_state) != 0;
    heap->has_unloaded_objects = peek_variable(mono, mono->layout.metadata.domain.freed_code_size);
    heap->landmark = peek_word(mono, peek_variable(mono, mono->layout.metadata.domain.list));
    heap->heap_quota.limit = boehm_word(mono, layout->heap_limit);
    mono->base.type_version = type_version(mono);
    vector_push(&heap->counters,
                (struct counter){"major_collections", boehm_word(mono, layout->collections)});
    if (boehm_times_collections(mono))
        vector_push(&heap->counters, (struct counter){"major_pause_ns", boehm_collection_ns(mono)});
}

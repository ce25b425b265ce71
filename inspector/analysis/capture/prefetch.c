#include "inspector/analysis/capture/prefetch.h"

#include "support/pages.h"

#include <malloc.h>

enum {
    // What the graph and its dominators add to a copy, for objects of ordinary size.
    HEAP_BYTES_PER_ANALYSIS_BYTE = 2,
    SMALL_NURSERY = 16 << 20,
    ASSUMED_TOUCHED = 256 << 20,
    COPY_SLACK = 32 << 20,
    // The spaces take this many pages of the collector's structures only if there are many threads.
    MANY_PAGES = 100,
    KEPT_ALLOCATION = 16 << 20,
};

enum large_loading large_loading_for(enum extent extent)
{
    return extent == EXTENT_WHOLE   ? LOAD_EVERYTHING
           : extent == EXTENT_GRAPH ? LOAD_REFERENCES
                                    : LOAD_HEADERS;
}

struct estimate {
    uint64_t touched, reserved, nursery;
    uint64_t analysed; // all but the large objects without references
};

static struct estimate estimate_copy(struct heap *heap, enum extent extent)
{
    struct target *target = heap->decoder->target;
    uint64_t small = heap->blocks.count * heap->block_format.size + range_size(heap->nursery.range);
    struct estimate estimate = {small, small, range_size(heap->nursery.range), small};
    struct heap_bytes *heap_bytes = heap_bytes_create(heap, target, NULL);
    struct walk *walk = walk_create(heap_bytes);
    heap_bytes->target_has_resumed = true;
    VECTOR_EACH(large, &heap->large) {
        struct object object;
        if (!walk_find(walk, large->address, &object) ||
            !large_loading_wants(large_loading_for(extent), &object))
            continue;
        estimate.reserved += object.size;
        estimate.analysed += layout_has_references(&object.type->layout) ? object.size : 0;
        // The collector reads all of an array of references, so there is no need to ask about one.
        bool is_all_touched =
            layout_has_references(&object.type->layout) && object.size <= ASSUMED_TOUCHED;
        struct range range = {object.address, object.address + object.size};
        estimate.touched += is_all_touched ? object.size : target_resident_bytes(target, range);
    }
    walk_destroy(walk);
    heap_bytes_destroy(heap_bytes);
    return estimate;
}

// Sized before the pause. Whatever that missed is allocated during the stop.
static struct copy_buffer *make_copy_buffer(struct target *target, const struct plan *plan,
                                            struct estimate estimate, struct error *error)
{
    // A big nursery may be mostly untouched. Asking makes the kernel go through all the target's
    // pages, so it is done only if the answer can matter.
    uint64_t expected = estimate.touched;
    if (estimate.nursery > SMALL_NURSERY || !pages_fit(4 * expected))
        expected = min_u64(expected, target_total_resident_bytes(target));
    uint64_t beside = min_u64(estimate.analysed, expected) / HEAP_BYTES_PER_ANALYSIS_BYTE;
    if (!pages_check_room(expected + beside, error) ||
        (plan->output && !atomic_file_check_memory(plan->output, expected, error)))
        return NULL;
    beside += plan->output && atomic_file_is_in_memory(plan->output) ? expected : 0;
    return copy_buffer_create(expected, estimate.reserved + estimate.reserved / 8 + COPY_SLACK,
                              beside, error);
}

static void prefetch_objects(struct prefetch *prefetch, const struct plan *plan,
                             struct heap *running)
{
    prefetch->type_version = running->decoder->type_version;
    prefetch->large_object_version = running->decoder->large_object_version;
    if (plan->never_pauses || (plan->extent == EXTENT_LITTLE && !plan->walks_by_name))
        return;
    // A copy needs the large objects' bytes, so knowing what they are would save no read.
    if (prefetch->large_object_version && plan->extent < EXTENT_GRAPH)
        prefetch->large_objects = prefetch_large_objects(running);
    if (!prefetch->type_version)
        return;
    prefetch_types(running);
    if (plan->walks_by_name)
        heap_name_types(running);
}

// Each thread is a few small reads of scattered pages, and mostly the same ones a moment later.
// So they are read once now, only to learn which pages to fetch together in the pause.
static void prefetch_threads(struct prefetch *prefetch, const struct plan *plan,
                             struct decoder *decoder)
{
    if (plan->never_pauses || reader_pages(decoder->reader)->count < MANY_PAGES)
        return;
    // What this first read frees then stays in memory, and the pause takes no page faults for it.
    mallopt(M_MMAP_THRESHOLD, KEPT_ALLOCATION);
    mallopt(M_TRIM_THRESHOLD, 4 * KEPT_ALLOCATION);
    struct heap *scratch = heap_create(decoder);
    scratch->parts = plan->parts & PARTS_FOR_PINS;
    if (scratch->parts && target_list_running_threads(decoder->target, NULL) &&
        decoder->operations->read_spaces(decoder, scratch, NULL))
        decoder->operations->read_parts(decoder, scratch);
    heap_destroy(scratch);
    vector_append(&prefetch->pages, reader_pages(decoder->reader));
}

// Reading the spaces also leaves the decoder less to read of them in the pause.
bool prefetch_read(struct prefetch *prefetch, const struct plan *plan, struct heap *heap,
                   struct error *error)
{
    struct decoder *decoder = heap->decoder;
    bool copies = plan->extent >= EXTENT_GRAPH;
    struct heap *running = heap_create(decoder);
    struct estimate estimate = {0};
    progress_begin("preparing for the pause", 0);
    reader_forget(decoder->reader);
    if (decoder->operations->read_spaces(decoder, running, NULL)) {
        prefetch_threads(prefetch, plan, decoder);
        estimate = copies ? estimate_copy(running, plan->extent) : estimate;
        prefetch_objects(prefetch, plan, running);
        heap_inherit_types(heap, running);
    }
    heap_destroy(running);
    prefetch->copy = copies ? make_copy_buffer(decoder->target, plan, estimate, error) : NULL;
    return copies ? prefetch->copy != NULL : pages_check_room(0, error);
}

void prefetch_free(struct prefetch *prefetch)
{
    copy_buffer_destroy(prefetch->copy);
    vector_free(&prefetch->large_objects);
    vector_free(&prefetch->pages);
}

void prefetch_check_types(const struct prefetch *prefetch, struct heap *heap)
{
    if (!prefetch->type_version || prefetch->type_version != heap->decoder->type_version)
        heap_forget_inherited_types(heap);
}

struct heap_bytes *prefetch_create_heap_bytes(struct prefetch *prefetch, struct heap *heap)
{
    struct heap_bytes *heap_bytes = heap_bytes_create(heap, heap->decoder->target, prefetch->copy);
    prefetch->copy = NULL;
    if (prefetch->large_object_version == heap->decoder->large_object_version) {
        heap_bytes->prefetched = prefetch->large_objects;
        prefetch->large_objects = (prefetched_list){0};
    }
    return heap_bytes;
}

#include "inspector/analysis/walk/listing.h"

#include "support/parallel.h"
#include "support/text.h"

enum {
    // Runs beyond twice the number wanted that may collect before they are sorted and cut.
    SPARE_RUNS = 1024
};

enum verdict {
    UNDECIDED,
    WANTED,
    UNWANTED
};

// One worker's findings, on cache lines of their own.
struct share {
    _Alignas(128) object_run_list runs;
    struct object_run last_kept; // by the latest cut; whatever sorts after it is not wanted
    struct tally total;
    uint8_t *matches; // by type
};

struct lister {
    const struct listing *listing;
    struct share shares[MAX_WORKERS];
};

// No run starts inside another, so this also orders the objects in them.
COMPARATOR(compare_runs, struct object_run, DESCENDING(size) || ASCENDING(address))

static void keep_run(struct share *share, struct object_run run, uint64_t most)
{
    tally_add(&share->total, (struct tally){run.count, run.count * run.size});
    if (!run.count || compare_runs(&run, &share->last_kept) > 0)
        return;
    vector_push(&share->runs, run);
    if (share->runs.count < SPARE_RUNS || (share->runs.count - SPARE_RUNS) / 2 <= most)
        return;
    vector_sort(&share->runs, compare_runs);
    share->runs.count = most;
    share->last_kept = share->runs.items[most];
}

static ALWAYS_INLINE bool is_wanted(struct heap *heap, const struct listing *listing,
                                    uint8_t *matches, const struct object *object)
{
    uint8_t *verdict = &matches[object->type->index];
    if (*verdict == UNDECIDED)
        *verdict = class_pattern_matches(heap, listing->pattern, object->type) ? WANTED : UNWANTED;
    return *verdict == WANTED && object->size >= listing->least_size &&
           (!listing->accepts || listing->accepts(listing->context, object->address));
}

static void list_region(void *context, struct walk *walk)
{
    struct lister *lister = context;
    const struct listing *listing = lister->listing;
    struct share *share = &lister->shares[walk->worker];
    struct object_run run = {0};
    address_t next = 0; // where an object would continue the run
    struct object object;
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &object);) {
        if (!is_wanted(walk->heap_bytes->heap, listing, share->matches, &object))
            continue;
        if (object.address != next || object.type != run.type || object.size != run.size ||
            run.count == UINT32_MAX) {
            keep_run(share, run, listing->most);
            uint32_t stride = object.space == SPACE_MAJOR
                                  ? walk->block.header.slot_size
                                  : object.size + walk->heap->objects.nursery_padding;
            run = (struct object_run){object.address, object.size, object.type, 0, stride};
        }
        run.count += 1 + (listing->accepts ? 0 : cursor_skip_alike(&cursor, &object));
        next = run.address + (uint64_t)run.count * run.stride;
    }
    keep_run(share, run, listing->most);
}

bool listing_take(struct listing *listing, struct heap_bytes *heap_bytes, struct error *error)
{
    struct lister lister = {.listing = listing};
    heap_name_types(heap_bytes->heap);
    for (unsigned worker = 0; worker < parallel_workers(); worker++)
        lister.shares[worker].matches = memory_new(MAX_TYPES, 1);
    progress_begin("reading the heap", 0);
    bool succeeded = walk_heap_sizes(heap_bytes, list_region, &lister, error);
    progress_end();
    for (struct share *share = lister.shares; share < lister.shares + MAX_WORKERS; share++) {
        tally_add(&listing->total, share->total);
        vector_append(&listing->runs, &share->runs);
        vector_free(&share->runs);
        free(share->matches);
    }
    return succeeded;
}

object_list listing_objects(struct listing *listing, const struct heap *heap)
{
    object_list objects = {0};
    vector_reserve(&objects, min_u64(listing->most, listing->total.count));
    vector_sort(&listing->runs, compare_runs);
    for (size_t i = 0; i < listing->runs.count && objects.count < listing->most; i++) {
        struct object_run run = listing->runs.items[i];
        struct object object = {.address = run.address, .size = run.size, .type = run.type};
        size_t index;
        heap_locate(heap, run.address, &object.space, &index);
        for (; run.count-- && objects.count < listing->most; object.address += run.stride)
            vector_push(&objects, object);
    }
    return objects;
}

object_list listing_first_objects(const struct listing *listing, const struct heap *heap,
                                  uint64_t count)
{
    struct share share = {0};
    VECTOR_EACH(run, &listing->runs)
        keep_run(&share, *run, count);
    struct listing first = {.most = count, .total = share.total, .runs = share.runs};
    object_list objects = listing_objects(&first, heap);
    listing_free(&first);
    return objects;
}

tally_list listing_tally_types(const struct listing *listing)
{
    tally_list by_type = {0};
    VECTOR_EACH(run, &listing->runs)
        tally_add(tally_at(&by_type, run->type->index),
                  (struct tally){run->count, run->count * run->size});
    return by_type;
}

void listing_free(struct listing *listing)
{
    vector_free(&listing->runs);
}

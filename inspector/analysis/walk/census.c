#include "inspector/analysis/walk/census.h"

#include "support/parallel.h"
#include "support/sort.h"
#include "support/text.h"

// Each on cache lines of its own.
struct share {
    _Alignas(128) tally_list by_type;
    struct tally by_space[SPACE_COUNT];
};

struct counting {
    struct census *census;
    enum large_loading loading;
    struct share shares[MAX_WORKERS];
};

static inline void add_run(struct share *share, const struct heap_type *type, struct tally run)
{
    if (type)
        tally_add(tally_at(&share->by_type, type->index), run);
}

// Of a block whose objects have one type. They are counted only where that hardly lengthens the
// pause: if `alike` objects in a row, from `bytes` on, are all that it has.
static uint32_t count_references(const struct counting *counting, const struct walk *walk,
                                 const struct type_layout *layout, const uint8_t *bytes,
                                 size_t alike)
{
    if (!layout_has_references(layout))
        return 0;
    if (!alike || counting->loading != LOAD_REFERENCES || layout->has_more_slots ||
        layout->has_ephemerons || !has_plain_references(walk->heap))
        return UNCOUNTED;
    return count_fields(bytes, alike, walk->block.header.slot_size, layout->references);
}

static void count_region(void *context, struct walk *walk)
{
    struct counting *counting = context;
    struct share *share = &counting->shares[walk->worker];
    struct tally all = {0}, run = {0};
    const struct heap_type *run_type = NULL;
    struct object object = {0};
    const uint8_t *latest = NULL;
    uint64_t alike = 0; // how many are like the object there
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &object);) {
        if (object.type != run_type) {
            add_run(share, run_type, run);
            tally_add(&all, run);
            run_type = object.type;
            run = (struct tally){0};
        }
        latest = object.bytes;
        alike = 1 + cursor_skip_alike(&cursor, &object);
        tally_add(&run, (struct tally){alike, alike * object.size});
    }
    bool is_one_type = run_type && !all.count;
    add_run(share, run_type, run);
    tally_add(&all, run);
    tally_add(&share->by_space[walk->space], all);
    if (walk->space == SPACE_MAJOR) {
        struct block_census *block = &counting->census->blocks[walk->index];
        *block = (struct block_census){walk->block.header, all.count, NO_TYPE, 0, UNCOUNTED};
        if (!is_one_type)
            return;
        block->sole_type = run_type->index;
        if (run_type->layout.shape == SHAPE_PLAIN || alike == all.count ||
            all.bytes == all.count * walk->block.header.slot_size)
            block->sole_size = all.bytes / all.count;
        block->references = count_references(counting, walk, &run_type->layout, latest,
                                             alike == all.count ? alike : 0);
    }
    if (walk->space == SPACE_LARGE && run_type) {
        counting->census->large[walk->index] = (struct large_census){object.type, object.size};
        struct object loaded = object;
        if (large_loading_wants(counting->loading, &loaded))
            heap_bytes_load(walk->heap_bytes, &loaded);
    }
}

struct census *census_take(struct heap_bytes *heap_bytes, enum large_loading loading,
                           struct error *error)
{
    struct census *census = memory_new(1, sizeof *census);
    census->blocks = memory_new(heap_bytes->heap->blocks.count, sizeof *census->blocks);
    census->large = memory_new(heap_bytes->heap->large.count, sizeof *census->large);
    struct counting counting = {.census = census, .loading = loading};
    progress_begin("reading the heap", 0);
    bool succeeded = (loading == LOAD_HEADERS ? walk_heap_sizes : walk_heap)(
        heap_bytes, count_region, &counting, error);
    progress_end();

    for (struct share *share = counting.shares; share < counting.shares + MAX_WORKERS; share++) {
        for (size_t i = 0; i < share->by_type.count; i++)
            tally_add(tally_at(&census->by_type, i), share->by_type.items[i]);
        for (int space = 0; space < SPACE_COUNT; space++)
            tally_add(&census->by_space[space], share->by_space[space]);
        vector_free(&share->by_type);
    }
    if (succeeded)
        return census;
    census_destroy(census);
    return NULL;
}

void census_destroy(struct census *census)
{
    if (!census)
        return;
    vector_free(&census->by_type);
    free(census->large);
    free(census->blocks);
    free(census);
}

struct tally census_total(const struct census *census)
{
    struct tally total = {0};
    for (int space = 0; space < SPACE_COUNT; space++)
        tally_add(&total, census->by_space[space]);
    return total;
}

object_list census_large_objects(const struct heap *heap, const struct census *census)
{
    object_list objects = {0};
    for (size_t i = 0; i < heap->large.count; i++)
        if (census->large[i].type)
            vector_push(&objects,
                        (struct object){heap->large.items[i].address, census->large[i].size,
                                        census->large[i].type, NULL, SPACE_LARGE});
    vector_sort(&objects, compare_objects_by_size);
    return objects;
}

int compare_class_tallies(const void *a, const void *b)
{
    const struct class_tally *left = a, *right = b;
    int order = compare_u64(right->tally.bytes, left->tally.bytes);
    if (!order)
        order = compare_u64(right->tally.count, left->tally.count);
    return order ? order : strcmp(left->name, right->name);
}

class_tally_list tallies_by_class(const struct heap *heap, const tally_list *by_type)
{
    struct tally *sums = memory_new(heap->classes.count, sizeof *sums);
    for (size_t i = 0; i < by_type->count; i++)
        tally_add(&sums[heap->types.items[i]->class_index], by_type->items[i]);
    class_tally_list classes = {0};
    for (size_t i = 0; i < heap->classes.count; i++)
        if (sums[i].count)
            vector_push(&classes, (struct class_tally){heap->classes.names[i], sums[i]});
    free(sums);
    vector_sort(&classes, compare_class_tallies);
    return classes;
}

struct tally classes_total(const class_tally_list *classes)
{
    struct tally total = {0};
    VECTOR_EACH(class, classes)
        tally_add(&total, class->tally);
    return total;
}

class_tally_list objects_by_class(const struct heap *heap, const object_list *objects)
{
    tally_list by_type = {0};
    VECTOR_EACH(object, objects)
        tally_add(tally_at(&by_type, object->type->index), (struct tally){1, object->size});
    class_tally_list classes = tallies_by_class(heap, &by_type);
    vector_free(&by_type);
    return classes;
}

void classes_keep_matching(struct heap *heap, struct class_pattern pattern,
                           class_tally_list *classes)
{
    struct map wanted = {0};
    VECTOR_EACH(type, &heap->types)
        if (class_pattern_matches(heap, pattern, *type))
            map_add(&wanted, (uintptr_t)heap->classes.names[(*type)->class_index]);
    vector_filter(class, classes, map_find(&wanted, (uintptr_t) class->name));
    map_free(&wanted);
}

#include "inspector/analysis/sql/class_index.h"

#include "support/parallel.h"

enum {
    RECENT_CLASSES = 64
};

struct share {
    _Alignas(128) address_list entries;
    uint64_t recent[RECENT_CLASSES]; // 1 + an entry that need not be added again
};

static void index_region(void *context, struct walk *walk)
{
    struct share *share = (struct share *)context + walk->worker;
    uint64_t region = heap_region_of(walk->heap, walk->space, walk->index);
    struct object object;
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &object);) {
        uint64_t entry = (uint64_t)object.type->class_index << 32 | region;
        uint64_t *recent = &share->recent[object.type->class_index % RECENT_CLASSES];
        if (*recent != entry + 1)
            vector_push(&share->entries, entry);
        *recent = entry + 1;
        cursor_skip_alike(&cursor, &object);
    }
}

static int compare_names(const void *a, const void *b, void *names)
{
    const char *const *by_class = names;
    return strcmp(by_class[load_u32(a)], by_class[load_u32(b)]);
}

bool class_index_build(struct class_index *index, struct heap_bytes *heap_bytes,
                       struct error *error)
{
    if (index->heap)
        return true;
    struct share shares[MAX_WORKERS] = {0};
    bool succeeded = walk_heap(heap_bytes, index_region, shares, error);
    for (struct share *share = shares; share < shares + MAX_WORKERS; share++) {
        vector_append(&index->entries, &share->entries);
        vector_free(&share->entries);
    }
    if (!succeeded)
        return false;
    addresses_sort_unique(&index->entries);
    const struct heap *heap = index->heap = heap_bytes->heap;
    for (uint32_t i = 0; i < heap->classes.count; i++)
        vector_push(&index->by_name, i);
    if (index->by_name.count)
        qsort_r(index->by_name.items, index->by_name.count, sizeof(uint32_t), compare_names,
                (void *)heap->classes.names);
    return true;
}

void class_index_free(struct class_index *index)
{
    vector_free(&index->entries);
    vector_free(&index->by_name);
}

uint32_t class_index_find(const struct class_index *index, const char *name)
{
    for (size_t low = 0, high = index->by_name.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(name, index->heap->classes.names[index->by_name.items[middle]]);
        if (!order)
            return index->by_name.items[middle];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return NO_CLASS;
}

void class_index_add_regions(const struct class_index *index, uint32_t class_index,
                             address_list *regions)
{
    const address_list *entries = &index->entries;
    uint64_t first = (uint64_t)class_index << 32;
    for (size_t i = first ? vector_count_starting_by(entries, first - 1) : 0;
         i < entries->count && entries->items[i] >> 32 == class_index; i++)
        vector_push(regions, (uint32_t)entries->items[i]);
}

#include "inspector/analysis/roots/pins.h"

#include "support/group.h"
#include "support/sort.h"
#include "support/text.h"

#include <assert.h>

const char *pin_kind_name(enum pin_kind kind)
{
    static const char *const NAMES[] = {"handle", "stack", "register", "root", "cemented"};
    return NAMES[kind];
}

static enum pin_kind kind_of(const struct resolved_root *root)
{
    switch (root->kind) {
    case ROOT_HANDLE:
        return PIN_HANDLE;
    case ROOT_STACK:
        return PIN_STACK;
    case ROOT_REGISTER:
        return PIN_REGISTER;
    default:
        return PIN_ROOT;
    }
}

static int compare_reasons(const void *a, const void *b)
{
    const struct pin_reason *left = a, *right = b;
    int order = compare_objects_by_size(&left->root.object, &right->root.object);
    if (!order)
        order = (int)left->kind - (int)right->kind;
    return order ? order : compare_resolved_roots(&left->root, &right->root);
}

static int compare_causes(const void *a, const void *b)
{
    const struct pin_cause *left = a, *right = b;
    int order = compare_u64(right->tally.count, left->tally.count);
    return order ? order : (left->example > right->example) - (left->example < right->example);
}

static void find_reasons(struct heap_bytes *heap_bytes, struct class_pattern pattern,
                         struct pins *pins)
{
    resolved_root_list roots = roots_resolve(heap_bytes);
    VECTOR_EACH(root, &roots)
        if (root->pins && class_pattern_matches(heap_bytes->heap, pattern, root->object.type))
            vector_push(&pins->reasons, (struct pin_reason){*root, kind_of(root)});
    vector_free(&roots);

    struct walk *walk = walk_create(heap_bytes);
    VECTOR_EACH(address, &heap_bytes->heap->cemented) {
        struct resolved_root root = {.name = "many references from old objects", .value = *address};
        if (walk_find(walk, *address, &root.object) &&
            class_pattern_matches(heap_bytes->heap, pattern, root.object.type))
            vector_push(&pins->reasons, (struct pin_reason){root, PIN_CEMENTED});
    }
    walk_destroy(walk);
    vector_sort(&pins->reasons, compare_reasons);
}

static void group_reasons(struct pins *pins)
{
    struct name_set names = {0};
    struct map cause_numbers = {0}, last_counted = {0};
    const struct pin_reason *previous = NULL;
    VECTOR_EACH(reason, &pins->reasons) {
        const struct object *object = &reason->root.object;
        bool is_new = !previous || previous->root.object.address != object->address;
        if (is_new) {
            vector_push(&pins->pins, (struct pin){*object, reason, 0});
            tally_add(&pins->total, (struct tally){1, object->size});
            pins->young += object->space == SPACE_NURSERY;
        }
        pins->pins.items[pins->pins.count - 1].reason_count++;

        uint64_t key = name_set_add(&names, reason->root.name) << 8 | reason->kind;
        struct pin_cause *cause = vector_group(&pins->causes, &cause_numbers, key);
        if (!cause->example)
            cause->example = reason;
        uint64_t *counted = map_at(&last_counted, key);
        if (*counted != object->address) {
            *counted = object->address;
            tally_add(&cause->tally, (struct tally){1, object->size});
            cause->young += object->space == SPACE_NURSERY;
        }
        previous = reason;
    }
    name_set_free(&names);
    map_free(&cause_numbers);
    map_free(&last_counted);
    vector_sort(&pins->causes, compare_causes);
}

struct pins pins_find(struct heap_bytes *heap_bytes)
{
    return pins_find_matching(heap_bytes, EVERY_CLASS);
}

struct pins pins_find_matching(struct heap_bytes *heap_bytes, struct class_pattern pattern)
{
    assert((heap_bytes->heap->parts & PART_THREADS) &&
           (heap_bytes->heap->parts & PART_PINNING_ROOTS));
    struct pins pins = {0};
    find_reasons(heap_bytes, pattern, &pins);
    group_reasons(&pins);
    return pins;
}

void pins_free(struct pins *pins)
{
    vector_free(&pins->pins);
    vector_free(&pins->causes);
    vector_free(&pins->reasons);
}

object_list pins_of_queue(struct heap_bytes *heap_bytes, const struct pin_queue *queue)
{
    object_list objects = {0};
    struct map seen = {0};
    struct walk *walk = walk_create(heap_bytes);
    VECTOR_EACH(address, &queue->addresses) {
        struct object object;
        if (walk_find_start(walk, *address, &object) && map_add(&seen, object.address))
            vector_push(&objects, object);
    }
    walk_destroy(walk);
    map_free(&seen);
    vector_sort(&objects, compare_objects_by_size);
    return objects;
}

void pins_prepare_queue(struct heap_bytes *heap_bytes, const struct pin_queue *queue)
{
    struct walk *walk = walk_create(heap_bytes);
    VECTOR_EACH(address, &queue->addresses)
        walk_prepare_find(walk, *address);
    walk_destroy(walk);
}

struct fragmentation pins_fragmentation(const struct heap *heap, const struct pins *pins)
{
    struct fragmentation result = {0};
    range_list pinned = {0}, gaps = {0};
    VECTOR_EACH(pin, &pins->pins) {
        const struct object *object = &pin->object;
        if (object->space != SPACE_NURSERY)
            continue;
        tally_add(&result.pinned, (struct tally){1, object->size});
        vector_push(&pinned, (struct range){object->address, object->address + object->size +
                                                                 heap->objects.nursery_padding});
    }
    ranges_subtract(heap->nursery.range, &pinned, &gaps);
    VECTOR_EACH(gap, &gaps) {
        uint64_t size = range_size(*gap);
        tally_add(size < heap->nursery.min_fragment_size ? &result.unusable : &result.usable,
                  (struct tally){1, size});
        result.largest_gap = max_u64(result.largest_gap, size);
    }
    vector_free(&pinned);
    vector_free(&gaps);
    return result;
}

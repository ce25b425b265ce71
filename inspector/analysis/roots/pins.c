#include "inspector/analysis/roots/pins.h"

#include "support/sort.h"
#include "support/text.h"

const char *pin_kind_name(enum pin_kind kind)
{
    static const char *const NAMES[] = {"handle", "stack", "register", "root", "cemented"};
    return NAMES[kind];
}

static enum pin_kind kind_of(const struct holder *holder)
{
    switch (holder->kind) {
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
    int order = compare_objects_by_size(&left->holder.object, &right->holder.object);
    if (!order)
        order = (int)left->kind - (int)right->kind;
    return order ? order : compare_holders(&left->holder, &right->holder);
}

static int compare_causes(const void *a, const void *b)
{
    const struct pin_cause *left = a, *right = b;
    int order = compare_u64(right->tally.count, left->tally.count);
    return order ? order : (left->example > right->example) - (left->example < right->example);
}

static void find_reasons(struct image *image, const char *pattern, struct pins *pins)
{
    holder_list holders = holders_find(image);
    VECTOR_EACH(holder, &holders)
        if (holder->pins && text_matches(pattern, holder->object.type->name))
            vector_push(&pins->reasons, (struct pin_reason){*holder, kind_of(holder)});
    vector_free(&holders);

    struct walk *walk = walk_create(image);
    VECTOR_EACH(address, &image->heap->cemented) {
        struct holder holder = {.name = "many references from old objects", .value = *address};
        if (walk_find(walk, *address, &holder.object) &&
            text_matches(pattern, holder.object.type->name))
            vector_push(&pins->reasons, (struct pin_reason){holder, PIN_CEMENTED});
    }
    walk_destroy(walk);
    vector_sort(&pins->reasons, compare_reasons);
}

static void group_reasons(struct pins *pins)
{
    struct name_set names = {0};
    struct map cause_numbers = {0}, last_counted = {0};
    const struct pin_reason *previous = NULL;
    vector_reserve(&pins->causes, 1);
    VECTOR_EACH(reason, &pins->reasons) {
        const struct object *object = &reason->holder.object;
        bool is_new = !previous || previous->holder.object.address != object->address;
        if (is_new)
            vector_push(&pins->pins, (struct pin){*object, reason, 0});
        pins->pins.items[pins->pins.count - 1].reason_count++;

        uint64_t *number =
            map_at(&cause_numbers, name_set_add(&names, reason->holder.name) << 8 | reason->kind);
        if (!*number) {
            vector_push(&pins->causes, (struct pin_cause){.example = reason});
            *number = pins->causes.count;
        }
        uint64_t *counted = map_at(&last_counted, *number);
        if (*counted != object->address) {
            *counted = object->address;
            struct pin_cause *cause = &pins->causes.items[*number - 1];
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

struct pins pins_find(struct image *image)
{
    return pins_find_matching(image, "*");
}

struct pins pins_find_matching(struct image *image, const char *pattern)
{
    struct pins pins = {0};
    find_reasons(image, pattern, &pins);
    group_reasons(&pins);
    return pins;
}

void pins_free(struct pins *pins)
{
    vector_free(&pins->pins);
    vector_free(&pins->causes);
    vector_free(&pins->reasons);
}

object_list pins_of_queue(struct image *image, const struct pin_queue *queue)
{
    object_list objects = {0};
    struct map seen = {0};
    struct walk *walk = walk_create(image);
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

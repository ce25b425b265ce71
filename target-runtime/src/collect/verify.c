#include "target-runtime/src/collect/steps.h"

#include <string.h>

#include "target-runtime/src/collect/cement.h"
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/spaces/cards.h"
#include "target-runtime/src/spaces/start_map.h"
#include "target-runtime/src/targets.h"

#define FAULT(format, ...)                                                                         \
    tenure_fatal("%s collection %lu: " format, state.when, tenure_heap.collection, __VA_ARGS__)

static struct verify_state {
    const char *when;
    struct start_map nursery_starts;
    uintptr_t *descriptors; /* sorted */
} state;

static int compare_addresses(const void *a, const void *b)
{
    return compare_words(*(const uintptr_t *)a, *(const uintptr_t *)b);
}

static void check_header(void *unused, char *object)
{
    (void)unused;
    uintptr_t descriptor = (uintptr_t)descriptor_of(object);
    if (header_of(object) & TENURE_FORWARDED ||
        !bsearch(&descriptor, state.descriptors, tenure_heap.classes.count, sizeof descriptor,
                 compare_addresses))
        FAULT("%p has the bad header %#lx", (void *)object, header_of(object));
}

static void note_nursery_start(void *unused, char *object)
{
    check_header(unused, object);
    tenure_starts_add(&state.nursery_starts, object);
}

static void walk_between_holes(char *object, const char *end, object_visitor *visit)
{
    while (object < end) {
        if (!header_of(object)) {
            object += 8;
            continue;
        }
        if (descriptor_of(object) != tenure_heap.nursery.filler)
            visit(NULL, object);
        object += size_of(object);
    }
    if (object != end)
        FAULT("a nursery object runs into the free space at %p", (const void *)end);
}

/* By the rules that a reader from outside follows. */
static void walk_nursery(object_visitor *visit)
{
    uintptr_t start = tenure_heap.nursery.start;
    TABLE_EACH(fragment, tenure_heap.nursery.fragments) {
        walk_between_holes((char *)start, (char *)fragment->start, visit);
        start = fragment->end;
    }
    walk_between_holes((char *)start, (char *)tenure_heap.nursery.end, visit);
}

static void walk_old(object_visitor *visit)
{
    tenure_major_each_object(visit, NULL);
    TABLE_EACH(entry, tenure_heap.large.objects)
        visit(NULL, entry->object);
}

static bool is_object(void *address)
{
    if ((uintptr_t)address % 8)
        return false;
    if (in_nursery(address))
        return starts_has(&state.nursery_starts, (uintptr_t)address);
    return address == (is_large(address) ? tenure_large_find((uintptr_t)address)
                                         : tenure_major_find((uintptr_t)address));
}

static void check_slot(char *owner, void *slot, tenure_type type, char *target)
{
    (void)type;
    const char *name = descriptor_of(owner)->api.name;
    ptrdiff_t offset = (char *)slot - owner;
    if (!is_object(target))
        FAULT("%s at %p, offset %td, refers to %p, which is not an object", name, (void *)owner,
              offset, (void *)target);
    if (in_nursery(target) && !in_nursery(owner) && !slot_is_dirty(slot) &&
        !tenure_is_cemented(target))
        FAULT("%s at %p, offset %td, refers to the nursery but its card is clean; "
              "was it written without tenure_store()?",
              name, (void *)owner, offset);
}

static void check_slots(void *unused, char *object)
{
    (void)unused;
    tenure_each_target(object, check_slot);
}

static void *check_root(void *object)
{
    if (object && !is_object(object) && !tenure_is_static(object))
        FAULT("a root or handle holds %p, which is not an object", object);
    return object;
}

static void check_block(const struct tenure_block *block)
{
    size_t free_slots = 0;
    for (size_t i = 0; i < block->slot_count; i++) {
        const char *slot = block_slot(block, i);
        if (!slot_is_object(slot))
            free_slots += block->state == TENURE_BLOCK_SWEPT;
        else if (size_of(slot) > block->slot_size ||
                 descriptor_of(slot)->has_references != block->has_references)
            FAULT("%p does not belong in its block", (const void *)slot);
    }
    const void *slot = block->free_list;
    for (; slot && free_slots && block_of(slot) == block && slot_is_free(slot); free_slots--)
        slot = (void *)header_of(slot);
    if (slot || free_slots)
        FAULT("the free list of block %p is broken", (const void *)block);
}

bool tenure_verify_init(void)
{
    return tenure_starts_init(&state.nursery_starts);
}

void tenure_verify_heap(const char *when)
{
    size_t classes = tenure_heap.classes.count;
    state.when = when;
    state.descriptors = calloc(classes + 1, sizeof *state.descriptors);
    if (!state.descriptors)
        tenure_fatal("no memory to verify the heap");
    for (size_t i = 0; i < classes; i++)
        state.descriptors[i] = (uintptr_t)tenure_heap.classes.items[i];
    qsort(state.descriptors, classes, sizeof *state.descriptors, compare_addresses);

    walk_nursery(note_nursery_start);
    walk_old(check_header);
    TABLE_EACH(block, tenure_heap.major.blocks)
        check_block(*block);
    walk_nursery(check_slots);
    walk_old(check_slots);
    tenure_update_precise_roots(check_root, false);
    tenure_update_handles(TENURE_WEAK, check_root, false);
    tenure_update_handles(TENURE_PINNED, check_root, false);
    TABLE_EACH(entry, tenure_heap.finalizers.registered)
        check_root(entry->object);

    tenure_starts_clear(&state.nursery_starts);
    free(state.descriptors);
}

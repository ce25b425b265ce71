#include "inspector/analysis/findings/verify.h"

#include "inspector/analysis/graph/survivors.h"

#include <assert.h>

struct verifier {
    struct {
        _Alignas(128) fault_list faults;
    } shares[MAX_WORKERS];
    const struct graph *graph;
    struct map dirty_cards, cemented;
    struct map working_values; // of the threads that may be inside a write barrier
    address_list sorted_working_values;
    bool nursery_is_whole;
};

struct slot_check {
    struct verifier *verifier;
    fault_list *faults;
    struct object object;
};

const char *fault_kind_name(enum fault_kind kind)
{
    static const char *const NAMES[] = {"bad-header", "bad-block", "broken-free-list",
                                        "dangling-reference", "missing-barrier"};
    return NAMES[kind];
}

static const char *link_problem(const struct walk *walk, address_t link, uint32_t links_before)
{
    const struct block *block = &walk->block;
    uint64_t offset = link - block->address, first = walk->heap->block_format.first_slot;
    if (offset >= walk->heap->block_format.size)
        return "leaves the block";
    if (offset < first || offset >= walk->slots_end || (offset - first) % block->header.slot_size)
        return "is not the start of a slot";
    if (!block_slot_is_free(block, offset))
        return "is a slot that is in use, or whose link was overwritten";
    return links_before >= block->header.slots ? "is part of a loop" : NULL;
}

static void check_free_list(const struct walk *walk, fault_list *faults)
{
    const struct block *block = &walk->block;
    address_t link = block->free_list;
    for (uint32_t links = 0; link; links++) {
        const char *problem = link_problem(walk, link, links);
        if (problem) {
            vector_push(faults, (struct fault){.address = block->address,
                                               .kind = FAULT_BROKEN_FREE_LIST,
                                               .value = link,
                                               .problem = problem});
            return;
        }
        link = load_u64(block->bytes + (link - block->address));
    }
}

// A reference to something that could not be read, or is damaged itself, is no second fault.
static bool cannot_be_judged(const struct verifier *verifier, address_t target)
{
    const struct heap_bytes *heap_bytes = verifier->graph->heap_bytes;
    enum space space;
    size_t index;
    if (!heap_locate(heap_bytes->heap, target, &space, &index))
        return false;
    if (space == SPACE_NURSERY)
        return !verifier->nursery_is_whole;
    if (space == SPACE_LARGE ? !heap_bytes->large[index].bytes : !heap_bytes->blocks[index])
        return true;
    if (heap_bytes->heap->has_unloaded_objects &&
        (space == SPACE_LARGE ||
         block_slot_around(heap_bytes->heap, index, target).start == target))
        return true;
    return map_find(&heap_bytes->damaged_addresses, target) ||
           (space == SPACE_MAJOR &&
            map_find(&heap_bytes->damaged_addresses, heap_bytes->heap->blocks.items[index]));
}

// A thread between its store and its card still holds what the card is computed from.
static bool barrier_may_be_in_flight(const struct verifier *verifier, const struct object *object,
                                     address_t slot)
{
    const struct card_format *format = &verifier->graph->heap->card_format;
    uint64_t card = (slot - format->origin) >> format->shift, index = card & format->index_mask;
    const uint64_t stages[] = {slot - format->origin, slot >> format->shift, card, index,
                               format->table + index};
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        if (map_find(&verifier->working_values, stages[i]))
            return true;
    const address_list *values = &verifier->sorted_working_values;
    return vector_count_starting_by(values, object->address + object->size - 1) >
           vector_count_starting_by(values, object->address - 1);
}

static bool lacks_barrier(const struct verifier *verifier, const struct object *object,
                          uint64_t offset, address_t target)
{
    const struct heap *heap = verifier->graph->heap;
    address_t slot = object->address + offset;
    return object->space != SPACE_NURSERY && range_contains(heap->nursery.range, target) &&
           !map_find(&verifier->dirty_cards, slot >> heap->card_format.shift) &&
           !map_find(&verifier->cemented, target) &&
           !barrier_may_be_in_flight(verifier, object, slot);
}

static void check_slot(void *context, uint64_t offset, address_t target)
{
    struct slot_check *check = context;
    const struct verifier *verifier = check->verifier;
    bool dangles = graph_node(verifier->graph, target) == NO_NODE;
    if (dangles ? !cannot_be_judged(verifier, target)
                : lacks_barrier(verifier, &check->object, offset, target))
        vector_push(check->faults,
                    (struct fault){check->object.address,
                                   dangles ? FAULT_DANGLING_REFERENCE : FAULT_MISSING_BARRIER,
                                   check->object.type, offset, target, NULL});
}

static void check_object(const struct heap *heap, struct slot_check *check)
{
    object_visit_references(heap, &check->object, check_slot, check);
    if (check->object.type->layout.has_more_slots)
        object_visit_weak_references_in(heap, &check->object, (struct range){0, UINT64_MAX},
                                        check_slot, check);
}

static void check_region(void *context, struct walk *walk)
{
    struct verifier *verifier = context;
    struct slot_check check = {.verifier = verifier,
                               .faults = &verifier->shares[walk->worker].faults};
    check_free_list(walk, check.faults);
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &check.object);)
        if (layout_has_references(&check.object.type->layout) &&
            heap_bytes_load(walk->heap_bytes, &check.object))
            check_object(walk->heap, &check);
}

static void find_exemptions(struct verifier *verifier)
{
    const struct heap_bytes *heap_bytes = verifier->graph->heap_bytes;
    const struct heap *heap = heap_bytes->heap;
    VECTOR_EACH(card, &heap->cards)
        if (card->table == CARD_TABLE)
            map_add(&verifier->dirty_cards, card->address >> heap->card_format.shift);
    VECTOR_EACH(address, &heap->cemented)
        map_add(&verifier->cemented, *address);
    VECTOR_EACH(thread, &heap->threads) {
        VECTOR_EACH(value, &thread->working_values) {
            map_add(&verifier->working_values, *value);
            vector_push(&verifier->sorted_working_values, *value);
        }
    }
    addresses_sort_unique(&verifier->sorted_working_values);
    verifier->nursery_is_whole =
        !heap_bytes->nursery_end || heap_bytes->nursery_end == heap->nursery.range.end;
    VECTOR_EACH(damage, &heap_bytes->damage)
        if (range_contains(heap->nursery.range, damage->address))
            verifier->nursery_is_whole = false;
}

// What the dead of an earlier collection refer to has been freed.
static bool drop_faults_of_the_dead(const struct graph *graph, fault_list *faults,
                                    struct error *error)
{
    uint64_t *live = survivors_without_types(graph, NULL, error);
    if (!live)
        return false;
    vector_filter(fault, faults,
                  fault->kind != FAULT_DANGLING_REFERENCE ||
                      node_is_among(live, graph_node(graph, fault->address)));
    free(live);
    return true;
}

COMPARATOR(compare_faults, struct fault, ASCENDING(address) || ASCENDING(kind) || ASCENDING(offset))

bool verify_heap(const struct graph *graph, fault_list *faults, struct error *error)
{
    assert((graph->heap->parts & PART_CARDS) && (graph->heap->parts & PART_THREADS));
    *faults = (fault_list){0};
    // In a collection every one of the rules is broken on purpose.
    if (graph->heap->is_collecting)
        return true;
    struct verifier verifier = {.graph = graph};
    find_exemptions(&verifier);
    progress_begin("verifying", 0);
    bool succeeded = walk_heap(graph->heap_bytes, check_region, &verifier, error);
    progress_end();

    VECTOR_EACH(damage, &graph->heap_bytes->damage)
        vector_push(faults,
                    (struct fault){.address = damage->address,
                                   .kind = damage->kind == DAMAGE_BLOCK_HEADER ? FAULT_BAD_BLOCK
                                                                               : FAULT_BAD_HEADER,
                                   .type = damage->type,
                                   .value = damage->value});
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++) {
        vector_append(faults, &verifier.shares[worker].faults);
        vector_free(&verifier.shares[worker].faults);
    }
    if (succeeded && faults->count && graph->heap->has_lost_marks)
        succeeded = drop_faults_of_the_dead(graph, faults, error);
    vector_sort(faults, compare_faults);
    map_free(&verifier.dirty_cards);
    map_free(&verifier.cemented);
    map_free(&verifier.working_values);
    vector_free(&verifier.sorted_working_values);
    if (!succeeded)
        vector_free(faults);
    return succeeded;
}

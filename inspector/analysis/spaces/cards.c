#include "inspector/analysis/spaces/cards.h"

#include "support/sort.h"

static void list_objects(struct walk *walk, struct range card, object_list *objects)
{
    const struct heap *heap = walk->heap;
    struct object object;
    enum space space;
    size_t index;
    if (heap_locate(heap, card.start, &space, &index) && space == SPACE_MAJOR) {
        walk_enter(walk, space, index);
        walk_narrow(walk, card);
        while (walk_next(walk, &object))
            if (object.address + object.size > card.start)
                vector_push(objects, object);
        return;
    }
    size_t first = vector_count_starting_by(&heap->large, card.start);
    for (index = first - (first > 0);
         index < heap->large.count && heap->large.items[index].address < card.end; index++) {
        walk_enter(walk, SPACE_LARGE, index);
        if (walk_next(walk, &object) && object.address + object.size > card.start)
            vector_push(objects, object);
    }
}

struct slot_search {
    struct walk *walk;
    struct card_contents *contents;
    size_t owner;
};

static void keep_if_young(void *context, uint64_t offset, address_t target)
{
    struct slot_search *search = context;
    if (!range_contains(search->walk->heap->nursery.range, target))
        return;
    struct object object;
    bool is_object = walk_find(search->walk, target, &object) && object.address == target;
    vector_push(&search->contents->young,
                (struct young_slot){search->owner, offset, target, is_object ? object.type : NULL});
}

static void visit_card(struct walk *walk, const struct card *card, struct card_contents *contents,
                       reference_visitor *visit)
{
    struct range range = {card->address, card->address + card_size(walk->heap)};
    contents->objects.count = contents->young.count = 0;
    list_objects(walk, range, &contents->objects);
    for (size_t i = 0; i < contents->objects.count; i++) {
        struct object *object = &contents->objects.items[i];
        struct range offsets = {excess(range.start, object->address), range.end - object->address};
        if (!layout_has_references(&object->type->layout) ||
            !heap_bytes_load_part(walk->heap_bytes, object, offsets) || !visit)
            continue;
        struct slot_search search = {walk, contents, i};
        object_visit_references_in(walk->heap, object, offsets, visit, &search);
        object_visit_weak_references_in(walk->heap, object, offsets, visit, &search);
    }
}

void card_read(struct walk *walk, const struct card *card, struct card_contents *contents)
{
    visit_card(walk, card, contents, keep_if_young);
}

void card_contents_free(struct card_contents *contents)
{
    vector_free(&contents->objects);
    vector_free(&contents->young);
}

void cards_prepare(struct heap_bytes *heap_bytes)
{
    struct walk *walk = walk_create(heap_bytes);
    struct card_contents contents = {0};
    VECTOR_EACH(card, &heap_bytes->heap->cards)
        visit_card(walk, card, &contents, NULL);
    if (heap_bytes->heap->cards.count)
        heap_bytes_nursery(heap_bytes);
    card_contents_free(&contents);
    walk_destroy(walk);
}

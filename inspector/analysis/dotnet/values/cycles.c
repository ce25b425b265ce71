#include "inspector/analysis/dotnet/values/cycles.h"

enum {
    MOST_SLOTS_NOTED = 1 << 18,
    MOST_NODES_NOTED = 1 << 14,
    MAX_TREE_DEPTH = 1024, // a red-black tree has less than 64 levels
};

bool collection_can_have_cycle(const struct collection *collection)
{
    const struct known_class *known = collection->known;
    // A list that keeps no count is a concurrent one.
    return known && (known->kind == KNOWN_HASHED_SLOTS || known->kind == KNOWN_TREE ||
                     (known->kind == KNOWN_CHAIN && known->count));
}

static struct value buckets_of(struct values *values, const struct collection *collection)
{
    return value_field(values, collection->owner, collection->known->buckets);
}

// The 32-bit numbers at one offset in each element of an array.
struct links {
    const uint8_t *bytes;
    uint64_t count, stride;
};

static struct links links_in(struct values *values, struct value array, const char *field)
{
    if (!value_has_shape(array, SHAPE_ARRAY))
        return (struct links){0};
    uint64_t count = value_length(array), stride = array.object.type->layout.element_size;
    const struct field *link =
        field ? value_find_field(value_element_slot(values, array, 0), field) : NULL;
    uint64_t offset = link ? link->offset : 0;
    if ((field && !link) || offset + sizeof(int32_t) > stride)
        return (struct links){0};
    const uint8_t *bytes = value_element_bytes(values, array, 0, count);
    return bytes ? (struct links){bytes + offset, count, stride} : (struct links){0};
}

static int64_t link_at(struct links links, uint64_t index)
{
    return (int32_t)load_unsigned(links.bytes + index * links.stride, sizeof(int32_t));
}

// Only what a bucket leads to counts: a slot that is being filled or cleared may lead to itself.
static bool slots_have_cycle(struct values *values, const struct collection *collection,
                             uint64_t most_items)
{
    if (value_length(collection->storage) > most_items)
        return false;
    struct links next = links_in(values, collection->storage, "next");
    struct links buckets = links_in(values, buckets_of(values, collection), NULL);
    // Older libraries mark an empty bucket with -1; newer ones count the slots from 1.
    int64_t base = 1;
    for (uint64_t i = 0; i < buckets.count && base; i++)
        base = link_at(buckets, i) >= 0;
    uint32_t *met_from = memory_new(next.count + 1, sizeof *met_from);
    bool has_cycle = false;
    for (uint64_t i = 0; i < buckets.count && !has_cycle; i++) {
        uint64_t at = link_at(buckets, i) - base;
        for (; at < next.count && !met_from[at]; at = link_at(next, at))
            met_from[at] = i + 1;
        has_cycle = at < next.count && met_from[at] == i + 1;
    }
    free(met_from);
    return has_cycle;
}

// A sound list is a ring through its first node. A cycle without that node is found by leaving a
// mark at each power of two.
static bool chain_has_cycle(struct values *values, const struct collection *collection,
                            uint64_t most_items)
{
    struct value node = collection->storage;
    address_t first = node.object.address, mark = 0;
    for (uint64_t steps = 1; steps <= most_items && values_step(values); steps++) {
        node = value_field(values, node, collection->known->next);
        if (node.form != FORM_OBJECT || node.object.address == first)
            return false;
        if (node.object.address == mark)
            return true;
        if (!(steps & (steps - 1)))
            mark = node.object.address;
    }
    return false;
}

static bool tree_has_cycle(struct values *values, const struct collection *collection,
                           uint64_t most_items)
{
    struct level {
        address_t node;
        unsigned sides_done;
    } path[MAX_TREE_DEPTH] = {{collection->storage.object.address, 0}};
    size_t depth = collection->storage.form == FORM_OBJECT;
    while (depth && depth < MAX_TREE_DEPTH && most_items && values_step(values)) {
        struct level *level = &path[depth - 1];
        if (level->sides_done == 2) {
            depth--;
            continue;
        }
        struct value child =
            value_field(values, value_at(values, level->node),
                        level->sides_done++ ? collection->known->right : collection->known->left);
        if (child.form != FORM_OBJECT)
            continue;
        for (size_t i = 0; i < depth; i++)
            if (path[i].node == child.object.address)
                return true;
        path[depth++] = (struct level){child.object.address, 0};
        most_items--;
    }
    return false;
}

bool collection_has_cycle(struct values *values, const struct collection *collection,
                          uint64_t most_items)
{
    if (!collection_can_have_cycle(collection))
        return false;
    switch (collection->known->kind) {
    case KNOWN_HASHED_SLOTS:
        return slots_have_cycle(values, collection, most_items);
    case KNOWN_TREE:
        return tree_has_cycle(values, collection, most_items);
    default:
        return chain_has_cycle(values, collection, most_items);
    }
}

void collection_note_cycle(struct values *values, const struct collection *collection)
{
    bool has_slots = collection->known && collection->known->kind == KNOWN_HASHED_SLOTS;
    uint64_t most = has_slots ? MOST_SLOTS_NOTED : MOST_NODES_NOTED;
    if (collection->count <= most && collection_has_cycle(values, collection, 4 * most))
        values_add_gap(values,
                       "the %s at " ADDRESS_FORMAT " is damaged: its links form a cycle, as when "
                       "two threads change it without a lock, so using it may never end",
                       value_class_name(collection->owner), collection->owner.object.address);
}

void collection_load_late(struct values *values, const struct collection *collection)
{
    if (collection->known->kind != KNOWN_HASHED_SLOTS)
        return;
    const struct value arrays[] = {collection->storage, buckets_of(values, collection)};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        if (arrays[i].form == FORM_OBJECT)
            heap_bytes_load_constant(values->heap_bytes, &arrays[i].object, arrays[i].object.size);
}

// Grouping the collections that are mostly empty.
#include "inspector/analysis/dotnet/values/collections.h"
#include "inspector/analysis/waste/search.h"
#include "support/group.h"
#include "support/parallel.h"

// A collection that doubles as it grows is at least half full unless it was made too big or has
// shrunk. A hash table grows before it is full, so a third is its natural least.
static uint64_t least_fullness_divisor(const struct known_class *known)
{
    switch (known ? known->kind : KNOWN_BY_FIELDS) {
    case KNOWN_LIST:
    case KNOWN_STACK:
    case KNOWN_RING:
        return 2;
    case KNOWN_HASHED_SLOTS:
    case KNOWN_OPEN_BUCKETS:
    case KNOWN_CHAINED_BUCKETS:
        return 3;
    default:
        return 0;
    }
}

bool waste_can_be_sparse(struct waste_search *search, struct heap_type *type)
{
    struct value sample = value_of_object(search->values, &(struct object){.type = type});
    return least_fullness_divisor(known_class_of(search->values, sample));
}

// Keys, or the heads of hash chains, are in a second array of the same length.
static uint64_t bytes_per_slot(struct values *values, const struct collection *collection)
{
    const struct known_class *known = collection->known;
    const char *names = known->keys ? known->keys : known->buckets;
    struct value second = names ? value_field(values, collection->owner, names) : (struct value){0};
    return collection->storage.object.type->layout.element_size +
           (second.form == FORM_OBJECT ? second.object.type->layout.element_size : 0);
}

COMPARATOR(compare_sparse, struct sparse, DESCENDING(wasted) || ASCENDING(example.address))

bool waste_group_sparse(struct waste_search *search, const address_list *nodes, struct error *error)
{
    struct waste *waste = search->waste;
    struct values *values = search->values;
    struct map numbers = {0}, most_wasted = {0};
    for (size_t i = 0; i < nodes->count && values_step(values); i++) {
        struct object object = graph_object(search->graph, nodes->items[i]);
        struct collection collection;
        if (!collection_open(values, value_of_object(values, &object), &collection))
            continue;
        uint64_t capacity = value_length(collection.storage);
        if (collection.count >= capacity ||
            collection.count * least_fullness_divisor(collection.known) >= capacity)
            continue;
        uint64_t wasted = (capacity - collection.count) * bytes_per_slot(values, &collection);
        size_t holder = waste_holder_of(search, nodes->items[i]);
        uint64_t key = (uint64_t)object.type->class_index << 32 | holder;
        struct sparse *group = vector_group(&waste->sparse, &numbers, key);
        group->holder = search->holders.names[holder];
        group->count++;
        group->items += collection.count;
        group->capacity += capacity;
        group->wasted += wasted;
        waste->sparse_bytes += wasted;
        uint64_t *most = map_at(&most_wasted, key);
        if (wasted >= *most) {
            *most = wasted + 1;
            group->example = object;
        }
    }
    vector_sort(&waste->sparse, compare_sparse);
    map_free(&numbers);
    map_free(&most_wasted);
    return progress_advance(0, error);
}

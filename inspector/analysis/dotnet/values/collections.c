#include "inspector/analysis/dotnet/values/collections.h"

enum {
    MAX_WRAPPERS = 8
};

enum outcome {
    TOUR_GOES_ON,
    TOUR_STOPPED, // by the visitor, or for lack of bytes or time
    TOUR_BROKEN,
    TOUR_UNKNOWN_LAYOUT,
};

// One pass through a collection. Its functions return whether it goes on.
struct tour {
    struct values *values;
    const struct collection *collection;
    const struct known_class *known;
    item_visitor *visit;
    void *context;
    uint64_t index;
    struct map seen; // the addresses of nodes, groups and their arrays
    enum outcome outcome;
};

static bool end_tour(struct tour *tour, enum outcome outcome)
{
    if (tour->outcome == TOUR_GOES_ON)
        tour->outcome = outcome;
    return false;
}

static bool step(struct tour *tour)
{
    return tour->outcome == TOUR_GOES_ON &&
           (values_step(tour->values) || end_tour(tour, TOUR_STOPPED));
}

static bool is_present(struct tour *tour, struct value value)
{
    switch (value.form) {
    case FORM_ABSENT:
        return end_tour(tour, TOUR_UNKNOWN_LAYOUT);
    case FORM_UNREAD:
        return end_tour(tour, TOUR_STOPPED);
    case FORM_DANGLING:
        return end_tour(tour, TOUR_BROKEN);
    default:
        return true;
    }
}

static bool read_number(struct tour *tour, struct value owner, const char *names, int64_t *number)
{
    struct value value = value_field(tour->values, owner, names);
    return is_present(tour, value) &&
           (value_integer(tour->values, value, number) || end_tour(tour, TOUR_UNKNOWN_LAYOUT));
}

// False for null too, which ends no tour.
static bool enter(struct tour *tour, struct value object)
{
    if (!step(tour) || !is_present(tour, object) || object.form == FORM_NULL)
        return false;
    return (object.form == FORM_OBJECT && map_add(&tour->seen, object.object.address)) ||
           end_tour(tour, TOUR_BROKEN);
}

bool value_is_fixed_buffer(struct value value)
{
    return value.form == FORM_INLINE && value.type->field_count == 1 &&
           value.type->fields->type->size &&
           strcmp(value.type->fields->name, "FixedElementField") == 0;
}

static uint64_t length_of(struct value array)
{
    return value_is_fixed_buffer(array) ? array.type->size / array.type->fields->type->size
                                        : value_length(array);
}

static bool read_element(struct tour *tour, struct value array, uint64_t index,
                         struct value *element)
{
    *element = (struct value){0};
    if (!step(tour) || !is_present(tour, array))
        return false;
    if (value_has_shape(array, SHAPE_STRING) || index >= length_of(array))
        return end_tour(tour, TOUR_BROKEN);
    if (array.form == FORM_INLINE) {
        struct field item = *array.type->fields;
        item.offset = index * item.type->size;
        *element = value_field_slot(tour->values, array, &item);
    } else {
        *element = value_element_slot(tour->values, array, index);
    }
    return is_present(tour, *element);
}

static bool offer(struct tour *tour, struct value key, struct value value)
{
    struct item item = {tour->index++, key, value};
    return tour->visit(tour->context, &item) || end_tour(tour, TOUR_STOPPED);
}

// Offers the key and the value that a slot or a node holds.
static bool offer_fields(struct tour *tour, struct value holder)
{
    const struct known_class *known = tour->known;
    struct value key = {0}, value = value_named_slot(tour->values, holder, known->value);
    if (known->key)
        key = value_named_slot(tour->values, holder, known->key);
    return is_present(tour, value) && (!known->key || is_present(tour, key)) &&
           offer(tour, key, value);
}

static bool offer_element(struct tour *tour, struct value array, uint64_t index)
{
    struct value element;
    return read_element(tour, array, index, &element) && offer(tour, (struct value){0}, element);
}

static bool is_indexed(const struct collection *collection)
{
    enum known_kind kind = collection->known ? collection->known->kind : KNOWN_LIST;
    return kind == KNOWN_LIST || kind == KNOWN_STACK || kind == KNOWN_RING;
}

// Starts at tour->index.
static void tour_indexed(struct tour *tour)
{
    const struct collection *collection = tour->collection;
    const struct known_class *known = tour->known;
    struct value keys = {0}, key = {0}, value;
    uint64_t length = length_of(collection->storage), count = min_u64(collection->count, length);
    int64_t head = (int64_t)collection->skipped;
    if (known && known->head && !read_number(tour, collection->owner, known->head, &head))
        return;
    if (known && known->keys)
        keys = value_field(tour->values, collection->owner, known->keys);
    if (count && (uint64_t)head >= length)
        end_tour(tour, TOUR_BROKEN);
    while (tour->index < count) {
        uint64_t at = known && known->kind == KNOWN_STACK ? count - 1 - tour->index
                                                          : (head + tour->index) % length;
        if (!read_element(tour, collection->storage, at, &value) ||
            (collection->has_keys && !read_element(tour, keys, at, &key)) ||
            !offer(tour, key, value))
            return;
    }
}

static void tour_hashed_slots(struct tour *tour)
{
    int64_t used, hash;
    struct value slot;
    if (!read_number(tour, tour->collection->owner, tour->known->used, &used))
        return;
    for (int64_t i = 0; i < used && read_element(tour, tour->collection->storage, i, &slot); i++)
        if (read_number(tour, slot, tour->known->state, &hash) && hash >= 0)
            offer_fields(tour, slot);
}

static void tour_open_buckets(struct tour *tour)
{
    struct value buckets = tour->collection->storage, bucket;
    for (uint64_t i = 0; i < value_length(buckets) && read_element(tour, buckets, i, &bucket);
         i++) {
        struct value key = value_named_slot(tour->values, bucket, tour->known->key);
        address_t address = value_address(tour->values, key);
        if (is_present(tour, key) && address && address != buckets.object.address)
            offer_fields(tour, bucket);
    }
}

static void tour_chain(struct tour *tour, struct value node)
{
    for (address_t first = node.object.address; enter(tour, node) && offer_fields(tour, node);) {
        node = value_field(tour->values, node, tour->known->next);
        // A list that keeps its count is a ring; any other ends in null.
        if (tour->known->kind == KNOWN_CHAIN && tour->known->count && node.object.address == first)
            return;
    }
}

static void tour_tree(struct tour *tour)
{
    address_list above = {0};
    for (struct value node = tour->collection->storage;;) {
        for (; enter(tour, node); node = value_field(tour->values, node, tour->known->left))
            vector_push(&above, node.object.address);
        if (!step(tour) || !above.count)
            break;
        node = value_at(tour->values, above.items[--above.count]);
        offer_fields(tour, node);
        node = value_field(tour->values, node, tour->known->right);
    }
    vector_free(&above);
}

static void tour_chained_buckets(struct tour *tour)
{
    struct value buckets = tour->collection->storage, first;
    for (uint64_t i = 0; i < value_length(buckets) && read_element(tour, buckets, i, &first); i++)
        tour_chain(tour, value_follow(tour->values, first));
}

// A slot is filled when its number is one more than its position, which only ever grows. The tail
// of a segment that takes no more items is put far ahead, so it is only an upper bound.
static void tour_ring_segment(struct tour *tour, struct value slots, uint32_t head, uint32_t tail)
{
    uint64_t length = value_length(slots);
    struct value slot;
    int64_t number;
    for (uint32_t i = 0;
         i < min_u64(tail - head, length) && read_element(tour, slots, (head + i) % length, &slot);
         i++)
        if (read_number(tour, slot, tour->known->state, &number) &&
            (uint32_t)number == head + i + 1)
            offer_fields(tour, slot);
}

static void tour_group(struct tour *tour, struct value group)
{
    const struct known_class *known = tour->known;
    struct value items = value_field(tour->values, group, known->group_items);
    if (known->kind == KNOWN_THREAD_CHAINS) {
        tour_chain(tour, items);
        return;
    }
    int64_t head, tail, length = (int64_t)value_length(items);
    if (!enter(tour, items) || !read_number(tour, group, known->head, &head) ||
        !read_number(tour, group, known->tail, &tail))
        return;
    if (known->kind == KNOWN_RING_SEGMENTS) {
        tour_ring_segment(tour, items, head, tail);
    } else if (head < 0 ||
               (known->kind == KNOWN_THREAD_RINGS && tail > head && tail - head > length)) {
        end_tour(tour, TOUR_BROKEN);
    } else if (known->kind == KNOWN_THREAD_RINGS) {
        while (length && tail > head && offer_element(tour, items, (tail - 1) % length))
            tail--;
    } else {
        while (head <= tail && head < length && offer_element(tour, items, head))
            head++;
    }
}

static void run_tour(struct tour *tour)
{
    struct value storage = tour->collection->storage;
    if (!is_present(tour, storage))
        return;
    if (is_indexed(tour->collection)) {
        tour_indexed(tour);
        return;
    }
    switch (tour->known->kind) {
    case KNOWN_HASHED_SLOTS:
        tour_hashed_slots(tour);
        break;
    case KNOWN_OPEN_BUCKETS:
        tour_open_buckets(tour);
        break;
    case KNOWN_CHAIN:
        tour_chain(tour, storage);
        break;
    case KNOWN_TREE:
        tour_tree(tour);
        break;
    case KNOWN_CHAINED_BUCKETS:
        tour_chained_buckets(tour);
        break;
    default:
        for (struct value group = storage; enter(tour, group);
             group = value_field(tour->values, group, tour->known->next_group))
            tour_group(tour, group);
    }
    map_free(&tour->seen);
}

static struct tour tour_of(struct values *values, const struct collection *collection,
                           item_visitor *visit, void *context)
{
    return (struct tour){.values = values,
                         .collection = collection,
                         .known = collection->known,
                         .visit = visit,
                         .context = context};
}

static void note_outcome(const struct tour *tour)
{
    struct value owner = tour->collection->owner;
    if (tour->outcome == TOUR_STOPPED ||
        (tour->outcome == TOUR_GOES_ON && tour->index == tour->collection->count))
        return;
    values_add_gap(tour->values,
                   "the %s at " ADDRESS_FORMAT " is garbage, damaged or in the middle of a change, "
                   "so its items may be incomplete",
                   value_class_name(owner), owner.object.address);
}

void collection_each(struct values *values, const struct collection *collection,
                     item_visitor *visit, void *context)
{
    struct tour tour = tour_of(values, collection, visit, context);
    run_tour(&tour);
    note_outcome(&tour);
}

struct item_search {
    uint64_t index;
    struct item *item;
    bool is_found;
};

static bool keep_if_wanted(void *context, const struct item *item)
{
    struct item_search *search = context;
    search->is_found = item->index == search->index;
    *search->item = *item;
    return !search->is_found;
}

bool collection_item(struct values *values, const struct collection *collection, uint64_t index,
                     struct item *item)
{
    struct item_search search = {index, item, false};
    struct tour tour = tour_of(values, collection, keep_if_wanted, &search);
    if (index >= collection->count)
        return false;
    if (is_indexed(collection))
        tour.index = index;
    run_tour(&tour);
    note_outcome(&tour);
    return search.is_found;
}

static bool read_count(struct tour *tour, uint64_t *count)
{
    const struct known_class *known = tour->known;
    struct value owner = tour->collection->owner, part;
    struct value parts = value_field(tour->values, owner, known->count);
    int64_t sum = 0, spare = 0;
    for (uint64_t i = 0; i < value_length(parts) && read_element(tour, parts, i, &part); i++)
        sum += (int32_t)value_integer_or(tour->values, part, 0);
    if ((parts.form != FORM_OBJECT && !read_number(tour, owner, known->count, &sum)) ||
        (known->free_count && !read_number(tour, owner, known->free_count, &spare)))
        return false;
    *count = sum > spare ? (uint64_t)sum - spare : 0;
    return tour->outcome == TOUR_GOES_ON && (sum >= spare || end_tour(tour, TOUR_BROKEN));
}

static bool go_on(void *context, const struct item *item)
{
    (void)context, (void)item;
    return true;
}

// One that keeps no count is counted.
static bool open_known(struct values *values, struct collection *collection)
{
    const struct known_class *known = collection->known;
    collection->storage = value_field(values, collection->owner, known->main);
    collection->has_keys = known->key || known->keys;
    struct tour tour = tour_of(values, collection, go_on, NULL);
    if (known->count) {
        read_count(&tour, &collection->count);
    } else {
        run_tour(&tour);
        collection->count = tour.index;
    }
    if (tour.outcome == TOUR_BROKEN)
        note_outcome(&tour);
    if (tour.outcome == TOUR_UNKNOWN_LAYOUT || collection->storage.form == FORM_ABSENT)
        return false;
    return tour.outcome == TOUR_GOES_ON || (tour.outcome == TOUR_BROKEN && !known->count);
}

// Narrows an array or a list to the part that `slice` stands for.
static bool take_slice(struct values *values, struct value slice, const struct known_class *known,
                       struct collection *collection)
{
    uint64_t first = value_integer_or(values, value_field(values, slice, known->head), -1);
    uint64_t count = value_integer_or(values, value_field(values, slice, known->count), -1);
    if ((collection->known && collection->known->kind != KNOWN_LIST) || first > collection->count ||
        count > collection->count - first)
        return false;
    collection->skipped += first;
    collection->count = count;
    return true;
}

static bool open_within(struct values *values, struct value value, unsigned depth,
                        struct collection *collection)
{
    *collection = (struct collection){.owner = value, .storage = value, .count = length_of(value)};
    if (value_has_shape(value, SHAPE_ARRAY))
        return value.object.type->element;
    if (value_is_fixed_buffer(value))
        return true;
    const struct known_class *known = collection->known = known_class_of(values, value);
    if (!known || known->kind < KNOWN_WRAPPER || depth == MAX_WRAPPERS)
        return false;
    if (known->kind >= KNOWN_LIST)
        return open_known(values, collection);
    if (!open_within(values, value_field(values, value, known->main), depth + 1, collection))
        return false;
    collection->index = known->kind == KNOWN_KEYED ? value_find_field(value, known->buckets) : NULL;
    return known->kind != KNOWN_SLICE || take_slice(values, value, known, collection);
}

bool collection_open(struct values *values, struct value value, struct collection *collection)
{
    bool is_open = open_within(values, value, 0, collection);
    collection->shown = value;
    return is_open;
}

bool collection_takes_numbers_as_keys(const struct collection *collection)
{
    static const char *const KEYS[] = {"Int16", "UInt16", "Int32",  "UInt32", "Int64",   "UInt64",
                                       "Byte",  "SByte",  "Single", "Double", "Decimal", "Object"};
    static const char START[] = "System.Collections.Generic.Dictionary<System.";
    if (!collection->index || strncmp(collection->index->type->name, START, strlen(START)) != 0)
        return false;
    const char *key = collection->index->type->name + strlen(START);
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (strncmp(key, KEYS[i], strlen(KEYS[i])) == 0 && key[strlen(KEYS[i])] == ',')
            return true;
    return false;
}

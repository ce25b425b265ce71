#include "inspector/analysis/dotnet/values/collections.h"

#include "inspector/analysis/dotnet/values/library_text.h"

enum {
    MAX_WRAPPERS = 8,
    MAX_COLLISIONS = 256, // that are followed for a guessed hash code
};

enum outcome {
    ENUMERATION_CONTINUES,
    ENUMERATION_STOPPED, // by the visitor, or for lack of bytes or time
    ENUMERATION_BROKEN,
    ENUMERATION_UNKNOWN_LAYOUT,
};

// One pass through a collection. Its functions return whether it goes on.
struct enumeration {
    struct values *values;
    const struct collection *collection;
    const struct known_class *known;
    item_visitor *visit;
    void *context;
    uint64_t index;
    struct map seen; // the addresses of nodes, groups and their arrays
    enum outcome outcome;
};

static bool stop_enumerating(struct enumeration *enumeration, enum outcome outcome)
{
    if (enumeration->outcome == ENUMERATION_CONTINUES)
        enumeration->outcome = outcome;
    return false;
}

static bool step(struct enumeration *enumeration)
{
    return enumeration->outcome == ENUMERATION_CONTINUES &&
           (values_step(enumeration->values) || stop_enumerating(enumeration, ENUMERATION_STOPPED));
}

static bool is_present(struct enumeration *enumeration, struct value value)
{
    switch (value.form) {
    case FORM_ABSENT:
        return stop_enumerating(enumeration, ENUMERATION_UNKNOWN_LAYOUT);
    case FORM_UNREAD:
        return stop_enumerating(enumeration, ENUMERATION_STOPPED);
    case FORM_DANGLING:
        return stop_enumerating(enumeration, ENUMERATION_BROKEN);
    default:
        return true;
    }
}

static bool read_number(struct enumeration *enumeration, struct value owner, const char *names,
                        int64_t *number)
{
    struct value value = value_field(enumeration->values, owner, names);
    return is_present(enumeration, value) &&
           (value_integer(enumeration->values, value, number) ||
            stop_enumerating(enumeration, ENUMERATION_UNKNOWN_LAYOUT));
}

// False for null too, which ends no enumeration.
static bool enter(struct enumeration *enumeration, struct value object)
{
    if (!step(enumeration) || !is_present(enumeration, object) || object.form == FORM_NULL)
        return false;
    return (object.form == FORM_OBJECT && map_add(&enumeration->seen, object.object.address)) ||
           stop_enumerating(enumeration, ENUMERATION_BROKEN);
}

bool value_is_fixed_buffer(struct value value)
{
    return value.form == FORM_INLINE && value.type->field_count == 1 &&
           value.type->fields->type->size &&
           strcmp(value.type->fields->name, "FixedElementField") == 0;
}

static uint64_t length_of(struct value array)
{
    if (!array.type || !value_is_fixed_buffer(array))
        return value_length(array);
    return array.type->size / array.type->fields->type->size;
}

static bool read_element(struct enumeration *enumeration, struct value array, uint64_t index,
                         struct value *element)
{
    *element = (struct value){0};
    if (!step(enumeration) || !is_present(enumeration, array))
        return false;
    if (value_has_shape(array, SHAPE_STRING) || index >= length_of(array))
        return stop_enumerating(enumeration, ENUMERATION_BROKEN);
    if (array.form == FORM_INLINE) {
        struct field item = *array.type->fields;
        item.offset = index * item.type->size;
        *element = value_field_slot(enumeration->values, array, &item);
    } else {
        *element = value_element_slot(enumeration->values, array, index);
    }
    return is_present(enumeration, *element);
}

static bool offer(struct enumeration *enumeration, struct value key, struct value value)
{
    struct item item = {enumeration->index++, key, value};
    return enumeration->visit(enumeration->context, &item) ||
           stop_enumerating(enumeration, ENUMERATION_STOPPED);
}

// Offers the key and the value that a slot or a node holds.
static bool offer_fields(struct enumeration *enumeration, struct value holder)
{
    const struct known_class *known = enumeration->known;
    struct value key = {0}, value = value_named_slot(enumeration->values, holder, known->value);
    if (known->key)
        key = value_named_slot(enumeration->values, holder, known->key);
    return is_present(enumeration, value) && (!known->key || is_present(enumeration, key)) &&
           offer(enumeration, key, value);
}

static bool offer_element(struct enumeration *enumeration, struct value array, uint64_t index)
{
    struct value element;
    return read_element(enumeration, array, index, &element) &&
           offer(enumeration, (struct value){0}, element);
}

static bool is_indexed(const struct collection *collection)
{
    enum known_kind kind = collection->known ? collection->known->kind : KNOWN_LIST;
    return kind == KNOWN_LIST || kind == KNOWN_STACK || kind == KNOWN_RING;
}

// Starts at enumeration->index.
static void enumerate_indexed(struct enumeration *enumeration)
{
    const struct collection *collection = enumeration->collection;
    const struct known_class *known = enumeration->known;
    struct value keys = {0}, key = {0}, value;
    uint64_t length = length_of(collection->storage), count = min_u64(collection->count, length);
    int64_t head = (int64_t)collection->skipped;
    if (known && known->head && !read_number(enumeration, collection->owner, known->head, &head))
        return;
    if (known && known->keys)
        keys = value_field(enumeration->values, collection->owner, known->keys);
    if (count && (uint64_t)head >= length)
        stop_enumerating(enumeration, ENUMERATION_BROKEN);
    while (enumeration->index < count) {
        uint64_t at = known && known->kind == KNOWN_STACK ? count - 1 - enumeration->index
                                                          : (head + enumeration->index) % length;
        if (!read_element(enumeration, collection->storage, at, &value) ||
            (collection->has_keys && !read_element(enumeration, keys, at, &key)) ||
            !offer(enumeration, key, value))
            return;
    }
}

static void enumerate_hashed_slots(struct enumeration *enumeration)
{
    int64_t used, hash;
    struct value slot;
    if (!read_number(enumeration, enumeration->collection->owner, enumeration->known->used, &used))
        return;
    for (int64_t i = 0;
         i < used && read_element(enumeration, enumeration->collection->storage, i, &slot); i++)
        if (read_number(enumeration, slot, enumeration->known->state, &hash) && hash >= 0)
            offer_fields(enumeration, slot);
}

// False if the bucket has never been used.
static bool offer_open_bucket(struct enumeration *enumeration, uint64_t index)
{
    struct value buckets = enumeration->collection->storage, bucket;
    if (!read_element(enumeration, buckets, index, &bucket))
        return false;
    struct value key = value_named_slot(enumeration->values, bucket, enumeration->known->key);
    address_t address = value_address(enumeration->values, key);
    if (is_present(enumeration, key) && address && address != buckets.object.address)
        offer_fields(enumeration, bucket);
    return address;
}

static void enumerate_open_buckets(struct enumeration *enumeration)
{
    for (uint64_t i = 0; i < value_length(enumeration->collection->storage) &&
                         enumeration->outcome == ENUMERATION_CONTINUES;
         i++)
        offer_open_bucket(enumeration, i);
}

static void enumerate_chain(struct enumeration *enumeration, struct value node)
{
    for (address_t first = node.object.address;
         enter(enumeration, node) && offer_fields(enumeration, node);) {
        node = value_field(enumeration->values, node, enumeration->known->next);
        // A list that keeps its count is a ring; any other ends in null.
        if (enumeration->known->kind == KNOWN_CHAIN && enumeration->known->count &&
            node.object.address == first)
            return;
    }
}

static void enumerate_tree(struct enumeration *enumeration)
{
    address_list above = {0};
    for (struct value node = enumeration->collection->storage;;) {
        for (; enter(enumeration, node);
             node = value_field(enumeration->values, node, enumeration->known->left))
            vector_push(&above, node.object.address);
        if (!step(enumeration) || !above.count)
            break;
        node = value_at(enumeration->values, above.items[--above.count]);
        offer_fields(enumeration, node);
        node = value_field(enumeration->values, node, enumeration->known->right);
    }
    vector_free(&above);
}

static void enumerate_chained_buckets(struct enumeration *enumeration)
{
    struct value buckets = enumeration->collection->storage, first;
    for (uint64_t i = 0; i < value_length(buckets) && read_element(enumeration, buckets, i, &first);
         i++)
        enumerate_chain(enumeration, value_follow(enumeration->values, first));
}

// A slot is filled when its number is one more than its position, which only ever grows. The tail
// of a segment that takes no more items is put far ahead, so it is only an upper bound.
static void enumerate_ring_segment(struct enumeration *enumeration, struct value slots,
                                   uint32_t head, uint32_t tail)
{
    uint64_t length = value_length(slots);
    struct value slot;
    int64_t number;
    for (uint32_t i = 0; i < min_u64(tail - head, length) &&
                         read_element(enumeration, slots, (head + i) % length, &slot);
         i++)
        if (read_number(enumeration, slot, enumeration->known->state, &number) &&
            (uint32_t)number == head + i + 1)
            offer_fields(enumeration, slot);
}

static void enumerate_group(struct enumeration *enumeration, struct value group)
{
    const struct known_class *known = enumeration->known;
    struct value items = value_field(enumeration->values, group, known->group_items);
    if (known->kind == KNOWN_THREAD_CHAINS) {
        enumerate_chain(enumeration, items);
        return;
    }
    int64_t head, tail, length = (int64_t)value_length(items);
    if (!enter(enumeration, items) || !read_number(enumeration, group, known->head, &head) ||
        !read_number(enumeration, group, known->tail, &tail))
        return;
    if (known->kind == KNOWN_RING_SEGMENTS) {
        enumerate_ring_segment(enumeration, items, head, tail);
    } else if (head < 0 ||
               (known->kind == KNOWN_THREAD_RINGS && tail > head && tail - head > length)) {
        stop_enumerating(enumeration, ENUMERATION_BROKEN);
    } else if (known->kind == KNOWN_THREAD_RINGS) {
        while (length && tail > head && offer_element(enumeration, items, (tail - 1) % length))
            tail--;
    } else {
        while (head <= tail && head < length && offer_element(enumeration, items, head))
            head++;
    }
}

static void run_enumeration(struct enumeration *enumeration)
{
    struct value storage = enumeration->collection->storage;
    if (!is_present(enumeration, storage))
        return;
    if (is_indexed(enumeration->collection)) {
        enumerate_indexed(enumeration);
        return;
    }
    switch (enumeration->known->kind) {
    case KNOWN_HASHED_SLOTS:
        enumerate_hashed_slots(enumeration);
        break;
    case KNOWN_OPEN_BUCKETS:
        enumerate_open_buckets(enumeration);
        break;
    case KNOWN_CHAIN:
        enumerate_chain(enumeration, storage);
        break;
    case KNOWN_TREE:
        enumerate_tree(enumeration);
        break;
    case KNOWN_CHAINED_BUCKETS:
        enumerate_chained_buckets(enumeration);
        break;
    default:
        for (struct value group = storage; enter(enumeration, group);
             group = value_field(enumeration->values, group, enumeration->known->next_group))
            enumerate_group(enumeration, group);
    }
    map_free(&enumeration->seen);
}

static struct enumeration enumerate_of(struct values *values, const struct collection *collection,
                                       item_visitor *visit, void *context)
{
    return (struct enumeration){.values = values,
                                .collection = collection,
                                .known = collection->known,
                                .visit = visit,
                                .context = context};
}

static void note_outcome(const struct enumeration *enumeration)
{
    struct value owner = enumeration->collection->owner;
    if (enumeration->outcome == ENUMERATION_STOPPED ||
        (enumeration->outcome == ENUMERATION_CONTINUES &&
         enumeration->index == enumeration->collection->count))
        return;
    values_add_gap(enumeration->values,
                   "the %s at " ADDRESS_FORMAT " is garbage, damaged or in the middle of a change, "
                   "so its items may be incomplete",
                   value_class_name(owner), owner.object.address);
}

void collection_each(struct values *values, const struct collection *collection,
                     item_visitor *visit, void *context)
{
    struct enumeration enumeration = enumerate_of(values, collection, visit, context);
    run_enumeration(&enumeration);
    note_outcome(&enumeration);
}

static void enumerate_slots_from(struct enumeration *enumeration, int64_t at)
{
    const struct collection *collection = enumeration->collection;
    int64_t used = 0, hash;
    struct value slot;
    read_number(enumeration, collection->owner, enumeration->known->used, &used);
    for (int i = 0; i < MAX_COLLISIONS && at >= 0 && at < used &&
                    read_element(enumeration, collection->storage, at, &slot) &&
                    read_number(enumeration, slot, enumeration->known->state, &hash) && hash >= 0 &&
                    offer_fields(enumeration, slot);
         i++)
        read_number(enumeration, slot, "next", &at);
}

static void enumerate_with_hash(struct enumeration *enumeration, uint32_t hash)
{
    struct values *values = enumeration->values;
    const struct known_class *known = enumeration->known;
    struct value buckets = known->kind == KNOWN_HASHED_SLOTS
                               ? value_field(values, enumeration->collection->owner, known->buckets)
                               : enumeration->collection->storage;
    uint64_t length = value_length(buckets);
    if (length < 2)
        return;
    if (known->kind == KNOWN_CHAINED_BUCKETS) {
        enumerate_chain(enumeration, value_element(values, buckets, hash % length));
    } else if (known->kind == KNOWN_OPEN_BUCKETS) {
        uint64_t stride = 1 + (uint32_t)(hash * 101) % (length - 1);
        for (uint64_t i = 0;
             i < MAX_COLLISIONS && offer_open_bucket(enumeration, (hash + i * stride) % length);)
            i++;
    } else if (known->kind == KNOWN_HASHED_SLOTS) {
        // Some releases count the slots from 1.
        int64_t first = value_integer_or(values, value_element(values, buckets, hash % length), -1);
        enumerate_slots_from(enumeration, first);
        enumerate_slots_from(enumeration, first < 0 ? first : first - 1);
    }
}

struct watched_visitor {
    item_visitor *visit;
    void *context;
    bool has_stopped;
};

static bool visit_watched(void *context, const struct item *item)
{
    struct watched_visitor *visitor = context;
    visitor->has_stopped = !visitor->visit(visitor->context, item);
    return !visitor->has_stopped;
}

bool collection_try_key(struct values *values, const struct collection *collection, const char *key,
                        size_t length, item_visitor *visit, void *context)
{
    struct watched_visitor visitor = {visit, context, false};
    address_list hashes = {0};
    guess_hash_codes(key, length, &hashes);
    for (size_t i = 0; i < hashes.count && collection->known && !visitor.has_stopped; i++) {
        struct enumeration enumeration = enumerate_of(values, collection, visit_watched, &visitor);
        enumerate_with_hash(&enumeration, hashes.items[i] & INT32_MAX);
        map_free(&enumeration.seen);
    }
    vector_free(&hashes);
    return visitor.has_stopped;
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
    struct enumeration enumeration = enumerate_of(values, collection, keep_if_wanted, &search);
    if (index >= collection->count)
        return false;
    if (is_indexed(collection))
        enumeration.index = index;
    run_enumeration(&enumeration);
    note_outcome(&enumeration);
    return search.is_found;
}

static bool read_count(struct enumeration *enumeration, uint64_t *count)
{
    const struct known_class *known = enumeration->known;
    struct value owner = enumeration->collection->owner, part;
    struct value parts = value_field(enumeration->values, owner, known->count);
    int64_t sum = 0, spare = 0;
    for (uint64_t i = 0; i < value_length(parts) && read_element(enumeration, parts, i, &part); i++)
        sum += (int32_t)value_integer_or(enumeration->values, part, 0);
    if ((parts.form != FORM_OBJECT && !read_number(enumeration, owner, known->count, &sum)) ||
        (known->free_count && !read_number(enumeration, owner, known->free_count, &spare)))
        return false;
    *count = sum > spare ? (uint64_t)sum - spare : 0;
    return enumeration->outcome == ENUMERATION_CONTINUES &&
           (sum >= spare || stop_enumerating(enumeration, ENUMERATION_BROKEN));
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
    struct enumeration enumeration = enumerate_of(values, collection, go_on, NULL);
    if (known->count) {
        read_count(&enumeration, &collection->count);
    } else {
        run_enumeration(&enumeration);
        collection->count = enumeration.index;
    }
    if (enumeration.outcome == ENUMERATION_BROKEN)
        note_outcome(&enumeration);
    if (enumeration.outcome == ENUMERATION_UNKNOWN_LAYOUT ||
        collection->storage.form == FORM_ABSENT)
        return false;
    return enumeration.outcome == ENUMERATION_CONTINUES ||
           (enumeration.outcome == ENUMERATION_BROKEN && !known->count);
}

// Narrows an array or a list to the part that `slice` stands for.
static bool take_slice(struct values *values, struct value slice, const struct known_class *known,
                       struct collection *collection)
{
    uint64_t first = value_field_integer(values, slice, known->head, -1);
    uint64_t count = value_field_integer(values, slice, known->count, -1);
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
    if (!collection->index || !text_starts_with(collection->index->type->name, START))
        return false;
    const char *key = collection->index->type->name + strlen(START);
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (text_starts_with(key, KEYS[i]) && key[strlen(KEYS[i])] == ',')
            return true;
    return false;
}

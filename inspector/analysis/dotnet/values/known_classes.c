#include "inspector/analysis/dotnet/values/known_classes.h"

#define GENERIC "System.Collections.Generic."
#define CONCURRENT "System.Collections.Concurrent."
#define OBJECT_MODEL "System.Collections.ObjectModel."
#define UNTYPED "System.Collections."

// The first row counts whose pattern matches and whose `main` field exists. Where releases of the
// class library differ only in names, the row lists them all, the newest first; a different design
// has a row of its own.
// clang-format off
static const struct known_class KNOWN_CLASSES[] = {
    {"System.Nullable<*>", KNOWN_NULLABLE, "value", .state = "hasValue|has_value"},
    {"System.IntPtr", KNOWN_POINTER, .main = "m_value"},
    {"System.UIntPtr", KNOWN_POINTER, .main = "_pointer"},
    {"System.Decimal", KNOWN_DECIMAL, .main = "flags"},
    {"System.DateTime", KNOWN_DATE_TIME, .main = "_dateData|dateData"},
    {"System.DateTimeOffset", KNOWN_DATE_TIME_OFFSET, "_dateTime|m_dateTime._dateData|dateData",
     .value = "_offsetMinutes|m_offsetMinutes"},
    {"System.TimeSpan", KNOWN_TIME_SPAN, .main = "_ticks"},
    {"System.Guid", KNOWN_GUID, .main = "_a"},
    {"System.Version", KNOWN_VERSION, .main = "_Major"},
    {"System.Uri", KNOWN_TEXT, "m_String", .value = "m_originalUnicodeString"},
    {"System.Text.StringBuilder", KNOWN_STRING_BUILDER, "m_ChunkChars", .count = "m_ChunkLength",
     .head = "m_ChunkOffset", .next = "m_ChunkPrevious"},
    {"System.RuntimeType", KNOWN_TYPE, .main = "_impl.value"},
    {"System.Reflection.Assembly", KNOWN_ASSEMBLY, .main = "_mono_assembly"},
    {"System.MulticastDelegate", KNOWN_DELEGATE, "method", .value = "m_target",
     .state = "method_is_virtual", .group_items = "delegates"},
    {"System.WeakReference", KNOWN_WEAK_REFERENCE, .main = "gcHandle.handle"},
    {"System.WeakReference<*>", KNOWN_WEAK_REFERENCE, .main = "handle.handle"},

    {GENERIC "KeyValuePair<*>", KNOWN_ENTRY, "key", .value = "value"},
    {GENERIC "Dictionary.Entry<*>", KNOWN_ENTRY, "key", .value = "value"},
    {CONCURRENT "ConcurrentDictionary.Node<*>", KNOWN_ENTRY, "_key|m_key",
     .value = "_value|m_value"},
    {UNTYPED "Hashtable.bucket", KNOWN_ENTRY, "key", .value = "val"},

    {GENERIC "List<*>", KNOWN_LIST, "_items", .count = "_size"},
    {GENERIC "SortedList<*>", KNOWN_LIST, "values", .count = "_size", .keys = "keys"},
    {GENERIC "Stack<*>", KNOWN_STACK, "_array", .count = "_size"},
    {GENERIC "Queue<*>", KNOWN_RING, "_array", .count = "_size", .head = "_head"},
    {GENERIC "Dictionary<*>", KNOWN_HASHED_SLOTS, "_entries|entries", .count = "_count|count",
     .free_count = "_freeCount|freeCount", .used = "_count|count", .state = "hashCode",
     .key = "key", .value = "value", .buckets = "_buckets|buckets"},
    {GENERIC "HashSet<*>", KNOWN_HASHED_SLOTS, "_slots|m_slots", .count = "_count|m_count",
     .used = "_lastIndex|m_lastIndex", .state = "hashCode", .value = "value",
     .buckets = "_buckets|m_buckets"},
    {GENERIC "LinkedList<*>", KNOWN_CHAIN, "head", .count = "count", .next = "next",
     .value = "item"},
    {GENERIC "SortedSet.TreeSubSet<*>", .kind = KNOWN_BY_FIELDS},
    {GENERIC "SortedSet<*>", KNOWN_TREE, "root", .count = "count",
     .left = "<Left>k__BackingField|Left", .right = "<Right>k__BackingField|Right",
     .value = "<Item>k__BackingField|Item"},
    {GENERIC "SortedDictionary<*>", KNOWN_TREE, "_set.root", .count = "_set.count",
     .left = "<Left>k__BackingField|Left", .right = "<Right>k__BackingField|Right",
     .key = "<Item>k__BackingField|Item.key", .value = "<Item>k__BackingField|Item.value"},

    {CONCURRENT "ConcurrentDictionary<*>", KNOWN_CHAINED_BUCKETS,
     "_tables|m_tables._buckets|m_buckets",
     .count = "_tables|m_tables._countPerLock|m_countPerLock", .next = "_next|m_next",
     .key = "_key|m_key", .value = "_value|m_value"},
    {CONCURRENT "ConcurrentStack<*>", KNOWN_CHAIN, "_head|m_head", .next = "_next|m_next",
     .value = "_value|m_value"},
    {CONCURRENT "ConcurrentQueue<*>", KNOWN_RING_SEGMENTS, "_head", .next_group = "_nextSegment",
     .group_items = "_slots", .head = "_headAndTail.Head", .tail = "_headAndTail.Tail",
     .state = "SequenceNumber", .value = "Item"},
    {CONCURRENT "ConcurrentQueue<*>", KNOWN_FLAT_SEGMENTS, "m_head", .next_group = "m_next",
     .group_items = "m_array", .head = "m_low", .tail = "m_high"},
    {CONCURRENT "ConcurrentBag<*>", KNOWN_THREAD_RINGS, "_workStealingQueues",
     .next_group = "_nextQueue", .group_items = "_array", .head = "_headIndex",
     .tail = "_tailIndex"},
    {CONCURRENT "ConcurrentBag<*>", KNOWN_THREAD_CHAINS, "m_headList", .next_group = "m_nextList",
     .group_items = "m_head", .next = "m_next", .value = "m_value"},
    {CONCURRENT "BlockingCollection<*>", KNOWN_WRAPPER, .main = "_collection|m_collection"},

    {"System.ArraySegment<*>", KNOWN_SLICE, "_array", .count = "_count", .head = "_offset"},

    {OBJECT_MODEL "KeyedCollection<*>", KNOWN_KEYED, "items", .buckets = "dict"},
    {OBJECT_MODEL "Collection<*>", KNOWN_WRAPPER, .main = "items"},
    {OBJECT_MODEL "ReadOnlyCollection<*>", KNOWN_WRAPPER, .main = "list"},
    {OBJECT_MODEL "ReadOnlyDictionary<*>", KNOWN_WRAPPER, .main = "m_dictionary"},

    // These nested classes inherit a collection's fields and leave them empty.
    {UNTYPED "ArrayList.Range", KNOWN_SLICE, "_baseList", .count = "_baseSize",
     .head = "_baseIndex"},
    {UNTYPED "ArrayList.*List", KNOWN_WRAPPER, .main = "_list"},
    {UNTYPED "ArrayList.IListWrapper", KNOWN_WRAPPER, .main = "_list"},
    {UNTYPED "Hashtable.SyncHashtable", KNOWN_WRAPPER, .main = "_table"},
    {UNTYPED "Queue.SynchronizedQueue", KNOWN_WRAPPER, .main = "_q"},
    {UNTYPED "Stack.SyncStack", KNOWN_WRAPPER, .main = "_s"},
    {UNTYPED "SortedList.SyncSortedList", KNOWN_WRAPPER, .main = "_list"},

    {UNTYPED "ArrayList", KNOWN_LIST, "_items", .count = "_size"},
    {UNTYPED "SortedList", KNOWN_LIST, "values", .count = "_size", .keys = "keys"},
    {UNTYPED "Stack", KNOWN_STACK, "_array", .count = "_size"},
    {UNTYPED "Queue", KNOWN_RING, "_array", .count = "_size", .head = "_head"},
    {UNTYPED "Hashtable", KNOWN_OPEN_BUCKETS, "_buckets|buckets", .count = "_count|count",
     .key = "key", .value = "val"},
};
// clang-format on

static const struct known_class *find_row(struct values *values, struct value value)
{
    for (const struct known_class *row = KNOWN_CLASSES;
         row < KNOWN_CLASSES + COUNT_OF(KNOWN_CLASSES); row++) {
        if (!value_is_a(values, value, row->pattern))
            continue;
        if (row->kind == KNOWN_BY_FIELDS)
            return NULL;
        if (value_find_field(value, row->main))
            return row;
    }
    return NULL;
}

const struct known_class *known_class_of(struct values *values, struct value value)
{
    uint32_t field_count;
    if (!value_fields(value, &field_count) || !field_count)
        return NULL;
    uintptr_t key =
        value.form == FORM_OBJECT ? (uintptr_t)value.object.type : (uintptr_t)value.type;
    if (!map_find(&values->known_classes, key))
        map_put_pointer(&values->known_classes, key, find_row(values, value));
    return map_get_pointer(&values->known_classes, key);
}

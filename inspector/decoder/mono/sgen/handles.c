#include "inspector/decoder/mono/sgen/internal.h"

enum {
    SLOT_IS_OCCUPIED = 1,
    SLOT_HAS_OBJECT = 2, // otherwise it holds the app domain
    SLOT_TAG_MASK = 3,
    HANDLE_TYPE_BITS = 3,
    STAGE_ENTRY_USED = 2,
};

static void read_handle_table(struct mono *mono, struct heap *heap, int64_t type,
                              enum handle_kind kind)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    address_t list = variable_element(layout->handle.tables, type) + layout->handle.entries.offset;
    address_list slots = {0};
    require_whole(heap, sgen_read_array_list(mono, list, &slots), "table of GC handles");
    // Weak slots are inverted, so that no conservative scan takes them for references.
    uint64_t disguise = kind == HANDLE_WEAK || kind == HANDLE_WEAK_TRACKING ? UINT64_MAX : 0;
    for (size_t i = 0; i < slots.count; i++) {
        uint64_t slot = slots.items[i];
        address_t target = (slot ^ disguise) & ~(uint64_t)SLOT_TAG_MASK;
        if (slot & SLOT_IS_OCCUPIED)
            vector_push(&heap->handles, (struct handle){
                                            .kind = kind,
                                            .id = i << HANDLE_TYPE_BITS | (type + 1),
                                            .target = slot & SLOT_HAS_OBJECT ? target : 0,
                                        });
    }
    vector_free(&slots);
}

void sgen_read_handles(struct mono *mono, struct heap *heap)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    if (heap->parts & PART_ROOTS) {
        read_handle_table(mono, heap, layout->handle.weak, HANDLE_WEAK);
        read_handle_table(mono, heap, layout->handle.weak_tracking, HANDLE_WEAK_TRACKING);
        read_handle_table(mono, heap, layout->handle.normal, HANDLE_STRONG);
    }
    if (heap->parts & PART_PINNING_ROOTS)
        read_handle_table(mono, heap, layout->handle.pinned, HANDLE_PINNED);
}

static void add_finalizer(struct heap *heap, uint64_t tagged, enum finalizer_state state)
{
    address_t object = tagged & ~(uint64_t)POINTER_TAG_MASK;
    if (object)
        vector_push(&heap->finalizers, (struct finalizer){object, .state = state});
}

static void read_ready_queue(struct mono *mono, struct heap *heap, struct variable queue)
{
    address_list objects = {0};
    require_whole(heap, sgen_read_pointer_queue(mono, queue.address, &objects), "finalizer queue");
    VECTOR_EACH(object, &objects)
        add_finalizer(heap, *object, FINALIZER_READY);
    vector_free(&objects);
}

// Recent calls wait in a stage before they reach the tables, and the last one for an object
// decides. Adds the objects that they register, and notes in `decided` all that they mention.
static void read_stage(struct mono *mono, struct heap *heap, struct map *decided)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    // The count is -1 while the stage is drained, and then each entry's state tells.
    uint64_t count = min_u64(peek_variable(mono, layout->finalizer.stage_count),
                             array_length(layout->finalizer.stage.shape));
    while (count-- > 0) {
        address_t entry = variable_element(layout->finalizer.stage, count);
        address_t object = peek(mono, entry, layout->finalizer.stage_object);
        if (peek(mono, entry, layout->finalizer.stage_state) == STAGE_ENTRY_USED &&
            map_add(decided, object) && peek(mono, entry, layout->finalizer.stage_data))
            add_finalizer(heap, object, FINALIZER_REGISTERED);
    }
}

static void read_registered(struct mono *mono, struct heap *heap, struct variable table,
                            const struct map *decided)
{
    const struct hash_layout *hash = &sgen_layout(mono)->hash;
    address_list entries = {0};
    require_whole(heap, mono_read_hash(mono, table.address, hash, &entries),
                  "table of finalizable objects");
    VECTOR_EACH(entry, &entries) {
        address_t object = peek(mono, *entry, hash->key) & ~(uint64_t)POINTER_TAG_MASK;
        if (!map_find(decided, object))
            add_finalizer(heap, object, FINALIZER_REGISTERED);
    }
    vector_free(&entries);
}

void sgen_read_finalizers(struct mono *mono, struct heap *heap)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    read_ready_queue(mono, heap, layout->finalizer.ready);
    read_ready_queue(mono, heap, layout->finalizer.critical_ready);
    struct map decided = {0};
    read_stage(mono, heap, &decided);
    read_registered(mono, heap, layout->finalizer.minor_hash, &decided);
    read_registered(mono, heap, layout->finalizer.major_hash, &decided);
    map_free(&decided);
}

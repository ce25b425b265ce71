// Registered roots, handles and finalizers.
#include "inspector/decoder/tenure/internal.h"

enum {
    HANDLE_KIND_BITS = 2 // tenure.h fixes a handle as (index << 2) | (kind + 1)
};

// All ranges together may have only so many words.
static bool spend(struct heap *heap, uint64_t *budget, uint64_t words, const char *name)
{
    if (words > *budget) {
        heap_add_gap(heap, "the range %s is too big to scan for roots", name);
        return false;
    }
    *budget -= words;
    return true;
}

// A plain global that points outside the heap is kept, for `verify` to find.
static void add_global(struct tenure_decoder *self, struct heap *heap, struct root root,
                       bool is_tagged)
{
    root.kind = ROOT_STATIC;
    root.value = reader_word(self->base.reader, root.slot);
    if (is_tagged)
        root.value = tagged_target(&heap->objects.values, root.value);
    if (root.value)
        vector_push(&heap->roots, root);
}

// `root` has the address and name of what the fields are in.
static void add_static_slots(struct tenure_decoder *self, struct heap *heap, struct root root,
                             const struct value_type *type)
{
    uint8_t slot[sizeof(uint64_t)] = {0};
    for (uint32_t i = 0; i < type->field_count; i++) {
        struct root inner = root;
        inner.slot += type->fields[i].offset;
        if (root.kind == ROOT_STATIC)
            inner.name = arena_format(&heap->arena, "%s.%s", root.name, type->fields[i].name);
        add_static_slots(self, heap, inner, type->fields[i].type);
    }
    if (type->kind != VALUE_REFERENCE && type->kind != VALUE_TAGGED)
        return;
    reader_bytes(self->base.reader, root.slot, slot, type->size);
    root.value = type->kind == VALUE_TAGGED ? tagged_target(&heap->objects.values, load_u64(slot))
                                            : load_reference(&heap->objects, slot);
    decoder_offer_root(heap, root);
}

// Each field of a static object is a global; its elements are a range.
static void add_static_object(struct tenure_decoder *self, struct heap *heap, struct root root,
                              uint64_t *budget)
{
    address_t object = root.slot;
    // A snapshot keeps only the names that were asked for.
    if (heap->parts & PART_STATICS)
        heap_native_name(heap, NATIVE_STATIC_OBJECT, object);
    struct heap_type *type =
        heap_type_of(heap, reader_word(self->base.reader, object) & heap->objects.type_mask);
    if (!type) {
        heap_add_gap(heap, "the static object %s has a bad header", root.name);
        return;
    }
    const struct type_layout *layout = &type->layout;
    if (!layout->references.count && !layout->has_more_slots)
        return;
    heap_describe_type(heap, type);
    root.kind = ROOT_STATIC;
    add_static_slots(
        self, heap, root,
        &(struct value_type){.field_count = type->field_count, .fields = type->fields});
    if (!layout->element_references.count && !layout->element_specials.count)
        return;
    uint32_t length = 0;
    reader_bytes(self->base.reader, object + layout->length_offset, &length, sizeof length);
    if (!spend(heap, budget, (uint64_t)length * layout->element_size / sizeof(address_t),
               root.name))
        return;
    root.kind = ROOT_RANGE;
    root.slot += layout->elements_offset;
    uint64_t faults = self->base.reader->faults;
    for (; length-- && self->base.reader->faults == faults; root.slot += layout->element_size)
        add_static_slots(self, heap, root, type->element);
}

// The bounds of a stack are in two of the host's variables.
static struct range range_of(struct tenure_decoder *self, address_t row)
{
    address_t start = member_at(self, row, self->layout.root.start);
    address_t end_variable =
        self->language.exists ? member_at(self, row, self->language.root.end_variable) : 0;
    if (end_variable)
        return (struct range){reader_word(self->base.reader, start),
                              reader_word(self->base.reader, end_variable)};
    uint64_t words = min_u64(member_at(self, row, self->layout.root.words), MAX_LIST_LENGTH + 1);
    return (struct range){start, start + words * sizeof(address_t)};
}

static void read_registered_root(struct tenure_decoder *self, struct heap *heap, address_t row,
                                 uint64_t *budget)
{
    const struct tenure_layout *layout = &self->layout;
    int64_t kind = (int64_t)member_at(self, row, layout->root.kind);
    bool is_conservative = kind == layout->root.conservative;
    bool is_tagged = self->language.exists && kind == self->language.root.values;
    if (!(heap->parts & (is_conservative ? PART_PINNING_ROOTS : PART_ROOTS)))
        return;
    struct root root = {
        .kind = ROOT_RANGE,
        .is_conservative = is_conservative,
        .thread = NO_THREAD,
        .slot = member_at(self, row, layout->root.start),
        .name = tenure_name_at(self, heap, row, layout->root.name),
    };
    struct range range = range_of(self, row);
    if (self->language.exists && kind == self->language.root.static_object)
        add_static_object(self, heap, root, budget);
    else if (kind == layout->root.global ||
             (is_tagged && member_at(self, row, layout->root.words) == 1))
        add_global(self, heap, root, is_tagged);
    else if (spend(heap, budget, range_size(range) / sizeof(address_t), root.name))
        (is_tagged ? decoder_scan_tagged : decoder_scan_range)(&self->base, heap, range, root);
}

static void read_registered_roots(struct tenure_decoder *self, struct heap *heap)
{
    uint64_t budget = MAX_LIST_LENGTH;
    for (struct rows rows = tenure_rows(self, heap, &self->layout.heap.roots);
         tenure_next_row(&rows);)
        read_registered_root(self, heap, rows.address, &budget);
}

static void list_static_objects(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    for (struct rows rows = tenure_rows(self, heap, &layout->heap.roots); tenure_next_row(&rows);)
        if (member_is(self, rows.address, layout->root.kind, self->language.root.static_object))
            *map_at(&self->static_names, member_at(self, rows.address, layout->root.start)) =
                member_at(self, rows.address, layout->root.name);
    self->has_static_names = true;
}

const char *tenure_static_name(struct tenure_decoder *self, struct heap *heap, address_t object)
{
    if (self->language.exists && !self->has_static_names)
        list_static_objects(self, heap);
    const uint64_t *name = map_find(&self->static_names, object);
    return name ? decoder_read_name(&self->base, heap, *name) : NULL;
}

static void read_handles(struct tenure_decoder *self, struct heap *heap, int64_t code,
                         enum handle_kind kind)
{
    address_list slots = {0};
    address_t table = array_item(self->heap_address, self->layout.heap.handles, code);
    tenure_read_words(self, heap, table, &self->layout.handles.slots, &slots);
    for (uint64_t i = 0; i < slots.count; i++) {
        bool is_free = slots.items[i] & 1;
        uint64_t id = i << HANDLE_KIND_BITS | ((uint64_t)code + 1);
        if (!is_free)
            vector_push(&heap->handles, (struct handle){kind, id, slots.items[i]});
    }
    vector_free(&slots);
}

void tenure_read_roots(struct tenure_decoder *self, struct heap *heap)
{
    read_registered_roots(self, heap);
    if (heap->parts & PART_PINNING_ROOTS) {
        tenure_scan_fibers(self, heap);
        read_handles(self, heap, self->layout.handles.pinned, HANDLE_PINNED);
    }
    if (heap->parts & PART_ROOTS) {
        read_handles(self, heap, self->layout.handles.strong, HANDLE_STRONG);
        read_handles(self, heap, self->layout.handles.weak, HANDLE_WEAK);
    }
}

static void read_finalizer_table(struct tenure_decoder *self, struct heap *heap,
                                 const struct table_layout *table, enum finalizer_state state)
{
    for (struct rows rows = tenure_rows(self, heap, table); tenure_next_row(&rows);) {
        address_t object = member_at(self, rows.address, self->layout.finalizable_object);
        if (object)
            vector_push(&heap->finalizers, (struct finalizer){object, .state = state});
    }
}

void tenure_read_finalizers(struct tenure_decoder *self, struct heap *heap)
{
    read_finalizer_table(self, heap, &self->layout.heap.ready_finalizers, FINALIZER_READY);
    read_finalizer_table(self, heap, &self->layout.heap.registered_finalizers,
                         FINALIZER_REGISTERED);
}

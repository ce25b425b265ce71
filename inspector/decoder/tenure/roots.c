// Registered roots, handles and finalizers.
#include "inspector/decoder/tenure/internal.h"

enum {
    HANDLE_KIND_BITS = 2 // tenure.h fixes a handle as (index << 2) | (kind + 1)
};

// A global that points outside the heap is kept, for `verify` to find.
static void add_global(struct tenure_decoder *self, struct heap *heap, struct root root)
{
    root.kind = ROOT_STATIC;
    root.value = reader_word(self->base.reader, root.slot);
    if (root.value)
        vector_push(&heap->roots, root);
}

static void read_registered_roots(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    uint64_t budget = MAX_LIST_LENGTH;
    for (struct rows rows = tenure_rows(self, heap, &layout->heap.roots); tenure_next_row(&rows);) {
        int64_t kind = (int64_t)member_at(self, rows.address, layout->root.kind);
        bool is_conservative = kind == layout->root.conservative;
        if (!(heap->parts & (is_conservative ? PART_PINNING_ROOTS : PART_ROOTS)))
            continue;
        struct root root = {
            .kind = ROOT_RANGE,
            .is_conservative = is_conservative,
            .thread = NO_THREAD,
            .slot = member_at(self, rows.address, layout->root.start),
            .name = tenure_name_at(self, heap, rows.address, layout->root.name),
        };
        uint64_t words = member_at(self, rows.address, layout->root.words);
        if (kind == layout->root.global) {
            add_global(self, heap, root);
        } else if (words > budget) {
            heap_add_gap(heap, "the range %s is too big to scan for roots", root.name);
        } else {
            budget -= words;
            struct range range = {root.slot, root.slot + words * sizeof(address_t)};
            decoder_scan_range(&self->base, heap, range, root);
        }
    }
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
    if (heap->parts & PART_PINNING_ROOTS)
        read_handles(self, heap, self->layout.handles.pinned, HANDLE_PINNED);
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
            vector_push(&heap->finalizers, (struct finalizer){object, state});
    }
}

void tenure_read_finalizers(struct tenure_decoder *self, struct heap *heap)
{
    read_finalizer_table(self, heap, &self->layout.heap.ready_finalizers, FINALIZER_READY);
    read_finalizer_table(self, heap, &self->layout.heap.registered_finalizers,
                         FINALIZER_REGISTERED);
}

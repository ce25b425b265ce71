// GC handles and finalizers.
#include "inspector/decoder/mono/boehm/internal.h"

enum {
    HANDLE_TYPE_BITS = 3,
    // In a finalizer's record. Its first word is its object, inverted until that is dead.
    FINALIZER_NEXT = 8,
};

// Mono numbers the kinds as the model does.
static address_t table_of(struct mono *mono, enum handle_kind kind)
{
    return boehm_layout(mono)->handle_tables + (address_t)kind * HANDLE_TABLE_SIZE;
}

bool boehm_is_handle_table(struct mono *mono, address_t address)
{
    return boehm_layout(mono)->handle_tables &&
           (address == peek_word(mono, table_of(mono, HANDLE_STRONG) + HANDLE_TABLE_ENTRIES) ||
            address == peek_word(mono, table_of(mono, HANDLE_PINNED) + HANDLE_TABLE_ENTRIES));
}

static void read_handle_table(struct mono *mono, struct heap *heap, enum handle_kind kind)
{
    address_t table = table_of(mono, kind), bitmap = peek_word(mono, table + HANDLE_TABLE_BITMAP);
    address_list entries = {0};
    uint64_t faults = fault_count(mono);
    bool is_whole = mono_read_words(mono, peek_word(mono, table + HANDLE_TABLE_ENTRIES),
                                    boehm_int(mono, table + HANDLE_TABLE_COUNT), &entries);
    // Weak entries are inverted, so that the collector does not take them for references.
    bool is_weak = kind == HANDLE_WEAK || kind == HANDLE_WEAK_TRACKING;
    uint32_t in_use = 0;
    for (size_t i = 0; i < entries.count && fault_count(mono) == faults; i++) {
        if (i % 32 == 0)
            in_use = boehm_int(mono, bitmap + i / 8);
        uint64_t entry = entries.items[i];
        if (in_use >> i % 32 & 1)
            vector_push(&heap->handles, (struct handle){kind, i << HANDLE_TYPE_BITS | (kind + 1),
                                                        is_weak && entry ? ~entry : entry});
    }
    require_whole(heap, is_whole && fault_count(mono) == faults, "table of GC handles");
    vector_free(&entries);
}

void boehm_read_handles(struct mono *mono, struct heap *heap)
{
    if (!boehm_layout(mono)->handle_tables) {
        if (heap->parts & PART_ROOTS)
            heap_add_gap(heap, "Mono's table of GC handles could not be located");
        return;
    }
    for (enum handle_kind kind = 0; kind < HANDLE_KIND_COUNT; kind++)
        if (heap->parts & (kind == HANDLE_PINNED ? PART_PINNING_ROOTS : PART_ROOTS))
            read_handle_table(mono, heap, kind);
}

static bool read_registered(struct mono *mono, struct heap *heap)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    // Its length is not exported, but the rest of its slot is zeros.
    address_t table = peek_word(mono, layout->finalizers);
    address_list chains = {0};
    bool is_whole =
        mono_read_words(mono, table, range_size(boehm_slot_at(heap, table)) / WORD_SIZE, &chains);
    // Each record has a slot of its own, which bounds a chain that damage has made a loop.
    uint64_t left = min_u64(boehm_word(mono, layout->finalizer_count),
                            heap->blocks.count * (BOEHM_BLOCK_SIZE / (2 * BOEHM_GRANULE)));
    VECTOR_EACH(record, &chains) {
        for (; *record && left; *record = peek_word(mono, *record + FINALIZER_NEXT), left--)
            vector_push(&heap->finalizers,
                        (struct finalizer){~peek_word(mono, *record), FINALIZER_REGISTERED});
        is_whole &= !*record;
    }
    vector_free(&chains);
    return is_whole && !left;
}

static bool read_ready(struct mono *mono, struct heap *heap)
{
    struct member next = {.offset = FINALIZER_NEXT, .size = WORD_SIZE, .exists = true};
    address_list records = {0};
    bool is_whole = mono_read_chain(
        mono, peek_word(mono, boehm_layout(mono)->finalizers + WORD_SIZE), next, &records);
    VECTOR_EACH(record, &records)
        vector_push(&heap->finalizers,
                    (struct finalizer){peek_word(mono, *record), FINALIZER_READY});
    vector_free(&records);
    return is_whole;
}

void boehm_read_finalizers(struct mono *mono, struct heap *heap)
{
    uint64_t faults = fault_count(mono);
    require_whole(heap, read_ready(mono, heap), "finalizer queue");
    require_whole(heap, read_registered(mono, heap) && fault_count(mono) == faults,
                  "table of finalizable objects");
}

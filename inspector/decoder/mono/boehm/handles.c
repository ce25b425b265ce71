// GC handles and finalizers.
#include "inspector/decoder/mono/boehm/internal.h"
#include "support/sort.h"
#include "symbols/code/image.h"

enum {
    HANDLE_TYPE_BITS = 3,
    // In a finalizer's record. Its first word is its object, inverted until that is dead.
    FINALIZER_NEXT = 8,
};

// A block of handles. A handle is the address of its entry, which is made odd if it is weak.
enum {
    BLOCK_ALIGNMENT = 8192,
    BLOCK_NEXT = 0,
    BLOCK_BITMAP = 0x10,
    BLOCK_USED = 0x20,
    BLOCK_COUNT = 0x24,
    BLOCK_KIND = 0x28,
    BLOCK_ENTRIES = 0x30,
    MAX_BLOCK_COUNT = (BLOCK_ALIGNMENT - BLOCK_ENTRIES) / WORD_SIZE,
    MAX_VARIABLE_WORDS = 1 << 20,
};

static bool is_weak(enum handle_kind kind)
{
    return kind == HANDLE_WEAK || kind == HANDLE_WEAK_TRACKING;
}

// HANDLE_KIND_COUNT or more if it is no block of handles.
static enum handle_kind kind_of_block(struct mono *mono, address_t block)
{
    uint8_t header[BLOCK_ENTRIES];
    if (!block || block % BLOCK_ALIGNMENT || block >= ADDRESS_LIMIT ||
        target_read(mono->base.target, block, header, sizeof header) < sizeof header)
        return HANDLE_KIND_COUNT;
    uint32_t count = load_u32(header + BLOCK_COUNT);
    // A block is filled with whole words of its bitmap.
    return count <= MAX_BLOCK_COUNT && count > MAX_BLOCK_COUNT - 32 && count % 32 == 0 &&
                   load_u32(header + BLOCK_USED) <= count && load_u64(header + BLOCK_BITMAP) &&
                   load_u64(header + BLOCK_NEXT) % BLOCK_ALIGNMENT == 0
               ? header[BLOCK_KIND]
               : HANDLE_KIND_COUNT;
}

// The runtime has handles of its own from the start. So each array of lists has a block in it, and
// that block's kind says where the array starts.
void boehm_find_handle_blocks(struct mono *mono)
{
    struct boehm_layout *layout = &boehm_of(mono)->layout;
    if (layout->handle_tables || layout->handle_lists[0])
        return;
    struct file_image image = file_image_of(mono->module);
    address_t start = align_up(image.variables.start + image.bias, WORD_SIZE);
    address_list words = {0}, lists = {0};
    mono_read_words(mono, start,
                    min_u64(range_size(image.variables) / WORD_SIZE, MAX_VARIABLE_WORDS), &words);
    for (size_t i = 0; i < words.count; i++) {
        enum handle_kind kind = kind_of_block(mono, words.items[i]);
        if (kind < HANDLE_KIND_COUNT)
            vector_push(&lists, start + (i - kind) * WORD_SIZE);
    }
    addresses_sort_unique(&lists);
    if (lists.count == COUNT_OF(layout->handle_lists))
        memcpy(layout->handle_lists, lists.items, sizeof layout->handle_lists);
    vector_free(&lists);
    vector_free(&words);
}

// Mono numbers the kinds as the model does.
static address_t table_of(struct mono *mono, enum handle_kind kind)
{
    return boehm_layout(mono)->handle_tables + (address_t)kind * HANDLE_TABLE_SIZE;
}

bool boehm_is_handle_table(struct mono *mono, address_t address)
{
    if (boehm_layout(mono)->handle_lists[0])
        return kind_of_block(mono, address - BLOCK_ENTRIES) < HANDLE_KIND_COUNT;
    return boehm_layout(mono)->handle_tables &&
           (address == peek_word(mono, table_of(mono, HANDLE_STRONG) + HANDLE_TABLE_ENTRIES) ||
            address == peek_word(mono, table_of(mono, HANDLE_PINNED) + HANDLE_TABLE_ENTRIES));
}

// `first` is the kind and the ID of entry 0. The IDs of both designs go up by eight.
static bool read_entries(struct mono *mono, struct heap *heap, struct handle first, address_t start,
                         uint32_t count, address_t bitmap)
{
    address_list entries = {0};
    uint64_t faults = fault_count(mono);
    bool is_whole = mono_read_words(mono, start, count, &entries);
    uint32_t in_use = 0;
    for (size_t i = 0; i < entries.count && fault_count(mono) == faults; i++) {
        if (i % 32 == 0)
            in_use = boehm_int(mono, bitmap + i / 8);
        // Weak entries are inverted, so that the collector does not take them for references.
        uint64_t entry = entries.items[i];
        if (in_use >> i % 32 & 1)
            vector_push(&heap->handles,
                        (struct handle){first.kind, first.id + (i << HANDLE_TYPE_BITS),
                                        is_weak(first.kind) && entry ? ~entry : entry});
    }
    vector_free(&entries);
    return is_whole && fault_count(mono) == faults;
}

static bool read_handle_table(struct mono *mono, struct heap *heap, enum handle_kind kind)
{
    address_t table = table_of(mono, kind);
    return read_entries(mono, heap, (struct handle){kind, .id = kind + 1},
                        peek_word(mono, table + HANDLE_TABLE_ENTRIES),
                        boehm_int(mono, table + HANDLE_TABLE_COUNT),
                        peek_word(mono, table + HANDLE_TABLE_BITMAP));
}

// The two lists cannot be told apart while all blocks have room, but both lead into the whole one.
static bool read_handle_blocks(struct mono *mono, struct heap *heap, enum handle_kind kind)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    struct member next = {.offset = BLOCK_NEXT, .size = WORD_SIZE, .exists = true};
    address_list blocks = {0};
    bool is_whole = true;
    for (size_t i = 0; i < COUNT_OF(layout->handle_lists); i++)
        is_whole &= mono_read_chain(
            mono, peek_word(mono, layout->handle_lists[i] + (address_t)kind * WORD_SIZE), next,
            &blocks);
    addresses_sort_unique(&blocks);
    VECTOR_EACH(block, &blocks) {
        address_t entries = *block + BLOCK_ENTRIES;
        is_whole = is_whole && kind_of_block(mono, *block) == kind &&
                   read_entries(mono, heap, (struct handle){kind, .id = entries | is_weak(kind)},
                                entries, boehm_int(mono, *block + BLOCK_COUNT),
                                peek_word(mono, *block + BLOCK_BITMAP));
    }
    vector_free(&blocks);
    return is_whole;
}

void boehm_read_handles(struct mono *mono, struct heap *heap)
{
    bool has_blocks = boehm_layout(mono)->handle_lists[0];
    if (!boehm_layout(mono)->handle_tables && !has_blocks) {
        if (heap->parts & PART_ROOTS)
            heap_add_gap(heap, "Mono's table of GC handles could not be located");
        return;
    }
    for (enum handle_kind kind = 0; kind < HANDLE_KIND_COUNT; kind++)
        if (heap->parts & (kind == HANDLE_PINNED ? PART_PINNING_ROOTS : PART_ROOTS))
            require_whole(heap,
                          (has_blocks ? read_handle_blocks : read_handle_table)(mono, heap, kind),
                          "table of GC handles");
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

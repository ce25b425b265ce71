#include "target-runtime/src/spaces/major.h"

#include <string.h>

#include "target-runtime/src/arch/arch.h"
#include "target-runtime/src/records/probes.h"
#include "target-runtime/src/spaces/card_table.h"
#include "target-runtime/src/spaces/region.h"

#define BLOCKS_PER_BATCH 32
#define CUBE_ROOT_OF_2 1.2599210498948732
#define BLOCK_PAYLOAD (TENURE_BLOCK_SIZE - TENURE_FIRST_SLOT_OFFSET)

_Static_assert(BLOCK_PAYLOAD >= TENURE_MAX_SMALL_SIZE, "a block must hold any small object");

struct major_allocator tenure_major_allocator;

static struct major_state {
    struct region region;
    uint32_t slot_sizes[SIZE_CLASSES];
    size_t unswept;
    size_t sweep_cursor; /* no earlier block in the table needs sweeping */
} state;

/* Each size is stretched as far as it can go without losing a slot of the block. */
static void choose_size_classes(void)
{
    size_t count = 0;
    size_t covered = 0;
    double ideal = 16;
    while (covered < TENURE_MAX_SMALL_SIZE) {
        size_t size = min_size(round_up((size_t)ideal, 8), TENURE_MAX_SMALL_SIZE);
        size = min_size(BLOCK_PAYLOAD / (BLOCK_PAYLOAD / size) / 8 * 8, TENURE_MAX_SMALL_SIZE);
        ideal *= CUBE_ROOT_OF_2;
        if (size <= covered)
            continue;
        for (; covered < size; covered += 8)
            tenure_major_allocator.size_class[covered / 8 + 1] = (uint8_t)count;
        state.slot_sizes[count++] = (uint32_t)size;
    }
}

void tenure_major_init(void)
{
    tenure_major_allocator = (struct major_allocator){0};
    state = (struct major_state){.region = {.extent = &tenure_heap.major.extent,
                                            .unit_size = TENURE_BLOCK_SIZE,
                                            .batch = BLOCKS_PER_BATCH}};
    choose_size_classes();
}

static void link_unmarked_slots(struct tenure_block *block)
{
    tenure_word head = 0;
    tenure_word *link = &head;
    size_t size = block->slot_size;
    char *end = block_slot(block, block->slot_count);
    for (char *slot = block_slot(block, 0); slot < end; slot += size) {
        if (!block_is_marked(slot)) {
            *link = (uintptr_t)slot;
            link = (tenure_word *)slot;
        }
    }
    *link = 0;
    block->free_list = (void *)head;
}

static void probe_dead_objects(const struct tenure_block *block)
{
    if (!PROBE_ENABLED(major__swept))
        return;
    for (size_t i = 0; i < block->slot_count; i++) {
        const char *slot = block_slot(block, i);
        if (!block_is_marked(slot) && !slot_is_free(slot) && !(header_of(slot) & TENURE_FORWARDED))
            tenure_probe_swept(slot);
    }
}

/* The marks say what is an object until the free list does. */
static void sweep(struct tenure_block *block)
{
    PUBLISH(block->state, TENURE_BLOCK_SWEEPING);
    probe_dead_objects(block);
    link_unmarked_slots(block);
    PUBLISH(block->state, TENURE_BLOCK_SWEPT);
    memset(block->marks, 0, sizeof block->marks);
    state.unswept--;
}

static void sweep_lazily(struct tenure_block *block)
{
    sweep(block);
    tenure_heap.stats.blocks_lazily_swept++;
}

void tenure_major_sweep_some(size_t count)
{
    while (count && state.unswept) {
        struct tenure_block *block = block_at(state.sweep_cursor++);
        if (block->state != TENURE_BLOCK_SWEPT) {
            sweep_lazily(block);
            count--;
        }
    }
}

bool tenure_major_is_swept(void)
{
    return !state.unswept;
}

static struct tenure_block *new_block(const struct bin *bin)
{
    if (!TABLE_HAS_ROOM(tenure_heap.major.blocks))
        return NULL;
    struct tenure_block *block = tenure_region_take(&state.region, 1, false);
    if (!block)
        return NULL;
    size_t index = (size_t)(bin - tenure_major_allocator.bins);
    size_t size_class = index / bin_index(1, false, false);
    size_t size = state.slot_sizes[size_class];
    *block = (struct tenure_block){
        .slot_size = size,
        .slot_count = BLOCK_PAYLOAD / size,
        .pinned = index & bin_index(0, false, true),
        .has_references = index & bin_index(0, true, false),
        .size_class = size_class,
    };
    char *last = block_slot(block, block->slot_count - 1);
    for (char *slot = block_slot(block, 0); slot < last; slot += size)
        *(tenure_word *)slot = (uintptr_t)(slot + size);
    *(tenure_word *)last = 0;
    block->free_list = block_slot(block, 0);
    TABLE_PUSH(tenure_heap.major.blocks, block);
    tenure_heap.stats.blocks_allocated++;
    return block;
}

size_t tenure_major_refill(struct bin *bin)
{
    struct tenure_block *block;
    do {
        block = bin->available;
        if (block)
            bin->available = block->next_available;
    } while (block && block->evacuation != TENURE_EVACUATION_NONE);
    if (!block && !(block = new_block(bin)))
        return 0;
    if (block->state != TENURE_BLOCK_SWEPT)
        sweep_lazily(block);

    size_t free_bytes = (size_t)(block->slot_count - block->used_slots) * block->slot_size;
    block->used_slots = block->slot_count;
    bin->current = block;
    tenure_major_allocator.claimed_bytes += free_bytes;
    return free_bytes;
}

char *tenure_major_take_to_space(struct bin *bin)
{
    char *slot = block_pop(bin->to_space);
    if (slot)
        return slot;
    bin->to_space = new_block(bin);
    if (bin->to_space)
        bin->to_space->is_to_space = true;
    return block_pop(bin->to_space);
}

void *tenure_major_alloc(const struct tenure_descriptor *descriptor, size_t length, bool pinned)
{
    size_t size = instance_size(descriptor, length);
    struct bin *bin = bin_for(size, descriptor->has_references, pinned);
    char *slot = block_pop(bin->current);
    if (!slot && tenure_major_refill(bin))
        slot = block_pop(bin->current);
    if (!slot)
        return NULL;
    TENURE_COMPILER_BARRIER();
    memset(slot + sizeof(tenure_object), 0, size - sizeof(tenure_object));
    initialize_object(slot, descriptor, length);
    return slot;
}

char *tenure_major_find(uintptr_t address)
{
    if (!tenure_region_in_use(&state.region, address))
        return NULL;
    const struct tenure_block *block = block_of((void *)address);
    size_t index = slot_index(block, (char *)address);
    if (index >= block->slot_count)
        return NULL;
    char *slot = block_slot(block, index);
    return slot_is_object(slot) && address - (uintptr_t)slot < size_of(slot) ? slot : NULL;
}

void tenure_major_each_object(object_visitor *visit, void *context)
{
    for (size_t i = 0; i < tenure_heap.major.blocks.count; i++) {
        const struct tenure_block *block = block_at(i);
        for (size_t j = 0; j < block->slot_count; j++)
            if (slot_is_object(block_slot(block, j)))
                visit(context, block_slot(block, j));
    }
}

/* Puts each current block back with its true count, so that evacuation can judge it. */
static void retire_current_blocks(void)
{
    for (size_t i = 0; i < BINS; i++) {
        struct bin *bin = &tenure_major_allocator.bins[i];
        struct tenure_block *block = bin->current;
        bin->current = NULL;
        if (!block || !block->free_list)
            continue;
        for (void *slot = block->free_list; slot; slot = (void *)header_of(slot)) {
            block->used_slots--;
            tenure_major_allocator.claimed_bytes -= block->slot_size;
        }
        block->next_available = bin->available;
        bin->available = block;
    }
}

void tenure_major_begin_marking(bool discard_marks)
{
    retire_current_blocks();
    for (size_t i = 0; i < tenure_heap.major.blocks.count; i++) {
        struct tenure_block *block = block_at(i);
        if (block->state != TENURE_BLOCK_SWEPT)
            sweep(block);
        else if (discard_marks)
            memset(block->marks, 0, sizeof block->marks);
        block->has_pinned = false;
        block->is_to_space = false;
    }
}

ARCH_COUNTS_BITS static size_t count_marks(const struct tenure_block *block)
{
    size_t count = 0;
    for (size_t i = 0; i < TENURE_MARK_WORDS; i++)
        count += (size_t)__builtin_popcountl(block->marks[i]);
    return count;
}

static void prefetch_marks(size_t index)
{
    enum {
        AHEAD = 4,
        WORDS_PER_LINE = 8
    };
    if (index + AHEAD >= tenure_heap.major.blocks.count)
        return;
    const uint64_t *marks = tenure_heap.major.blocks.items[index + AHEAD]->marks;
    for (size_t i = WORDS_PER_LINE - 1; i < TENURE_MARK_WORDS; i += WORDS_PER_LINE)
        __builtin_prefetch(&marks[i], 1);
}

static void schedule_sweep(struct tenure_block *block)
{
    block->evacuation = TENURE_EVACUATION_NONE;
    block->free_list = NULL;
    if (block->used_slots == block->slot_count) {
        memset(block->marks, 0, sizeof block->marks);
        return;
    }
    struct bin *bin = &tenure_major_allocator.bins[bin_index_of(block)];
    block->state = TENURE_BLOCK_NEEDS_SWEEPING;
    block->next_available = bin->available;
    bin->available = block;
    state.unswept++;
}

static void free_block(struct tenure_block *block)
{
    probe_dead_objects(block);
    /* An object may have dirtied its card again just before it left. */
    if (block->evacuation != TENURE_EVACUATION_NONE)
        memset(card_byte(block), 0, TENURE_CARDS_PER_BLOCK);
    tenure_region_free(&state.region, block, 1);
    tenure_heap.stats.blocks_freed++;
}

size_t tenure_major_end_marking(void)
{
    memset(tenure_major_allocator.bins, 0, sizeof tenure_major_allocator.bins);
    size_t live_bytes = 0;
    size_t kept = 0;
    for (size_t i = 0; i < tenure_heap.major.blocks.count; i++) {
        struct tenure_block *block = block_at(i);
        prefetch_marks(i);
        block->used_slots = count_marks(block);
        if (block->used_slots) {
            live_bytes += (size_t)block->used_slots * block->slot_size;
            schedule_sweep(block);
            tenure_heap.major.blocks.items[kept++] = block;
        } else {
            free_block(block);
        }
    }
    tenure_heap.major.blocks.count = kept;
    state.sweep_cursor = 0;
    return live_bytes;
}

void tenure_major_prefault(size_t spare)
{
    tenure_region_prefault(&state.region, spare);
}

void tenure_major_trim(size_t spare)
{
    tenure_region_trim(&state.region, spare);
}

#include "target-runtime/src/collect/steps.h"

#include "target-runtime/src/spaces/cards.h"
#include "target-runtime/src/spaces/quarantine.h"

/* The copying is done in the final pause, so a concurrent collection takes on only so much. */
#define CONCURRENT_OBJECTS 32768
#define CONCURRENT_BYTES (4 * MIB)

/* Sparse blocks are chosen in this many rounds, the emptiest first. */
#define ROUNDS 4

struct occupancy {
    size_t slots;
    size_t used;
    size_t slots_per_block;
};

struct budget {
    size_t objects;
    size_t bytes;
};

/* Moving every object leaves whole blocks to close, and shows up every stale pointer. */
static bool moves_all(void)
{
    return tenure_quarantine == QUARANTINE_PAGES;
}

static bool under_two_thirds(size_t used, size_t slots)
{
    return used * 3 < slots * 2 || (moves_all() && slots);
}

/* Copying must also stand to free a block. */
static bool is_sparse(const struct occupancy *bin)
{
    return under_two_thirds(bin->used, bin->slots) &&
           (bin->slots - bin->used >= bin->slots_per_block || moves_all());
}

static bool choose(struct tenure_block *block, size_t round, struct budget *budget)
{
    size_t bytes = (size_t)block->used_slots * block->slot_size;
    if (block->evacuation != TENURE_EVACUATION_NONE ||
        !under_two_thirds((size_t)block->used_slots * ROUNDS, block->slot_count * round) ||
        block->used_slots > budget->objects || bytes > budget->bytes)
        return false;
    budget->objects -= block->used_slots;
    budget->bytes -= bytes;
    block->evacuation = TENURE_EVACUATION_PLANNED;
    *block_marks(block) |= MARKS_EVACUATING;
    return true;
}

bool tenure_evacuation_plan(bool concurrent, size_t demand)
{
    static const struct budget unlimited = {SIZE_MAX, SIZE_MAX};
    struct occupancy bins[BINS] = {0};
    size_t count = tenure_heap.major.blocks.count;
    for (size_t i = 0; i < count; i++) {
        const struct tenure_block *block = block_at(i);
        if (block->pinned)
            continue;
        struct occupancy *bin = &bins[bin_index_of(block)];
        bin->slots += block->slot_count;
        bin->used += block->used_slots;
        bin->slots_per_block = block->slot_count;
    }
    size_t spare = 0;
    for (size_t i = 0; i < BINS; i++)
        if (is_sparse(&bins[i]))
            spare += (bins[i].slots - bins[i].used) / bins[i].slots_per_block * TENURE_BLOCK_SIZE;
    if (spare <= demand && !moves_all())
        return false;

    struct budget budget = concurrent && !moves_all()
                               ? (struct budget){CONCURRENT_OBJECTS, CONCURRENT_BYTES}
                               : unlimited;
    bool chosen = false;
    for (size_t round = concurrent ? 1 : ROUNDS; round <= ROUNDS; round++) {
        for (size_t i = 0; i < count; i++) {
            struct tenure_block *block = block_at(i);
            if (is_sparse(&bins[bin_index_of(block)]))
                chosen |= choose(block, round, &budget);
        }
    }
    return chosen;
}

void tenure_evacuation_cancel(void)
{
    TABLE_EACH(block, tenure_heap.major.blocks) {
        if (block_has_flag(*block, MARKS_EVACUATING)) {
            (*block)->evacuation = TENURE_EVACUATION_NONE;
            *block_marks(*block) &= ~(uint64_t)MARKS_EVACUATING;
        }
    }
}

void tenure_evacuation_unmark(void)
{
    TABLE_EACH(block, tenure_heap.major.blocks) {
        if (block_has_flag(*block, MARKS_EVACUATING)) {
            tenure_marks_clear(*block);
            tenure_cards_clean(*block);
        }
    }
}

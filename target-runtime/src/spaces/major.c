#include "target-runtime/src/spaces/major.h"

#include <string.h>

#include "target-runtime/src/probes.h"
#include "target-runtime/src/spaces/quarantine.h"

#define BLOCKS_PER_BATCH 32
/*
 * A cursor that takes many blocks gets up to so many in a row. Reading a tree whose blocks
 * alternate with others takes over twice as long, since the processor's prefetching starts again in
 * each.
 */
#define LONGEST_LANE 32
#define CUBE_ROOT_OF_2 1.2599210498948732
/*
 * Below this each multiple of 8 is a size class. Arrays tend to be a header and a power of two, so
 * the doublings of this suit them, where those of 64 would just miss them all.
 */
#define LADDER_START 72
#define BLOCK_PAYLOAD (TENURE_BLOCK_SIZE - TENURE_FIRST_SLOT_OFFSET)

_Static_assert(BLOCK_PAYLOAD >= MAX_SLOT_SIZE, "a block must hold any small object");

struct major_allocator tenure_major_allocator;

static struct major_state {
    struct region region;
    uint32_t slot_sizes[SIZE_CLASSES];
    uint64_t slot_starts[SIZE_CLASSES][TENURE_MARK_WORDS]; /* the marks of a full block */
    /* Under a quarantine. */
    size_t isolated;     /* blocks made for one object, since marking last began */
    size_t may_withhold; /* bytes of free slots, in this sweep */
} state;

/* Guards the bins, the region and the table of blocks from the other threads of a pause. */
static pthread_mutex_t claim_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;

static void add_size_class(size_t size_class, size_t size)
{
    state.slot_sizes[size_class] = (uint32_t)size;
    for (size_t start = TENURE_FIRST_SLOT_OFFSET; start + size <= TENURE_BLOCK_SIZE; start += size)
        state.slot_starts[size_class][start / BYTES_PER_MARK_WORD] |= mark_bit((void *)start);
}

/* Each size is stretched as far as it can go without losing a slot of the block. */
static void choose_size_classes(void)
{
    size_t count = 0;
    size_t covered = 0;
    double ideal = 16;
    while (covered < TENURE_MAX_SMALL_SIZE) {
        bool is_on_ladder = ideal >= LADDER_START;
        size_t size =
            min_size(round_up((size_t)ideal, is_on_ladder ? 16 : 8), TENURE_MAX_SMALL_SIZE);
        size = min_size(BLOCK_PAYLOAD / (BLOCK_PAYLOAD / size) / 8 * 8, TENURE_MAX_SMALL_SIZE);
        ideal = is_on_ladder ? ideal * CUBE_ROOT_OF_2 : ideal + 8;
        if (size <= covered)
            continue;
        for (; covered < size; covered += 8)
            tenure_major_allocator.size_class[covered / 8 + 1] = (uint8_t)count;
        add_size_class(count++, size);
    }
    tenure_major_allocator.size_class[MAX_SLOT_SIZE / 8] = (uint8_t)count;
    add_size_class(count, MAX_SLOT_SIZE);
}

bool tenure_major_init(void)
{
    tenure_major_allocator = (struct major_allocator){0};
    state = (struct major_state){.region = {.extent = &tenure_heap.major.extent,
                                            .unit_size = TENURE_BLOCK_SIZE,
                                            .batch = tenure_quarantine ? 1 : BLOCKS_PER_BATCH}};
    choose_size_classes();
    return tenure_marks_init();
}

static char *end_of_slots(const struct tenure_block *block)
{
    return block_slot(block, block->slot_count);
}

/* Makes a free list of the slots from `first` on, except those that the block's marks have. */
static void link_free_slots(struct tenure_block *block, char *first)
{
    tenure_word head = 0;
    tenure_word *link = &head;
    size_t size = block->slot_size;
    for (char *slot = first, *end = end_of_slots(block); slot < end; slot += size) {
        if (!slot_survived(slot)) {
            *link = (uintptr_t)slot;
            link = (tenure_word *)slot;
        }
    }
    *link = 0;
    block->free_list = (void *)head;
}

static void probe_dead_objects(const struct tenure_block *block, bool all_are_dead)
{
    if (!PROBE_ENABLED(major__swept) || tenure_quarantine)
        return;
    for (size_t i = 0; i < block->slot_count; i++) {
        const char *slot = block_slot(block, i);
        if ((all_are_dead || !slot_survived(slot)) && !slot_is_free(slot) &&
            !(header_of(slot) & TENURE_FORWARDED))
            tenure_probe_swept(slot);
    }
}

/* The marks say what is an object until the free list does. */
static void sweep(struct tenure_block *block)
{
    PUBLISH(block->state, TENURE_BLOCK_SWEEPING);
    probe_dead_objects(block, false);
    link_free_slots(block, block_slot(block, 0));
    PUBLISH(block->state, TENURE_BLOCK_SWEPT);
}

/* An object that has a block to itself leaves whole pages, which can be closed. */
static bool isolates_next(void)
{
    return tenure_quarantine == QUARANTINE_PAGES &&
           tenure_heap.major.blocks.count < (size_t)3 * MOST_ISOLATED &&
           used_bytes() < tenure_heap.max_heap_size / 4 && state.isolated++ < MOST_ISOLATED;
}

/* For a `cursor` it is left unswept, with no survivors. */
static struct tenure_block *new_block(size_t index, struct block_cursor *cursor)
{
    if (!TABLE_HAS_ROOM(tenure_heap.major.blocks))
        return NULL;
    struct tenure_block *block =
        cursor ? tenure_region_take_in_lane(&state.region, &cursor->lane,
                                            min_size(1 + 6 * cursor->fresh_blocks++, LONGEST_LANE))
               : tenure_region_take(&state.region, 1, false);
    if (!block)
        return NULL;
    if (!tenure_marks_extend()) {
        tenure_region_free(&state.region, block, 1);
        return NULL;
    }
    size_t size_class = index / bin_index(1, false, false);
    size_t size = state.slot_sizes[size_class];
    *block = (struct tenure_block){
        .slot_size = size,
        .slot_count = BLOCK_PAYLOAD / size,
        .state = cursor ? TENURE_BLOCK_NEEDS_SWEEPING : TENURE_BLOCK_SWEPT,
        .pinned = index & bin_index(0, false, true),
        .has_references = index & bin_index(0, true, false),
        .size_class = size_class,
    };
    if (isolates_next()) {
        block->slot_count = 1;
        /* So that a cursor does not count the others as taken. */
        memset(block->marks, UINT8_MAX, sizeof block->marks);
        block->marks[TENURE_FIRST_SLOT_OFFSET / BYTES_PER_MARK_WORD] &=
            ~mark_bit(block_slot(block, 0));
    }
    /* A number that looks like an address can bring another thread to these marks. */
    __atomic_store_n(
        block_marks(block),
        (block->has_references ? MARKS_HAS_REFERENCES : 0) |
            min_size((size + CACHE_LINE_SIZE / 2 - 1) / CACHE_LINE_SIZE, MARKS_MOST_LINES)
                << MARKS_LINES_SHIFT,
        __ATOMIC_RELAXED);
    if (!cursor)
        link_free_slots(block, block_slot(block, 0));
    TABLE_PUSH(tenure_heap.major.blocks, block);
    tenure_heap.stats.blocks_allocated++;
    return block;
}

static struct tenure_block *take_available(struct bin *bin)
{
    struct tenure_block *block;
    do {
        block = bin->available;
        if (block)
            bin->available = block->next_available;
    } while (block && block_has_flag(block, MARKS_EVACUATING));
    if (bin->available) {
        prefetch_for_writing(bin->available, TENURE_FIRST_SLOT_OFFSET);
        prefetch_for_writing(block_marks(bin->available), sizeof block->marks);
    }
    if (block && block->state != TENURE_BLOCK_SWEPT)
        tenure_heap.stats.blocks_lazily_swept++;
    return block;
}

/* Counts the block as full from now on. Returns its free bytes. */
static uint32_t claim(struct tenure_block *block)
{
    uint32_t free_bytes = (block->slot_count - block->used_slots) * block->slot_size;
    block->used_slots = block->slot_count;
    tenure_major_allocator.claimed_bytes += free_bytes;
    return free_bytes;
}

/* Puts a claimed block back with its true count, which evacuation judges it by. */
static void unclaim(struct tenure_block *block)
{
    if (!block || !block->free_list)
        return;
    for (void *slot = block->free_list; slot; slot = (void *)header_of(slot)) {
        block->used_slots--;
        tenure_major_allocator.claimed_bytes -= block->slot_size;
    }
    struct bin *bin = &tenure_major_allocator.bins[bin_index_of(block)];
    block->next_available = bin->available;
    bin->available = block;
}

static bool has_current(const struct bin *bin)
{
    return bin->current && bin->current->free_list;
}

static size_t mark_index(const struct tenure_block *block, const char *slot)
{
    return (size_t)(slot - (const char *)block) / BYTES_PER_MARK_WORD;
}

/* A cursor finds the free slots of any block by its marks. */
static void turn_free_list_into_marks(struct tenure_block *block)
{
    memcpy(block->marks, state.slot_starts[block->size_class], sizeof block->marks);
    for (char *slot = block->free_list; slot; slot = (char *)header_of(slot))
        block->marks[mark_index(block, slot)] &= ~mark_bit(slot);
    PUBLISH(block->free_list, NULL);
}

bool tenure_major_open(struct block_cursor *cursor, size_t index, uint32_t *opened)
{
    struct bin *bin = &tenure_major_allocator.bins[index];
    pthread_mutex_lock(&claim_lock);
    bool was_open = has_current(bin);
    struct tenure_block *block = was_open ? bin->current : take_available(bin);
    bin->current = NULL;
    bool fresh = !block;
    if (fresh)
        block = new_block(index, cursor);
    if (block && !was_open)
        *opened = claim(block);
    pthread_mutex_unlock(&claim_lock);

    if (cursor->block) {
        cursor->block->next_available = cursor->filled;
        cursor->filled = cursor->block;
    }
    cursor->block = block;
    if (!block)
        return false;
    if (block->state == TENURE_BLOCK_SWEPT)
        turn_free_list_into_marks(block);
    else if (!fresh)
        probe_dead_objects(block, false);
    cursor->slot_size = block->slot_size;
    cursor->next = block_slot(block, 0);
    cursor->end = fresh ? end_of_slots(block) : cursor->next;
    return true;
}

static void finish_runs(struct block_cursor *cursor)
{
    link_free_slots(cursor->block, cursor->next);
    PUBLISH(cursor->block->state, TENURE_BLOCK_SWEPT);
    cursor->next = NULL;
    cursor->end = NULL;
}

/* The first slot from `slot` on that holds a survivor, or that holds none; or the end of slots. */
TENURE_INLINE char *find_slot(const struct tenure_block *block, const char *slot, bool survivor)
{
    const uint64_t *starts = state.slot_starts[block->size_class];
    uint64_t wanted = -mark_bit(slot);
    for (size_t word = mark_index(block, slot); word < TENURE_MARK_WORDS; word++) {
        wanted &= survivor ? block->marks[word] : starts[word] & ~block->marks[word];
        if (wanted)
            return (char *)block + word * BYTES_PER_MARK_WORD + (size_t)__builtin_ctzl(wanted) * 8;
        wanted = UINT64_MAX;
    }
    return end_of_slots(block);
}

bool tenure_cursor_find_run(struct block_cursor *cursor)
{
    enum {
        PREFETCHED = 8 * CACHE_LINE_SIZE
    };
    if (!cursor->next)
        return false;
    char *slot = find_slot(cursor->block, cursor->next, false);
    if (slot == end_of_slots(cursor->block)) {
        cursor->next = slot;
        finish_runs(cursor);
        return false;
    }
    /* Copying prefetches only beyond this distance, and only within a run. */
    size_t skipped = min_size((size_t)(slot - cursor->next), PREFETCHED);
    prefetch_for_writing(slot + PREFETCHED - skipped, skipped);
    cursor->next = slot;
    cursor->end = find_slot(cursor->block, slot, true);
    return true;
}

/* Of the block as it was opened. */
static uint64_t free_slots_in(const struct tenure_block *block, size_t word)
{
    return state.slot_starts[block->size_class][word] & ~block->marks[word];
}

void tenure_cursor_clear_slots(const struct block_cursor *cursor, bool mark)
{
    struct tenure_block *block = cursor->block;
    PUBLISH(block->state, TENURE_BLOCK_SWEEPING);
    /*
     * The marker writes only to a word with a survivor that it has yet to mark. It may then undo
     * these marks, which closing the cursor repairs, but none of its own must be lost.
     */
    for (size_t word = 0; mark && word < TENURE_MARK_WORDS; word++) {
        uint64_t *marks = block_marks(block) + word;
        uint64_t known = __atomic_load_n(marks, __ATOMIC_ACQUIRE);
        uint64_t slots = free_slots_in(block, word);
        if (slots && block->marks[word] & ~known)
            __atomic_fetch_or(marks, slots, __ATOMIC_RELEASE);
        else if (slots)
            __atomic_store_n(marks, known | slots, __ATOMIC_RELEASE);
    }
    for (char *slot = cursor->next; (slot = find_slot(block, slot, false)) < end_of_slots(block);) {
        char *end = find_slot(block, slot, true);
        memset(slot, 0, (size_t)(end - slot));
        slot = end;
    }
    PUBLISH(block->state, TENURE_BLOCK_SWEPT);
}

/* Of the slots that were free, marks just those below `end`, or all if that is NULL. */
static void mark_taken(const struct tenure_block *block, const char *end)
{
    uint64_t *marks = block_marks(block);
    size_t last = end ? mark_index(block, end) : TENURE_MARK_WORDS;
    for (size_t word = 0; word < TENURE_MARK_WORDS; word++) {
        uint64_t taken = word < last ? UINT64_MAX : word == last ? mark_bit(end) - 1 : 0;
        uint64_t slots = free_slots_in(block, word);
        marks[word] = (marks[word] & ~slots) | (slots & taken);
    }
}

void tenure_major_close(struct block_cursor *cursor, bool mark)
{
    for (struct tenure_block *filled = cursor->filled; mark && filled;
         filled = filled->next_available) {
        if (filled->next_available)
            prefetch_for_writing(block_marks(filled->next_available), sizeof filled->marks);
        mark_taken(filled, NULL);
    }
    struct tenure_block *block = cursor->block;
    if (block) {
        if (mark)
            mark_taken(block, cursor->next);
        if (cursor->next)
            finish_runs(cursor);
        struct bin *bin = &tenure_major_allocator.bins[bin_index_of(block)];
        if (has_current(bin))
            unclaim(block);
        else
            bin->current = block;
    }
    *cursor = (struct block_cursor){0};
    state.region.lanes_end = 0;
}

char *tenure_major_take_to_space(size_t index)
{
    struct bin *bin = &tenure_major_allocator.bins[index];
    pthread_mutex_lock(&claim_lock);
    char *slot = block_pop(bin->to_space);
    if (!slot && (bin->to_space = new_block(index, NULL))) {
        bin->to_space->is_to_space = true;
        slot = block_pop(bin->to_space);
    }
    pthread_mutex_unlock(&claim_lock);
    return slot;
}

static bool refill(size_t index)
{
    struct bin *bin = &tenure_major_allocator.bins[index];
    struct tenure_block *block = take_available(bin);
    if (!block && !(block = new_block(index, NULL)))
        return false;
    if (block->state != TENURE_BLOCK_SWEPT)
        sweep(block);
    claim(block);
    bin->current = block;
    return true;
}

void *tenure_major_alloc(const struct tenure_descriptor *descriptor, size_t length, bool pinned)
{
    size_t size = instance_size(descriptor, length);
    size_t index = bin_index_for(size, descriptor->has_references, pinned);
    struct bin *bin = &tenure_major_allocator.bins[index];
    if (!has_current(bin) && !refill(index))
        return NULL;
    char *slot = block_pop(bin->current);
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

void tenure_major_begin_marking(bool discard_marks)
{
    state.isolated = 0;
    for (size_t i = 0; i < BINS; i++) {
        unclaim(tenure_major_allocator.bins[i].current);
        tenure_major_allocator.bins[i].current = NULL;
    }
    for (size_t i = 0; i < tenure_heap.major.blocks.count; i++) {
        struct tenure_block *block = block_at(i);
        /* Otherwise a tracer might never be told of dead objects in a block that is not needed. */
        if (PROBE_ENABLED(major__swept) && !tenure_quarantine && block->state != TENURE_BLOCK_SWEPT)
            sweep(block);
        if (discard_marks)
            tenure_marks_clear(block);
        block->has_pinned = false;
        block->is_to_space = false;
    }
}

/* Tells a quarantine, and a tracer, of each object that has left the block in this collection. */
static void note_departures(const struct tenure_block *block)
{
    for (size_t i = 0; i < block->slot_count; i++) {
        const char *slot = block_slot(block, i);
        if (!slot_is_object(slot) || block_is_marked(slot))
            continue;
        tenure_quarantine_note(slot);
        if (!(header_of(slot) & TENURE_FORWARDED))
            tenure_probe_swept(slot);
    }
}

/* Closes the free slots of an unswept block, unless the heap needs them. */
static bool withhold(const struct tenure_block *block)
{
    size_t free_bytes = (size_t)(block->slot_count - block->used_slots) * block->slot_size;
    const char *end = end_of_slots(block);
    if (free_bytes > state.may_withhold) {
        tenure_quarantine_open_slots(
            (struct tenure_range){.start = (uintptr_t)block, .end = (uintptr_t)end});
        return false;
    }
    state.may_withhold -= free_bytes;
    for (const char *slot = block_slot(block, 0); slot < end; slot += block->slot_size) {
        const char *survivor = find_slot(block, slot, true);
        tenure_quarantine_close_slots(
            (struct tenure_range){.start = (uintptr_t)slot, .end = (uintptr_t)survivor});
        slot = survivor;
    }
    return true;
}

static void schedule_sweep(struct tenure_block *block)
{
    block->evacuation = TENURE_EVACUATION_NONE;
    *block_marks(block) &= ~(uint64_t)MARKS_EVACUATING;
    block->free_list = NULL;
    block->state = TENURE_BLOCK_SWEPT;
    if (block->used_slots < block->slot_count) {
        struct bin *bin = &tenure_major_allocator.bins[bin_index_of(block)];
        memcpy(block->marks, block_marks(block), sizeof block->marks);
        block->marks[0] &= ~(uint64_t)MARKS_FLAGS;
        block->state = TENURE_BLOCK_NEEDS_SWEEPING;
        if (!tenure_quarantine || !withhold(block)) {
            block->next_available = bin->available;
            bin->available = block;
        }
    }
    tenure_marks_clear(block);
}

static void free_block(struct tenure_block *block)
{
    probe_dead_objects(block, true);
    tenure_region_free(&state.region, block, 1);
    tenure_heap.stats.blocks_freed++;
}

/* Runs ahead of the sweep, so that a block that will get a copy of its marks is fetched in time. */
static void count_marks_ahead(size_t index)
{
    enum {
        AHEAD = 8
    };
    size_t count = tenure_heap.major.blocks.count;
    if (index + AHEAD < count)
        prefetch_for_writing(block_marks(tenure_heap.major.blocks.items[index + AHEAD]),
                             TENURE_MARK_WORDS * sizeof(uint64_t));
    if (index >= count)
        return;
    struct tenure_block *block = block_at(index);
    block->used_slots = tenure_marks_count(block);
    if (block->used_slots && block->used_slots < block->slot_count)
        prefetch_for_writing(block, TENURE_FIRST_SLOT_OFFSET);
}

void tenure_major_end_marking(struct live_bytes *live)
{
    enum {
        AHEAD = 4
    };
    memset(tenure_major_allocator.bins, 0, sizeof tenure_major_allocator.bins);
    state.may_withhold = min_size((tenure_heap.max_heap_size - used_bytes()) / 8, 256 * MIB);
    for (size_t i = 0; tenure_quarantine && i < tenure_heap.major.blocks.count; i++)
        note_departures(block_at(i));
    for (size_t i = 0; i < AHEAD; i++)
        count_marks_ahead(i);
    size_t kept = 0;
    for (size_t i = 0; i < tenure_heap.major.blocks.count; i++) {
        count_marks_ahead(i + AHEAD);
        struct tenure_block *block = tenure_heap.major.blocks.items[i];
        if (block->used_slots) {
            add_live_bytes(live, (size_t)block->used_slots * block->slot_size,
                           block->has_references);
            schedule_sweep(block);
            tenure_heap.major.blocks.items[kept++] = block;
        } else {
            free_block(block);
        }
    }
    tenure_heap.major.blocks.count = kept;
}

struct tenure_range tenure_major_commit_ahead(size_t spare, size_t step)
{
    return tenure_region_commit_ahead(&state.region, spare, step);
}

void tenure_major_trim(size_t spare)
{
    tenure_region_trim(&state.region, spare);
}

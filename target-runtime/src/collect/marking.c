#include "target-runtime/src/collect/marking.h"

#include <string.h>

#include "target-runtime/src/collect/cement.h"
#include "target-runtime/src/collect/gray.h"
#include "target-runtime/src/collect/steps.h"

/* A step scans this many objects, or this much of a large one, or this many cards or groups. */
#define STEP_OBJECTS 2048
#define STEP_BYTES (16 * KIB)
#define STEP_CARDS 32
#define STEP_GROUPS 64
#define CARD_LOOK_AHEAD ((size_t)12)
/* Past this many cards to revisit in the final pause, evacuation is called off. */
#define MAX_EVACUATION_CARDS 32768
/* How often the worker returns to undecided weak slots, which leaves fewer for the final pause. */
#define WEAK_ROUNDS 3
/* More cards than this would not fit a pause at the default goal. */
#define MAX_EXPECTED_CARDS 131072

/* The bits of a mod-union byte. Each says that the card is in the queue of the same name. */
enum {
    MODIFIED = ALL_STRIPS_OF_CARD, /* a bit for each strip that was */
    REFERS_TO_EVACUEE = 1 << STRIPS_PER_CARD
};

struct card {
    char *start;
    char *large_object; /* NULL if the card is in a block */
};

typedef TENURE_TABLE(struct card) card_queue;

static struct marking_state {
    bool open;
    bool evacuating;
    unsigned weak_rounds;
    TENURE_TABLE(char *) gray;
    card_queue slices; /* where to go on in the large objects that are partly scanned */
    card_queue modified;
    size_t expected_cards; /* in that queue, after the next pause */
    size_t resident_cards; /* its room for so many has been touched */
    card_queue refers_to_evacuee;
    group_list undecided[WEAK_TYPES]; /* weak slots and keys whose objects were unmarked */
    size_t unchecked[WEAK_TYPES];     /* the first so many groups are still to come in this round */
} __attribute__((aligned(CACHE_LINE_SIZE))) state;

/* `compressed` is constant in each copy of the hot loop. */
struct owner {
    char *large_object; /* NULL if the slots are in a block */
    bool compressed;
};

void tenure_marking_init(void)
{
    state = (struct marking_state){0};
}

static uint8_t *mod_union_byte(struct card card)
{
    if (card.large_object)
        return large_mod_union(card.large_object) +
               (card.start - card.large_object) / TENURE_CARD_SIZE;
    return &block_of(card.start)
                ->mod_union[(uintptr_t)card.start % TENURE_BLOCK_SIZE / TENURE_CARD_SIZE];
}

/* False if there is no room, and the card has been dirtied instead. */
TENURE_INLINE bool push_card(card_queue *queue, struct card card)
{
    if (!TABLE_HAS_ROOM(*queue)) {
        dirty_card(card.start);
        return false;
    }
    queue->items[queue->count++] = card;
    return true;
}

static void enqueue(card_queue *queue, struct card card, uint8_t bit)
{
    uint8_t *byte = mod_union_byte(card);
    if (!(*byte & bit) && push_card(queue, card))
        *byte |= bit;
}

TENURE_INLINE void note_modified(struct card card, uint8_t strips)
{
    uint8_t *byte = mod_union_byte(card);
    if (*byte & MODIFIED || push_card(&state.modified, card))
        *byte |= strips;
}

static struct strip_set modified_strips_of(struct card card)
{
    return (struct strip_set){card.start, *mod_union_byte(card) & MODIFIED};
}

void tenure_marking_remember(struct strip_set set)
{
    char *large_owner = find_large_owner(&set, NULL);
    /* Sets ascend, and where they are many, nearly every block has one. */
    __builtin_prefetch(block_of(set.start + (size_t)4 * TENURE_BLOCK_SIZE)->mod_union, 1);
    while (set.members) {
        int first = __builtin_ctz(set.members) / STRIPS_PER_CARD * STRIPS_PER_CARD;
        note_modified((struct card){card_start(first_strip(set)), large_owner},
                      set.members >> first & ALL_STRIPS_OF_CARD);
        set.members &= ~((uint32_t)ALL_STRIPS_OF_CARD << first);
    }
}

/* The final pause moves the target, and must then find this slot again. */
static void remember_evacuee_slot(void *slot, char *large_owner)
{
    if (state.refers_to_evacuee.count <= MAX_EVACUATION_CARDS)
        enqueue(&state.refers_to_evacuee, (struct card){card_start(slot), large_owner},
                REFERS_TO_EVACUEE);
}

static void dirty_rest(char *object, const char *from)
{
    dirty_cards(from, object + size_of(object));
}

static void queue_slice(char *object, char *from)
{
    if (TABLE_HAS_ROOM(state.slices))
        state.slices.items[state.slices.count++] = (struct card){from, object};
    else
        dirty_rest(object, from);
}

TENURE_INLINE void queue_gray(char *object)
{
    if (TABLE_HAS_ROOM(state.gray))
        state.gray.items[state.gray.count++] = object;
    else
        dirty_rest(object, object);
}

static void shade_large(char *object)
{
    if (!large_is_marked(object) && large_mark(object) && descriptor_of(object)->has_references)
        queue_slice(object, object);
}

TENURE_INLINE void shade(char *object, void *slot, char *large_owner)
{
    if (UNLIKELY(is_large(object))) {
        shade_large(object);
        return;
    }
    if (UNLIKELY(state.evacuating) && slot && block_has_flag(object, MARKS_EVACUATING))
        remember_evacuee_slot(slot, large_owner);
    if (!block_is_marked(object) && block_mark(object, false) &&
        block_has_flag(object, MARKS_HAS_REFERENCES))
        queue_gray(object);
}

void tenure_marking_shade(char *object, void *slot)
{
    shade(object, slot, NULL);
}

TENURE_INLINE void visit_target(char *object, void *slot, char *large_owner)
{
    if ((uintptr_t)object >= tenure_inline_state.old_start)
        shade(object, slot, large_owner);
    else if (object && UNLIKELY(tenure_heap.nursery.cemented.count) &&
             tenure_cement_needs_card_again(object))
        dirty_card(slot);
}

TENURE_INLINE void visit_slot(void *context, void *slot)
{
    const struct owner *owner = context;
    visit_target(load_reference(slot, owner->compressed), slot, owner->large_object);
}

/* False if the slot's object is unmarked or young. Without `owner`, saves no card for the slot. */
static bool decide_weak(void *slot, tenure_type type, const struct owner *owner)
{
    char *object = load_special(slot, type);
    if (object && !((uintptr_t)object >= tenure_inline_state.old_start && old_is_marked(object)))
        return false;
    /* It may be about to move. */
    if (owner && object)
        visit_target(object, slot, owner->large_object);
    if (type != TENURE_EPHEMERON)
        return true;
    tenure_value *value_slot = &((tenure_ephemeron *)slot)->value;
    char *value = load_special(value_slot, TENURE_VALUE);
    if (!value)
        return true;
    if (owner)
        visit_target(value, value_slot, owner->large_object);
    else if ((uintptr_t)value >= tenure_inline_state.old_start)
        shade(value, NULL, NULL);
    return owner || !in_nursery(value);
}

/* Leaves the undecided members. */
static void decide_group(struct slot_group *group, tenure_type type, const struct owner *owner)
{
    for (struct slot_group rest = *group; rest.members;) {
        uint32_t bit = rest.members & -rest.members;
        if (decide_weak(take_first_slot(&rest), type, owner))
            group->members ^= bit;
    }
}

static void visit_weak_run(struct slot_run run, tenure_type type, const struct owner *owner)
{
    enum slot_filter filter = state.evacuating ? FILTER_UNMARKED_OR_MOVING : FILTER_UNMARKED;
    group_list *list = &state.undecided[type - TENURE_WEAK_REFERENCE];
    for (; run.first < run.end; skip_group(&run)) {
        struct slot_group group = tenure_filter_weak(run, type, filter);
        decide_group(&group, type, owner);
        if (group.members && TABLE_HAS_ROOM(*list))
            list->items[list->count++] = group;
        else
            while (group.members)
                dirty_card(take_first_slot(&group));
    }
}

TENURE_INLINE void visit_strong(struct owner *owner, void *slot, tenure_type type)
{
    if (type == TENURE_REFERENCE)
        visit_slot(owner, slot);
    else
        visit_target(value_object(load_value(slot)), slot, owner->large_object);
}

TENURE_INLINE void visit_strong_run(struct owner *owner, struct slot_run run, tenure_type type)
{
    if (is_short(run)) {
        for (; run.first < run.end; run.first += run.stride)
            visit_strong(owner, run.first, type);
        return;
    }
    for (; run.first < run.end; skip_group(&run)) {
        struct slot_group group = filter_unmarked(run, type, owner->compressed, state.evacuating);
        while (group.members)
            visit_strong(owner, take_first_slot(&group), type);
    }
}

TENURE_INLINE void visit_run(void *context, struct slot_run run, tenure_type type)
{
    struct owner *owner = context;
    if (type == TENURE_REFERENCE)
        visit_strong_run(owner, run, TENURE_REFERENCE);
    else if (LIKELY(type == TENURE_VALUE))
        visit_strong_run(owner, run, TENURE_VALUE);
    else
        visit_weak_run(run, type, owner);
}

/* Out of line, so that objects with only plain references do not pay for it. */
static __attribute__((noinline)) void scan_further(struct owner owner, char *object,
                                                   const char *low, const char *high)
{
    each_further_run(object, descriptor_of(object), low, high, visit_run, &owner);
}

/*
 * The slots of the class that was scanned last. Objects of one class tend to come together, and
 * then the processor can read an object's slots without waiting to follow its header.
 */
struct last_class {
    uint64_t header;
    const uint32_t *offsets;
    size_t count;
    bool has_more_slots;
};

TENURE_INLINE void scan_object(struct owner *owner, struct last_class *last, char *object)
{
    uint64_t header = header_of(object);
    if (header != last->header) {
        const struct tenure_descriptor *descriptor = header_address(header);
        *last = (struct last_class){header, descriptor->reference_offsets,
                                    descriptor->reference_count, descriptor->has_more_slots};
    }
    if (UNLIKELY(last->has_more_slots))
        scan_further(*owner, object, object, END_OF_MEMORY);
    /* Backwards, so that the first field is followed first, as it was when they were copied. */
    for (size_t i = last->count; i--;)
        visit_slot(owner, object + last->offsets[i]);
}

TENURE_INLINE void scan_gray(struct owner owner)
{
    struct gray_window window = {0};
    struct last_class last = {0};
    char *object;
    for (size_t scanned = 0; scanned < STEP_OBJECTS; scanned++) {
        object = NULL;
        /* In a list there is only ever one object to go on with, and it was copied in order. */
        if (state.gray.count == 1 && window.taken == window.added) {
            object = state.gray.items[--state.gray.count];
            __builtin_prefetch(object + 8 * CACHE_LINE_SIZE);
        }
        while (!object && state.gray.count) {
            char *next = state.gray.items[--state.gray.count];
            size_t lines =
                __atomic_load_n(block_marks(next), __ATOMIC_RELAXED) >> MARKS_LINES_SHIFT &
                MARKS_MOST_LINES;
            for (; lines; lines--)
                __builtin_prefetch(next + lines * CACHE_LINE_SIZE);
            object = gray_exchange(&window, next, GRAY_WINDOW);
        }
        if (!object && !(object = gray_take(&window)))
            break;
        scan_object(&owner, &last, object);
    }
    while ((object = gray_take(&window)))
        queue_gray(object);
}

TENURE_INLINE void scan_part(void *owner, char *object, const char *low, const char *high)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    for (size_t i = 0; i < descriptor->reference_count; i++) {
        char *slot = object + descriptor->reference_offsets[i];
        if (slot >= low && slot < high)
            visit_slot(owner, slot);
    }
    if (descriptor->has_more_slots)
        scan_further(*(struct owner *)owner, object, low, high);
}

/* A thread that pretenures marks free slots ahead of their objects. */
TENURE_INLINE void scan_part_if_made(void *owner, char *object, const char *low, const char *high)
{
    if (((const struct owner *)owner)->large_object || slot_is_object(object))
        scan_part(owner, object, low, high);
}

static void scan_slice(void)
{
    struct card slice = state.slices.items[--state.slices.count];
    char *object = slice.large_object;
    char *end = slice.start + STEP_BYTES;
    if (end < object + size_of(object))
        queue_slice(object, end);
    scan_part(&(struct owner){object, tenure_heap.compressed}, object, slice.start, end);
}

/* A card's mod-union byte says which strips to fetch, so it is fetched earlier still. */
static void prefetch_modified(void)
{
    if (state.modified.count < 2 * CARD_LOOK_AHEAD)
        return;
    const struct card *soon = &state.modified.items[state.modified.count - CARD_LOOK_AHEAD];
    __builtin_prefetch(mod_union_byte(*(soon - CARD_LOOK_AHEAD)));
    prefetch_strips(modified_strips_of(*soon));
}

/* An object that is still unmarked will be scanned whole if it is ever reached. */
static void rescan_cards(void)
{
    for (size_t i = 0; i < STEP_CARDS && state.modified.count; i++) {
        struct card card = state.modified.items[--state.modified.count];
        prefetch_modified();
        struct strip_set strips = modified_strips_of(card);
        *mod_union_byte(card) &= ~MODIFIED;
        each_marked_on_strips(strips, card.large_object, scan_part_if_made,
                              &(struct owner){card.large_object, tenure_heap.compressed});
    }
}

/*
 * A group does not say which large object it is in, without which its card cannot be saved. So it
 * stays as it is if the final pause may have to update its slots.
 */
static void reconsider_group(group_list *list, size_t index, tenure_type type)
{
    struct slot_group group = list->items[index];
    decide_group(&group, type, NULL);
    if (!state.evacuating)
        list->items[index] = group.members ? group : list->items[--list->count];
}

/* False if there is nothing to do. */
static bool reconsider_undecided(void)
{
    for (size_t kind = 0; kind < WEAK_TYPES; kind++) {
        if (!state.unchecked[kind])
            continue;
        for (size_t i = 0; i < STEP_GROUPS && state.unchecked[kind]; i++)
            reconsider_group(&state.undecided[kind], --state.unchecked[kind],
                             TENURE_WEAK_REFERENCE + kind);
        return true;
    }
    bool any = false;
    for (size_t kind = 0; kind < WEAK_TYPES && state.weak_rounds < WEAK_ROUNDS; kind++) {
        state.unchecked[kind] = state.undecided[kind].count;
        any |= state.unchecked[kind] > 0;
    }
    state.weak_rounds += any;
    return any;
}

static bool has_gray(void)
{
    return state.gray.count || state.slices.count;
}

static bool mark_some(void)
{
    if (state.gray.count && tenure_heap.compressed)
        scan_gray((struct owner){.compressed = true});
    else if (state.gray.count)
        scan_gray((struct owner){.compressed = false});
    else if (state.slices.count)
        scan_slice();
    else if (state.modified.count)
        rescan_cards();
    else
        return reconsider_undecided();
    return true;
}

/* Or the first pause that has many cards to save would take hundreds of page faults. */
static void prepare_page_for_cards(void)
{
    if (!TABLE_RESERVE(state.modified, 2 * state.expected_cards)) {
        state.expected_cards = 0;
        return;
    }
    arch_touch(&state.modified.items[state.resident_cards]);
    state.resident_cards += MIN_PAGE_SIZE / sizeof(struct card);
}

bool tenure_marking_step(void)
{
    if (state.resident_cards >= state.expected_cards)
        return mark_some();
    prepare_page_for_cards();
    return true;
}

bool tenure_marking_catch_up(uint64_t budget_ns, bool may_leave_cards)
{
    uint64_t deadline = tenure_now_ns() + budget_ns;
    while (has_gray() || (state.modified.count && state.modified.count <= MAX_CATCH_UP_CARDS)) {
        if (tenure_now_ns() > deadline)
            return may_leave_cards && !has_gray();
        mark_some();
    }
    return true;
}

size_t tenure_marking_cards_left(void)
{
    return state.modified.count;
}

bool tenure_marking_is_open(void)
{
    return state.open;
}

static bool will_evacuate(void)
{
    return state.evacuating && state.refers_to_evacuee.count <= MAX_EVACUATION_CARDS;
}

/* A new slot that refers to a marked object is of no interest, unless that object is to move. */
void tenure_marking_update_barrier(void)
{
    tenure_marks_show_to_barrier(state.open && !will_evacuate());
}

/* While marking, the barrier must also record stores of old objects. */
static void set_open(bool open)
{
    state.open = open;
    tenure_inline_state.remember_up_to = open ? UINTPTR_MAX : tenure_inline_state.old_start - 1;
    tenure_marking_update_barrier();
}

void tenure_marking_open(bool evacuating, size_t expected_cards)
{
    state.expected_cards = min_size(expected_cards, MAX_EXPECTED_CARDS);
    state.evacuating = evacuating;
    state.weak_rounds = 0;
    memset(state.unchecked, 0, sizeof state.unchecked);
    set_open(true);
}

static void empty_queue(card_queue *queue, bool to_card_table)
{
    TABLE_EACH(card, *queue) {
        *mod_union_byte(*card) = 0;
        if (to_card_table)
            dirty_card(card->start);
    }
    queue->count = 0;
}

static void end_cycle(bool evacuates)
{
    TABLE_EACH(card, state.modified)
        for (struct strip_set set = modified_strips_of(*card); set.members;)
            dirty_strip(take_first_strip(&set));
    empty_queue(&state.modified, false);
    empty_queue(&state.refers_to_evacuee, evacuates);
    state.gray.count = 0;
    state.slices.count = 0;
    if (evacuates)
        tenure_evacuation_unmark();
    else if (state.evacuating)
        tenure_evacuation_cancel();
    set_open(false);
}

/* The final pause scans what is live in the blocks that it empties, wherever that ends up. */
static void forget_groups_in_evacuees(void)
{
    for (size_t kind = 0; kind < WEAK_TYPES; kind++)
        TABLE_EACH(group, state.undecided[kind])
            if (!is_large(group->first) && block_has_flag(group->first, MARKS_EVACUATING))
                group->members = 0;
}

group_list *tenure_marking_undecided(tenure_type type)
{
    return &state.undecided[type - TENURE_WEAK_REFERENCE];
}

bool tenure_marking_close(void)
{
    TABLE_EACH(object, state.gray)
        dirty_rest(*object, *object);
    TABLE_EACH(slice, state.slices)
        dirty_rest(slice->large_object, slice->start);
    bool evacuates = will_evacuate();
    if (evacuates)
        forget_groups_in_evacuees();
    end_cycle(evacuates);
    return evacuates;
}

void tenure_marking_abandon(void)
{
    for (size_t kind = 0; kind < WEAK_TYPES; kind++)
        state.undecided[kind].count = 0;
    end_cycle(false);
}

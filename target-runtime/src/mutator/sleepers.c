#include "target-runtime/src/mutator/sleepers.h"

#include "target-runtime/src/write_watch.h"

/* So few are scanned in no time, and the kernel is not troubled. */
#define LEAST_FIBERS 64
/* Bounds the time that one pause spends on protecting stacks. */
#define MOST_AT_ONCE 6144
/* Sleeping and waking cost about as much as this many scans. */
#define PATIENCE 16
/* Stacks that are this near are watched as one span, with what lies between them. */
#define LARGEST_GAP (256 * KIB)

/* Rough costs in nanoseconds, to tell whether watching a span beats scanning it. */
#define ASKING_COST 1000
#define ASKING_COST_PER_PAGE 2
#define SCANNING_COST 150
#define SCANNED_BYTES_PER_NS 8

#define ASLEEP SIZE_MAX /* for a fiber's awake_position */

/* A fiber's own struct may share a page with a stack, so nothing is written there meanwhile. */
struct sleeper {
    struct tenure_range used;
    struct tenure_fiber *fiber; /* NULL once it has woken or been freed */
    uint32_t young_words;
    bool is_new;
};

static struct sleepers_state {
    TENURE_TABLE(struct tenure_fiber *) awake;
    TENURE_TABLE(struct sleeper) asleep; /* ascending */
    TENURE_TABLE(struct tenure_range) spans;
    bool changed; /* since `spans` was made */
    bool has_new;
    size_t young_words;
} state;

static void list_as_awake(struct tenure_fiber *fiber)
{
    fiber->awake_position = state.awake.count;
    TABLE_PUSH(state.awake, fiber);
}

static void unlist_as_awake(struct tenure_fiber *fiber)
{
    struct tenure_fiber *last = state.awake.items[--state.awake.count];
    last->awake_position = fiber->awake_position;
    state.awake.items[last->awake_position] = last;
    fiber->awake_position = ASLEEP;
}

bool tenure_sleepers_add(struct tenure_fiber *fiber)
{
    if (!TABLE_RESERVE(state.awake, tenure_heap.fibers.count + 1))
        return false;
    list_as_awake(fiber);
    return true;
}

/* The first whose stack ends above `address`. */
static struct sleeper *first_above(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = state.asleep.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (state.asleep.items[middle].used.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return state.asleep.items + low;
}

static struct sleeper *end_of_sleepers(void)
{
    return state.asleep.items + state.asleep.count;
}

static void forget(struct sleeper *sleeper)
{
    sleeper->fiber = NULL;
    state.young_words -= sleeper->young_words;
    state.changed = true;
}

void tenure_sleepers_remove(struct tenure_fiber *fiber)
{
    if (fiber->awake_position != ASLEEP) {
        unlist_as_awake(fiber);
        return;
    }
    struct sleeper *sleeper = first_above(fiber->stack_end - 1);
    while (sleeper->fiber != fiber)
        sleeper++;
    forget(sleeper);
}

void tenure_sleepers_shutdown(void)
{
    state = (struct sleepers_state){0};
}

size_t tenure_sleepers_count(void)
{
    return tenure_heap.fibers.count - state.awake.count;
}

static void wake(struct sleeper *sleeper)
{
    struct tenure_fiber *fiber = sleeper->fiber;
    if (!fiber)
        return;
    fiber->last_active = tenure_heap.collection;
    fiber->patience = PATIENCE;
    list_as_awake(fiber);
    forget(sleeper);
}

void tenure_sleepers_wake_all(void)
{
    TABLE_EACH(sleeper, state.asleep)
        wake(sleeper);
}

static void wake_within(void *unused, struct tenure_range range)
{
    (void)unused;
    for (struct sleeper *sleeper = first_above(range.start);
         sleeper < end_of_sleepers() && sleeper->used.start < range.end; sleeper++)
        wake(sleeper);
}

static int compare_sleepers(const void *a, const void *b)
{
    return compare_words(((const struct sleeper *)a)->used.end,
                         ((const struct sleeper *)b)->used.end);
}

enum {
    AHEAD = 4 /* fibers */
};

static void prefetch_fiber(const struct tenure_fiber *fiber)
{
    __builtin_prefetch(&fiber->stack_start);
    __builtin_prefetch(&fiber->is_current);
    __builtin_prefetch(&fiber->patience);
}

/* AddressSanitizer's fake frames are not on the stack, so watching it would not do. */
static bool is_idle(const struct tenure_fiber *fiber)
{
    return tenure_heap.collection > fiber->last_active + fiber->patience && !fiber->is_current &&
           fiber_contains(fiber, fiber->stack_pointer) && !fiber->fake_stack;
}

/* Even a fiber that only goes deeper when it resumes overwrites its last call's frame. */
static void list_idle_fibers(void)
{
    size_t most = state.asleep.count + MOST_AT_ONCE;
    for (size_t i = 0; i < state.awake.count && state.asleep.count < most; i++) {
        struct tenure_fiber *fiber = state.awake.items[i];
        if (i + 4 * (size_t)AHEAD < state.awake.count)
            prefetch_fiber(state.awake.items[i + 4 * (size_t)AHEAD]);
        if (is_idle(fiber) && TABLE_HAS_ROOM(state.asleep)) {
            uintptr_t start = fiber->stack_pointer - sizeof(struct caller);
            TABLE_PUSH(state.asleep,
                       (struct sleeper){{.start = start, .end = fiber->stack_end}, fiber, 0, true});
            state.has_new = true;
        }
    }
    for (struct sleeper *each = state.asleep.items + most - MOST_AT_ONCE;
         state.has_new && each < end_of_sleepers(); each++)
        unlist_as_awake(each->fiber);
}

/* A stack that has another inside it stays awake, so that starts ascend as ends do. */
static void drop_the_woken(void)
{
    size_t kept = 0;
    TABLE_EACH(sleeper, state.asleep) {
        if (kept && sleeper->used.start < state.asleep.items[kept - 1].used.end)
            wake(sleeper);
        if (sleeper->fiber)
            state.asleep.items[kept++] = *sleeper;
    }
    state.asleep.count = kept;
}

static struct tenure_range pages_of(const struct sleeper *first, const struct sleeper *last)
{
    size_t page = tenure_page_size();
    return (struct tenure_range){.start = first->used.start & -page,
                                 .end = round_up(last->used.end, page)};
}

/* False if the span cannot be watched, or is not worth it. */
static bool watch_span(struct sleeper *first, struct sleeper *last)
{
    struct tenure_range span = pages_of(first, last);
    size_t scanning_cost = 0;
    bool has_new = false;
    for (const struct sleeper *each = first; each <= last; each++) {
        scanning_cost += SCANNING_COST + (each->used.end - each->used.start) / SCANNED_BYTES_PER_NS;
        has_new |= each->is_new;
    }
    size_t pages = (span.end - span.start) / MIN_PAGE_SIZE;
    if (scanning_cost < ASKING_COST + ASKING_COST_PER_PAGE * pages ||
        !TABLE_HAS_ROOM(state.spans) || (has_new && !tenure_watch_enroll(span)))
        return false;
    TABLE_PUSH(state.spans, span);
    for (struct sleeper *each = first; has_new && each <= last; each++) {
        const struct sleeper *from = each;
        while (from->is_new && each < last && each[1].is_new)
            each++;
        if (from->is_new)
            tenure_watch_start(pages_of(from, each));
    }
    return true;
}

static void make_spans(void)
{
    TABLE_SORT(state.asleep, compare_sleepers);
    drop_the_woken();
    state.spans.count = 0;
    state.changed = false;
    for (size_t i = 0; i < state.asleep.count;) {
        struct sleeper *first = &state.asleep.items[i];
        struct sleeper *last = first;
        for (i++; i < state.asleep.count && last[1].used.start < last->used.end + LARGEST_GAP; i++)
            last++;
        if (!watch_span(first, last))
            for (; first <= last; first++)
                wake(first);
    }
}

/* Watching a new stack wipes the record of any page that it shares, so that is read first. */
uint64_t tenure_sleepers_update(void)
{
    if (state.has_new)
        TABLE_EACH(sleeper, state.asleep)
            sleeper->is_new = false;
    state.has_new = false;
    TABLE_EACH(span, state.spans)
        tenure_watch_each_written(*span, wake_within, NULL);
    if (tenure_heap.fibers.count >= LEAST_FIBERS && tenure_watch_may_work())
        list_idle_fibers();
    uint64_t start = tenure_now_ns();
    if (state.changed || state.has_new)
        make_spans();
    return state.has_new ? tenure_now_ns() - start : 0;
}

static void prefetch_stack(uintptr_t start, uintptr_t end)
{
    for (end = min_size(end, start + KIB); start && start < end; start += CACHE_LINE_SIZE)
        __builtin_prefetch((const void *)start);
}

size_t tenure_each_awake_fiber(fiber_visitor *visit, void *context)
{
    size_t young_words = 0;
    struct tenure_fiber **fibers = state.awake.items;
    for (size_t i = 0; i < state.awake.count; i++) {
        if (i + AHEAD + AHEAD < state.awake.count) {
            prefetch_fiber(fibers[i + AHEAD + AHEAD]);
            prefetch_stack(fibers[i + AHEAD]->stack_pointer, fibers[i + AHEAD]->stack_end);
        }
        young_words += visit(context, fibers[i]);
    }
    return young_words;
}

size_t tenure_each_sleeping_fiber(bool all, fiber_visitor *visit, void *context)
{
    for (size_t i = 0; (all || state.has_new) && i < state.asleep.count; i++) {
        struct sleeper *sleeper = &state.asleep.items[i];
        if (!sleeper->fiber || !(all || sleeper->is_new))
            continue;
        if (i + AHEAD < state.asleep.count && sleeper[AHEAD].fiber) {
            prefetch_fiber(sleeper[AHEAD].fiber);
            prefetch_stack(sleeper[AHEAD].used.start, sleeper[AHEAD].used.end);
        }
        state.young_words -= sleeper->young_words;
        sleeper->young_words = (uint32_t)visit(context, sleeper->fiber);
        state.young_words += sleeper->young_words;
    }
    return state.young_words;
}

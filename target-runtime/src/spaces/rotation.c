#include "target-runtime/src/spaces/rotation.h"

/* Pages are opened ahead, since each call to the system costs more than a page. */
#define OPENED_AT_ONCE (256 * KIB)

static struct rotation_state {
    uintptr_t frontier; /* what was used last lies below this */
    uintptr_t opened_to;
    size_t cursor; /* among the fragments */
    size_t isolated;
    TENURE_TABLE(struct tenure_range) open;
} state;

#define PUSH_RANGE(table, from, to)                                                                \
    do {                                                                                           \
        if (!TABLE_HAS_ROOM(table))                                                                \
            tenure_quarantine_give_up();                                                           \
        TABLE_PUSH(table, (struct tenure_range){.start = (from), .end = (to)});                    \
    } while (0)

static size_t page_size;

void tenure_rotation_init(void)
{
    page_size = tenure_page_size();
    state = (struct rotation_state){.frontier = tenure_heap.nursery.start};
    PUSH_RANGE(state.open, tenure_heap.nursery.start, round_up(tenure_heap.nursery.end, page_size));
}

static size_t whole_pages_of(const struct tenure_range *fragment)
{
    return fragment->start % page_size ? 0 : (fragment->end - fragment->start) & -page_size;
}

struct tenure_range *tenure_rotation_find(size_t size)
{
    size_t count = tenure_heap.nursery.fragments.count;
    for (size_t tried = 0; tried < count; tried++, state.cursor++) {
        struct tenure_range *fragment = &tenure_heap.nursery.fragments.items[state.cursor % count];
        if (whole_pages_of(fragment) >= size)
            return fragment;
    }
    return NULL;
}

size_t tenure_rotation_share(const struct tenure_range *fragment, size_t size, size_t wanted)
{
    if (tenure_quarantine == QUARANTINE_PAGES && state.isolated++ < MOST_ISOLATED)
        return size;
    return min_size(wanted, whole_pages_of(fragment));
}

/* The rest of the last page is zeros, so needs no hole. */
void tenure_rotation_consume(struct tenure_range *fragment, size_t size)
{
    uintptr_t start = fragment->start;
    uintptr_t end = start + round_up(size, page_size);
    if (start != state.frontier || end > state.opened_to) {
        state.opened_to =
            start + min_size(max_size(end - start, OPENED_AT_ONCE), whole_pages_of(fragment));
        PUSH_RANGE(state.open, start, state.opened_to);
        tenure_quarantine_open((struct tenure_range){.start = start, .end = state.opened_to});
    }
    state.frontier = end;
    PUBLISH(fragment->start, end);
}

void tenure_rotation_begin(void)
{
    state.isolated = 0;
}

/* The range grows as it is needed, so that a small program stays small for a debugger. */
void tenure_rotation_extend(void)
{
    size_t ahead = 2 * (MOST_ISOLATED * page_size + round_up(nursery_size(), page_size));
    tenure_heap.nursery.end = min_size(max_size(tenure_heap.nursery.end, state.frontier + ahead),
                                       tenure_heap.major.extent.start);
}

void tenure_rotation_add_gap(uintptr_t start, uintptr_t end)
{
    const uintptr_t cuts[] = {round_up(start, page_size), state.frontier, end};
    for (size_t i = 0; i < sizeof cuts / sizeof *cuts; i++) {
        if (cuts[i] <= start || cuts[i] > end)
            continue;
        PUSH_RANGE(tenure_heap.nursery.fragments, start, cuts[i]);
        start = cuts[i];
    }
}

/* `*next` is the first open range that may still reach into a gap. */
static void close_gap(const struct tenure_range *gap, size_t *next)
{
    while (*next < state.open.count && state.open.items[*next].start < gap->end) {
        struct tenure_range open = state.open.items[*next];
        for (; *next + 1 < state.open.count && state.open.items[*next + 1].start <= open.end;)
            open.end = max_size(open.end, state.open.items[++*next].end);
        state.open.items[*next] = open;
        if (open.end > gap->start)
            tenure_quarantine_close((struct tenure_range){.start = max_size(open.start, gap->start),
                                                          .end = min_size(open.end, gap->end)});
        if (open.end > gap->end)
            return;
        ++*next;
    }
}

void tenure_rotation_close_gaps(void)
{
    TABLE_SORT(state.open, compare_ranges);
    size_t next = 0;
    TABLE_EACH(gap, tenure_heap.nursery.fragments)
        close_gap(gap, &next);

    state.open.count = 0;
    state.cursor = 0;
    uintptr_t kept = tenure_heap.nursery.start;
    TABLE_EACH(gap, tenure_heap.nursery.fragments) {
        if (kept < gap->start)
            PUSH_RANGE(state.open, kept & -page_size, round_up(gap->start, page_size));
        kept = gap->end;
        state.cursor += gap->start < state.frontier;
    }
    if (kept < tenure_heap.nursery.end)
        PUSH_RANGE(state.open, kept & -page_size, tenure_heap.nursery.end);
    state.opened_to = 0;
    state.isolated = 0;
}

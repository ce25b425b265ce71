#include "target-runtime/src/spaces/quarantine.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "target-runtime/src/faults.h"
#include "target-runtime/src/sanitizers.h"
#include "target-runtime/src/spaces/large.h"

#define HISTORY_LENGTH (512 * KIB)

/* Adjacent objects of one class and size that one collection has moved, or else freed. */
struct departure {
    uintptr_t start;
    const struct tenure_descriptor *descriptor;
    uint64_t collection;
    size_t size;
    uint32_t count;
    bool moved;
};

enum quarantine tenure_quarantine;

static struct quarantine_state {
    struct departure *history; /* a ring */
    size_t departures;
    TENURE_TABLE(struct tenure_range) filled; /* by the last collection */
} state;

void tenure_quarantine_choose(uint64_t flags)
{
    tenure_quarantine = flags & TENURE_NO_QUARANTINE ? QUARANTINE_NONE
                        : asan_poison                ? QUARANTINE_SHADOW
                        : flags & TENURE_VERIFY      ? QUARANTINE_PAGES
                                                     : QUARANTINE_NONE;
}

/* An eighth of what is poisoned stays resident. */
size_t tenure_quarantine_span(void)
{
    return tenure_quarantine == QUARANTINE_PAGES ? GIB : 256 * MIB;
}

/* Fills what shares a page with objects. Followed as a pointer, it leads to a closed page. */
static uintptr_t filling(void)
{
    return tenure_heap.large.extent.end;
}

static const struct departure *find_departure(uintptr_t address)
{
    for (size_t age = 1; age <= min_size(state.departures, HISTORY_LENGTH); age++) {
        const struct departure *found = &state.history[(state.departures - age) % HISTORY_LENGTH];
        if (address - found->start < found->size * found->count)
            return found;
    }
    return NULL;
}

static void explain(uintptr_t address, const char *use)
{
    const struct departure *found = find_departure(address);
    char what[256] = "heap memory that holds no object; any that was there has been moved or freed";
    if (found)
        snprintf(what, sizeof what, "offset %zu of a %.100s that collection %lu %s",
                 (address - found->start) % found->size, found->descriptor->api.name,
                 found->collection, found->moved ? "moved" : "freed");
    else if (address >= filling())
        snprintf(what, sizeof what, "an address that was read from a moved or freed object");
    tenure_say("stale pointer: the program %s %#lx, %s.\n"
               "The collector did not know of the pointer, so it neither updated it nor kept its "
               "object. Keep a global in tenure_add_root(), a pointer in malloc's memory in a "
               "handle or a range, and list every reference field in its class.",
               use, address, what);
}

static bool is_closed(uintptr_t address)
{
    return address >= tenure_heap.nursery.start && address < tenure_heap.reservation.end &&
           !tenure_large_holds(address);
}

static void on_fault(uintptr_t address)
{
    if (!is_closed(address))
        return;
    explain(address, "used");
    abort();
}

static void after_sanitizer_report(const char *report)
{
    (void)report;
    uintptr_t address = (uintptr_t)asan_report_address();
    if (is_closed(address))
        explain(address, "used");
}

bool tenure_quarantine_init(void)
{
    state = (struct quarantine_state){0};
    if (!tenure_quarantine)
        return true;
    size_t size = HISTORY_LENGTH * sizeof *state.history;
    state.history = tenure_map(size, PROT_READ | PROT_WRITE);
    if (!state.history)
        return false;
    madvise(state.history, size, MADV_DONTDUMP);
    if (tenure_quarantine == QUARANTINE_SHADOW)
        asan_on_report(after_sanitizer_report);
    return true;
}

static void each_space(void (*act)(uintptr_t start, uintptr_t end))
{
    act(tenure_heap.nursery.start, tenure_heap.nursery.end);
    act(tenure_heap.major.extent.start, tenure_heap.major.extent.end);
    act(tenure_heap.large.extent.start, tenure_heap.large.extent.end);
}

static void unpoison(uintptr_t start, uintptr_t end)
{
    asan_unpoison((void *)start, end - start);
}

void tenure_quarantine_shutdown(void)
{
    if (tenure_quarantine == QUARANTINE_SHADOW) {
        each_space(unpoison);
        asan_on_report(NULL);
    }
    tenure_faults_release();
    tenure_quarantine = QUARANTINE_NONE;
}

void tenure_quarantine_check(void)
{
    if (tenure_quarantine != QUARANTINE_PAGES)
        return;
    tenure_faults_catch(on_fault);
    TABLE_EACH(range, state.filled) {
        for (uintptr_t word = range->start; word < range->end; word += sizeof(tenure_word)) {
            if (*(const tenure_word *)word != filling()) {
                explain(word, "wrote, since the last collection, to");
                abort();
            }
        }
    }
    state.filled.count = 0;
}

void tenure_quarantine_note(const char *object)
{
    bool moved = header_of(object) & TENURE_FORWARDED;
    const char *whole = moved ? header_address(header_of(object)) : object;
    struct departure next = {
        (uintptr_t)object, descriptor_of(whole), tenure_heap.collection, size_of(whole), 1, moved};
    struct departure *last = &state.history[(state.departures - 1) % HISTORY_LENGTH];
    if (last->start + last->size * last->count == next.start && last->size == next.size &&
        last->descriptor == next.descriptor && last->collection == next.collection &&
        last->moved == moved)
        last->count++;
    else
        state.history[state.departures++ % HISTORY_LENGTH] = next;
}

void tenure_quarantine_give_up(void)
{
    tenure_fatal("no memory to watch for stale pointers; TENURE_OPTIONS=no-quarantine needs less");
}

static void open_pages(uintptr_t start, uintptr_t end)
{
    if (mprotect((void *)start, end - start, PROT_READ | PROT_WRITE))
        tenure_quarantine_give_up();
    madvise((void *)start, end - start, MADV_DODUMP);
}

/* A process can have only so many mappings. Opening everything joins them again. */
static void protect(uintptr_t start, uintptr_t end, int protection)
{
    if (mprotect((void *)start, end - start, protection) ||
        madvise((void *)start, end - start, protection ? MADV_DODUMP : MADV_DONTDUMP))
        each_space(open_pages);
}

/* What may be used again before the next collection cannot be checked by it. */
static void close_part(struct tenure_range range, bool stays_closed)
{
    if (range.start == range.end)
        return;
    if (tenure_quarantine == QUARANTINE_SHADOW) {
        asan_poison((void *)range.start, range.end - range.start);
        return;
    }
    for (uintptr_t word = range.start; word < range.end; word += sizeof(tenure_word))
        *(tenure_word *)word = filling();
    if (stays_closed && TABLE_HAS_ROOM(state.filled))
        TABLE_PUSH(state.filled, range);
}

static struct tenure_range whole_pages_in(struct tenure_range range)
{
    size_t page = tenure_page_size();
    uintptr_t start = min_size(round_up(range.start, page), range.end);
    return (struct tenure_range){.start = start, .end = max_size(range.end & -page, start)};
}

void tenure_quarantine_close(struct tenure_range range)
{
    struct tenure_range pages = whole_pages_in(range);
    size_t size = pages.end - pages.start;
    bool is_young = in_nursery((void *)range.start);
    close_part((struct tenure_range){.start = range.start, .end = pages.start}, is_young);
    close_part((struct tenure_range){.start = pages.end, .end = range.end}, is_young);
    if (!size)
        return;
    /* Locked pages cannot be dropped. */
    if (madvise((void *)pages.start, size, MADV_DONTNEED)) {
        tenure_quarantine_open(pages);
        memset((void *)pages.start, 0, size);
    }
    if (tenure_quarantine == QUARANTINE_SHADOW)
        asan_poison((void *)pages.start, size);
    else
        protect(pages.start, pages.end, PROT_NONE);
}

void tenure_quarantine_open(struct tenure_range range)
{
    size_t page = tenure_page_size();
    protect(range.start & -page, round_up(range.end, page), PROT_READ | PROT_WRITE);
    tenure_quarantine_open_slots(range);
    struct tenure_range pages = whole_pages_in(range);
    memset((void *)range.start, 0, pages.start - range.start);
    memset((void *)pages.end, 0, range.end - pages.end);
}

void tenure_quarantine_close_slots(struct tenure_range range)
{
    close_part(range, true);
}

void tenure_quarantine_open_slots(struct tenure_range range)
{
    if (tenure_quarantine == QUARANTINE_SHADOW)
        unpoison(range.start, range.end);
}

#include "target-runtime/src/collect/pin.h"

#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/records/probes.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"
#include "target-runtime/src/spaces/nursery.h"

/* A stack has red zones and dead frames that a sanitizer would object to. */
__attribute__((no_sanitize_address)) static void add_candidates(const void *start, size_t words,
                                                                uintptr_t limit)
{
    const tenure_word *word = start;
    /* A tag in the high bits is dropped. One in the low bits leaves an interior pointer. */
    uint64_t mask = tenure_value_state.address_mask | 7;
    for (size_t i = 0; i < words; i++) {
        uintptr_t address = word[i] & mask;
        if (address >= tenure_heap.nursery.start && address < limit)
            TABLE_PUSH(tenure_heap.pin_queue, (void *)address);
    }
}

static void gather_candidates(uintptr_t limit)
{
    tenure_heap.pin_queue.count = 0;
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next) {
        if (mutator->stack_pointer < mutator->stack_start ||
            mutator->stack_pointer > mutator->stack_end)
            tenure_fatal("thread %s is not on the stack that it attached with", mutator->name);
        add_candidates(mutator->saved_registers, TENURE_SAVED_REGISTERS, limit);
        add_candidates((void *)mutator->stack_pointer,
                       (mutator->stack_end - mutator->stack_pointer) / sizeof(void *), limit);
    }
    TABLE_EACH(root, tenure_heap.roots) {
        if (root->kind != TENURE_ROOT_CONSERVATIVE)
            continue;
        struct tenure_range words = tenure_root_words(root);
        add_candidates((void *)words.start, (words.end - words.start) / sizeof(void *), limit);
    }
    TABLE_EACH(slot, tenure_heap.handles[TENURE_PINNED].slots)
        if (!handle_is_free(*slot))
            add_candidates(slot, 1, limit);
}

static int compare_pointers(const void *a, const void *b)
{
    return compare_words((uintptr_t) * (void *const *)a, (uintptr_t) * (void *const *)b);
}

static char *containing_object(void *address, char *previous)
{
    if (in_nursery(address))
        return tenure_nursery_find((uintptr_t)address, previous);
    return is_large(address) ? tenure_large_find((uintptr_t)address)
                             : tenure_major_find((uintptr_t)address);
}

static void resolve_candidates(enum trace_mode mode)
{
    TABLE_SORT(tenure_heap.pin_queue, compare_pointers);
    size_t count = 0;
    char *previous = NULL;
    TABLE_EACH(candidate, tenure_heap.pin_queue) {
        char *object = containing_object(*candidate, previous);
        if (!object || object == previous)
            continue;
        previous = object;
        /* No old object moves in a minor collection, so there it is merely a root. */
        if (mode == TRACE_MAJOR || in_nursery(object))
            tenure_heap.pin_queue.items[count++] = object;
        else
            tenure_tracer_root(object);
    }
    tenure_heap.pin_queue.count = count;
}

/* `used` and the asm keep every call, and the one body, under any optimisation. */
__attribute__((noinline, used)) void tenure_pin_queue_ready(void)
{
    __asm__ volatile("nop" ::: "memory");
}

void tenure_pin_all(enum trace_mode mode)
{
    gather_candidates(mode == TRACE_MINOR ? tenure_heap.nursery.end : tenure_heap.large.extent.end);
    resolve_candidates(mode);
    tenure_pin_queue_ready();
    tenure_heap.stats.objects_pinned += tenure_heap.pin_queue.count;
    TABLE_EACH(pinned, tenure_heap.pin_queue) {
        char *object = *pinned;
        PROBE(obj__pinned, object, size_of(object), descriptor_of(object)->api.name,
              in_nursery(object) ? 0 : 1);
        tenure_tracer_pin(object);
    }
}

bool tenure_was_pinned(const void *object)
{
    return tenure_heap.pin_queue.count &&
           bsearch(&object, tenure_heap.pin_queue.items, tenure_heap.pin_queue.count, sizeof object,
                   compare_pointers);
}

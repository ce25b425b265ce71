#include "target-runtime/src/mutator/tables.h"

#include <string.h>

#include "target-runtime/src/mutator/threads.h"

static bool is_defined;

void tenure_tags_shutdown(void)
{
    size_t count = tenure_heap.values.tags.count;
    PUBLISH(tenure_heap.values.tags.count, 0);
    for (size_t i = 0; i < count; i++)
        free((char *)tenure_heap.values.tags.items[i].name);
}

static bool set_tags(const tenure_tag *tags, size_t count, uint64_t address_mask)
{
    char *names[TENURE_MAX_TAGS];
    size_t copied = 0;
    while (copied < count && (names[copied] = strdup(tags[copied].name)))
        copied++;
    if (copied < count || !TABLE_RESERVE(tenure_heap.values.tags, count)) {
        while (copied)
            free(names[--copied]);
        return tenure_fail("no memory for the tags");
    }
    tenure_tags_shutdown();
    for (size_t i = 0; i < count; i++)
        TABLE_PUSH(tenure_heap.values.tags, (struct tenure_tag_info){.name = names[i],
                                                                     .type = tags[i].type,
                                                                     .mask = tags[i].mask,
                                                                     .bits = tags[i].bits,
                                                                     .payload = tags[i].payload,
                                                                     .bias = tags[i].bias});
    tenure_heap.values.address_mask = address_mask;
    tenure_inline_state.address_mask = address_mask;
    return true;
}

bool tenure_tags_init(void)
{
    static const tenure_tag plain = {
        .name = "pointer", .type = TENURE_REFERENCE, .payload = UINT64_MAX};
    is_defined = false;
    tenure_inline_state.heap_start = tenure_heap.nursery.start;
    tenure_inline_state.heap_size = tenure_heap.large.extent.end - tenure_heap.nursery.start;
    return set_tags(&plain, 1, plain.payload);
}

/* The bits in which the addresses of objects can be 1. */
static uint64_t address_bits(void)
{
    return UINT64_MAX >> __builtin_clzl(tenure_heap.reservation.end) & ~UINT64_C(7);
}

static bool check_tag(const tenure_tag *tag)
{
    if (!tag->name || (unsigned)tag->type > TENURE_POINTER)
        return tenure_fail("a tag has no name, or a type that no tag can have");
    if (tag->bits & ~tag->mask)
        return tenure_fail("the tag %s has bits outside its mask, so it fits no value", tag->name);
    if (tag->type != TENURE_NONE && !tag->payload)
        return tenure_fail("the tag %s has a type but no payload", tag->name);
    if (tag->type == TENURE_REFERENCE &&
        (address_bits() & (~tag->payload | tag->mask) || tag->bits & tag->payload || tag->bias))
        return tenure_fail("the tag %s must leave the bits %#lx to the address alone", tag->name,
                           address_bits());
    return true;
}

/* Sets `address_mask` to the payload of the references. */
static bool check_tags(const tenure_tag *tags, size_t count, uint64_t *address_mask)
{
    if (!tags || count > TENURE_MAX_TAGS)
        return tenure_fail("there must be from 1 to %d tags", TENURE_MAX_TAGS);
    for (size_t i = 0; i < count; i++) {
        if (!check_tag(&tags[i]))
            return false;
        if (tags[i].type != TENURE_REFERENCE)
            continue;
        if (*address_mask && *address_mask != tags[i].payload)
            return tenure_fail("the tag %s has another payload than the references before it",
                               tags[i].name);
        *address_mask = tags[i].payload;
    }
    return *address_mask || tenure_fail("no tag has the type TENURE_REFERENCE");
}

static bool has_allocated(void)
{
    const struct tenure_nursery *nursery = &tenure_heap.nursery;
    return tenure_heap.collection || tenure_heap.major.blocks.count ||
           tenure_heap.large.objects.count || nursery->fragments.items[0].start != nursery->start;
}

bool tenure_define_tags(const tenure_tag *tags, size_t count, tenure_value cleared)
{
    uint64_t address_mask = 0;
    if (!tenure_check_initialized() || !check_tags(tags, count, &address_mask))
        return false;
    tenure_lock();
    bool defined = is_defined || has_allocated()
                       ? tenure_fail("tags can be defined only once, before the first allocation")
                       : set_tags(tags, count, address_mask);
    if (defined) {
        is_defined = true;
        tenure_heap.values.cleared = cleared;
    }
    tenure_unlock();
    return defined;
}

/* The heap's globals, start-up and shutdown. */
#include <string.h>

#include "target-runtime/src/collect/collect.h"
#include "target-runtime/src/collect/marker.h"
#include "target-runtime/src/collect/policy.h"
#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/mutator/class.h"
#include "target-runtime/src/mutator/finalizers.h"
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/options.h"
#include "target-runtime/src/records/records.h"
#include "target-runtime/src/spaces/nursery.h"
#include "target-runtime/src/spaces/region.h"

/* For builds that do not come from configure. */
#ifndef PACKAGE_VERSION
#define PACKAGE_VERSION "unreleased"
#endif

struct tenure_heap tenure_heap = {
    .layout =
        {
            .version = TENURE_LAYOUT_VERSION,
            .class_mask = TENURE_CLASS_MASK,
            .forwarded_bit = TENURE_FORWARDED,
            .age_shift = TENURE_AGE_SHIFT,
            .age_mask = TENURE_MAX_AGE,
            .length_offset = offsetof(tenure_array, length),
            .max_small_size = TENURE_MAX_SMALL_SIZE,
            .block_size = TENURE_BLOCK_SIZE,
            .first_slot_offset = TENURE_FIRST_SLOT_OFFSET,
            .card_shift = TENURE_CARD_SHIFT,
            .reference_shift = TENURE_REFERENCE_SHIFT,
        },
    .release = PACKAGE_VERSION,
};

/* A cache line of its own: every store in every thread reads it. */
struct tenure_inline_state tenure_inline_state __attribute__((aligned(64)));

static void destroy_heap(void)
{
    PUBLISH(tenure_heap.phase, TENURE_PHASE_UNINITIALIZED);
    tenure_classes_shutdown();
    tenure_roots_shutdown();
    tenure_records_shutdown();
    tenure_release_heap();
    tenure_unmap_all();
    tenure_heap = (struct tenure_heap){.layout = tenure_heap.layout, .release = PACKAGE_VERSION};
    tenure_inline_state = (struct tenure_inline_state){0};
}

static bool create_heap(const tenure_options *options)
{
    tenure_heap.concurrent = !(options->flags & TENURE_NO_CONCURRENT);
    tenure_heap.evacuation = !(options->flags & TENURE_NO_EVACUATION);
    tenure_heap.compressed = options->flags & TENURE_COMPRESSED;
    tenure_heap.max_heap_size = options->max_heap_size;
    tenure_heap.nursery.tenuring_age = options->tenuring_age;
    if (!tenure_reserve_heap(options->nursery_size) || !tenure_records_init(options))
        return false;
    tenure_inline_state = (struct tenure_inline_state){
        .old_start = tenure_heap.major.extent.start,
        .old_size = tenure_heap.large.extent.end - tenure_heap.major.extent.start,
        .remember_up_to = tenure_heap.nursery.end - 1,
        .biased_cards =
            (uintptr_t)tenure_heap.cards.bytes - (tenure_heap.cards.origin >> TENURE_CARD_SHIFT),
        .reference_base = tenure_heap.reference_base,
        .compressed = tenure_heap.compressed,
    };
    tenure_nursery_init();
    tenure_major_init();
    tenure_large_init();
    tenure_tracer_init();
    tenure_marker_init();
    tenure_finalizers_init(!(options->flags & TENURE_MANUAL_FINALIZERS));
    tenure_collect_init(options->flags & TENURE_VERIFY);
    tenure_policy_init(options->pause_goal_us * 1000);
    return true;
}

bool tenure_init_sized(const tenure_options *options, size_t size, int reference_bits)
{
    if (tenure_heap.phase != TENURE_PHASE_UNINITIALIZED)
        return tenure_fail("the process already has a heap");
    struct settings settings = {0};
    if (!tenure_copy_sized(&settings.options, sizeof settings.options, options, size) ||
        !tenure_resolve_settings(&settings, reference_bits))
        return false;
    if (!create_heap(&settings.options)) {
        destroy_heap();
        return false;
    }
    for (size_t i = 0; i < settings.traced_count; i++)
        tenure_trace(settings.traced[i]);
    PUBLISH(tenure_heap.phase, TENURE_PHASE_IDLE);
    return true;
}

void tenure_shutdown(void)
{
    if (tenure_heap.phase == TENURE_PHASE_UNINITIALIZED)
        return;
    tenure_finalizers_shutdown();
    if (tenure_heap.threads)
        tenure_fatal("thread %s is still attached at shutdown", tenure_heap.threads->name);
    tenure_marker_shutdown();
    destroy_heap();
}

tenure_space tenure_space_of(const void *object)
{
    if (in_nursery(object))
        return TENURE_SPACE_NURSERY;
    if ((uintptr_t)object - tenure_inline_state.old_start >= tenure_inline_state.old_size)
        return TENURE_SPACE_NONE;
    return is_large(object) ? TENURE_SPACE_LARGE : TENURE_SPACE_MAJOR;
}

void tenure_get_stats_sized(tenure_stats *stats, size_t size)
{
    tenure_lock();
    tenure_stats now = tenure_heap.stats;
    now.committed_bytes = nursery_size() + tenure_heap.major.extent.committed_bytes +
                          tenure_heap.large.extent.committed_bytes;
    tenure_unlock();
    memset(stats, 0, size);
    memcpy(stats, &now, min_size(size, sizeof now));
}

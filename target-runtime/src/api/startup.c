/* Start-up and shutdown: the one file that calls every part. */
#include "target-runtime/src/api/fork.h"
#include "target-runtime/src/collect/collect.h"
#include "target-runtime/src/collect/dormant.h"
#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/policy.h"
#include "target-runtime/src/collect/steps.h"
#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/heap.h"
#include "target-runtime/src/mutator/roots.h"
#include "target-runtime/src/mutator/tables.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/options.h"
#include "target-runtime/src/records/records.h"
#include "target-runtime/src/sanitizers.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"
#include "target-runtime/src/spaces/nursery.h"
#include "target-runtime/src/spaces/pretenuring.h"
#include "target-runtime/src/spaces/quarantine.h"
#include "target-runtime/src/spaces/region.h"
#include "target-runtime/src/write_watch.h"

/* What objects point at in malloc's memory is not leaked. */
static void tell_leak_checker(void (*tell)(const void *start, size_t size))
{
    const struct tenure_range *reservation = &tenure_heap.reservation;
    if (tell && reservation->start)
        tell((void *)reservation->start, reservation->end - reservation->start);
}

static void destroy_heap(void)
{
    PUBLISH(tenure_heap.phase, TENURE_PHASE_UNINITIALIZED);
    tenure_classes_shutdown();
    tenure_roots_shutdown();
    tenure_tags_shutdown();
    tenure_hashes_shutdown();
    tenure_records_shutdown();
    tenure_external_shutdown();
    tenure_fibers_shutdown();
    tenure_watch_shutdown();
    tenure_attach_shutdown();
    tenure_quarantine_shutdown();
    tell_leak_checker(lsan_remove_region);
    tenure_release_heap();
    tenure_unmap_all();
    tenure_heap_reset();
}

static bool create_heap(const struct settings *settings)
{
    const tenure_options *options = &settings->options;
    tenure_heap.concurrent = !(options->flags & TENURE_NO_CONCURRENT);
    tenure_heap.evacuation = !(options->flags & TENURE_NO_EVACUATION);
    tenure_heap.compressed = options->flags & TENURE_COMPRESSED;
    tenure_heap.max_heap_size = options->max_heap_size;
    tenure_heap.nursery.tenuring_age = options->tenuring_age;
    tenure_quarantine_choose(options->flags);
    size_t room = tenure_quarantine ? tenure_quarantine_span() : settings->nursery_room;
    bool reserved = tenure_reserve_heap(options->nursery_size, room);
    tell_leak_checker(lsan_add_region);
    if (!reserved || !tenure_records_init(options) || !tenure_attach_init() || !tenure_fork_init())
        return false;
    tenure_heap.limit_source = tenure_heap.max_heap_size < options->max_heap_size
                                   ? "the address space (ulimit -v)"
                                   : settings->limit_source;
    size_t young_span = tenure_heap.major.extent.start - tenure_heap.cards.origin;
    tenure_inline_state = (struct tenure_inline_state){
        .old_start = tenure_heap.major.extent.start,
        .old_size = tenure_heap.large.extent.end - tenure_heap.major.extent.start,
        .remember_up_to = tenure_heap.major.extent.start - 1,
        .reference_base = tenure_heap.reference_base,
        .compressed = tenure_heap.compressed,
        .cards = tenure_heap.cards.bytes + young_span / TENURE_CARD_SIZE,
        .young_strips = tenure_heap.cards.young_strips + young_span / TENURE_STRIP_SIZE,
        .unmarked_strips = tenure_heap.cards.unmarked_strips + young_span / TENURE_STRIP_SIZE,
    };
    if (!tenure_quarantine_init() || !tenure_collect_init(options->flags & TENURE_VERIFY) ||
        !tenure_tags_init() || !tenure_major_init() ||
        !tenure_tracer_init(options->pause_threads) ||
        !tenure_nursery_init(settings->nursery_room) || !tenure_dormant_init())
        return false;
    /* Finding a huge page can stop a thread for longer than any pause goal. */
    if (!options->pause_goal_us && !tenure_quarantine) {
        tenure_heap_use_huge_pages();
        tenure_marks_use_huge_pages();
    }
    tenure_watch_init(!(options->flags & TENURE_NO_WRITE_WATCH) && !tenure_quarantine);
    tenure_pretenuring_init();
    tenure_large_init();
    tenure_marker_init();
    tenure_pager_init(options->pause_threads != 1);
    tenure_finalizers_init(!(options->flags & TENURE_MANUAL_FINALIZERS));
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
    if (!create_heap(&settings)) {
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
    tenure_workers_shutdown();
    tenure_pager_shutdown();
    tenure_forget_spawned();
    destroy_heap();
}

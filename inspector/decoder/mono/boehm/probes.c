// Pauses are timed at the one function to which the collector reports each step.
#include "inspector/decoder/mono/boehm/internal.h"
#include "inspector/decoder/mono/execution/crash_signs.h"
#include "inspector/decoder/mono/execution/samples.h"

enum collector_event {
    EVENT_MARKING_ENDED = 2,
    EVENT_BEFORE_STOP = 6,
    EVENT_AFTER_STOP = 7,
    EVENT_AFTER_RESTART = 9,
};

static bool find_pause_functions(struct decoder *decoder, address_t *functions)
{
    struct mono *mono = mono_of(decoder);
    functions[PROBE_PAUSE_ENDED] = boehm_word(mono, boehm_layout(mono)->event_handler);
    return functions[PROBE_PAUSE_ENDED];
}

static enum pause_probe classify_pause_hit(struct decoder *decoder, const struct probe_hit *hit)
{
    switch ((int32_t)probe_argument(decoder->arch, hit, 0)) {
    case EVENT_BEFORE_STOP:
        return PROBE_PAUSE_BEGINS;
    case EVENT_AFTER_STOP:
        return PROBE_WORLD_STOPPED;
    case EVENT_MARKING_ENDED:
        return PROBE_COLLECTS;
    case EVENT_AFTER_RESTART:
        return PROBE_PAUSE_ENDED;
    default:
        return PAUSE_PROBE_COUNT;
    }
}

static void read_pause(struct decoder *decoder, const struct probe_hit *hit, struct pause *pause)
{
    (void)decoder, (void)hit;
    pause->generation = 1;
}

static struct collector_counts read_counts(struct decoder *decoder)
{
    struct mono *mono = mono_of(decoder);
    return (struct collector_counts){
        .collections = boehm_word(mono, boehm_layout(mono)->collections),
        .heap_bytes = boehm_heap_bytes(mono),
        .paused_ns = boehm_collection_ns(mono),
        .lacks_paused = !boehm_times_collections(mono),
        .is_collecting = boehm_is_collecting(mono),
    };
}

const struct probe_operations boehm_probe_operations = {
    .stacks = &mono_stack_operations,
    .find_pause_functions = find_pause_functions,
    .classify_pause_hit = classify_pause_hit,
    .read_pause = read_pause,
    .read_counts = read_counts,
    .find_crash_signs = mono_find_crash_signs,
};

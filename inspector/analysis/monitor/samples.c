#include "inspector/analysis/monitor/samples.h"

#include "inspector/analysis/spaces/residency.h"
#include "support/clock.h"

enum {
    // How many times as long as a measurement took must pass before the next.
    USUAL_RATION = 2000,
    RATION_AFTER_JUMP = 200,
    JUMP_DIVISOR = 10, // of resident memory
};

static bool take_reading(struct decoder *decoder, struct sample_reading *reading,
                         struct error *error)
{
    reader_forget(decoder->reader);
    reading->counts = decoder->operations->probes->read_counts(decoder);
    reading->at_ns = clock_nanoseconds();
    return vitals_read(decoder->target, &reading->vitals, error);
}

// The collector's lists are read while they may change. That spoils a measurement only if it shows
// as a gap, and `accepts_gaps` takes even that.
static bool measure(struct sample_source *source, bool accepts_gaps, struct error *error)
{
    struct decoder *decoder = source->decoder;
    uint64_t began = clock_read_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    struct heap *heap = heap_create(decoder);
    heap->parts = PART_AREAS;
    reader_forget(decoder->reader);
    bool is_read = target_list_running_threads(decoder->target, error) &&
                   decoder->operations->read_spaces(decoder, heap, error);
    if (is_read) {
        decoder->operations->read_parts(decoder, heap);
        heap_name_parts(heap);
    }
    struct sample_reading reading;
    if (is_read && (accepts_gaps || !heap->gaps.count)) {
        residency_measure(heap);
        is_read = take_reading(decoder, &reading, error);
    }
    if (is_read && heap->residency.is_known) {
        source->measured = heap->residency;
        source->measured_at = reading;
    }
    heap_destroy(heap);
    source->measuring_ns = clock_read_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began;
    source->tried_at_ns = clock_nanoseconds();
    return is_read;
}

bool samples_begin(struct sample_source *source, struct decoder *decoder, struct error *error)
{
    *source = (struct sample_source){.decoder = decoder};
    if (!measure(source, true, error))
        return false;
    source->last = source->measured_at;
    return true;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

static int64_t anonymous_change(const struct sample_source *source)
{
    const struct vitals *then = &source->measured_at.vitals, *now = &source->last.vitals;
    return (int64_t)((now->resident - now->files) - (then->resident - then->files));
}

static bool has_changed(const struct sample_source *source)
{
    return anonymous_change(source) ||
           source->last.counts.heap_bytes != source->measured_at.counts.heap_bytes;
}

// Of the change since the measurement, the heap is given as much as its own size accounts for.
static void divide_memory(const struct sample_source *source, struct sample *sample)
{
    const struct sample_reading *then = &source->measured_at, *now = &source->last;
    const struct residency *measured = &source->measured;
    int64_t change = anonymous_change(source), resident = (int64_t)now->vitals.resident;
    int64_t of_heap = clamp((int64_t)(now->counts.heap_bytes - then->counts.heap_bytes),
                            change < 0 ? change : 0, change < 0 ? 0 : change);
    sample->resident = resident;
    sample->managed = clamp((int64_t)residency_managed(measured) + of_heap, 0, resident);
    sample->files =
        clamp((int64_t)(measured->files + now->vitals.files - then->vitals.files), 0, resident);
    sample->native = clamp(
        resident - (int64_t)(sample->managed + sample->files + measured->tables + measured->stacks),
        0, resident);
    sample->is_estimated = has_changed(source);
}

void samples_confirm(struct sample_source *source, struct sample *sample)
{
    struct error unused;
    if (!has_changed(source) || !measure(source, false, &unused) ||
        source->measured_at.at_ns < source->last.at_ns)
        return;
    // The time and the counts stay, so that the next sample's rates miss nothing.
    source->last.vitals.resident = source->measured_at.vitals.resident;
    source->last.vitals.files = source->measured_at.vitals.files;
    source->last.counts.heap_bytes = source->measured_at.counts.heap_bytes;
    divide_memory(source, sample);
}

static bool may_measure(const struct sample_source *source)
{
    bool has_jumped = (uint64_t)llabs(anonymous_change(source)) >
                      source->measured_at.vitals.resident / JUMP_DIVISOR;
    return source->last.at_ns - source->tried_at_ns >=
           source->measuring_ns * (has_jumped ? RATION_AFTER_JUMP : USUAL_RATION);
}

static uint64_t rise(uint64_t before, uint64_t now)
{
    return now > before ? now - before : 0;
}

bool samples_take(struct sample_source *source, struct sample *sample, struct error *error)
{
    struct sample_reading before = source->last, now;
    if (!take_reading(source->decoder, &now, error))
        return false;
    // A runtime that shuts down may clear them.
    now.counts.collections = max_u64(now.counts.collections, before.counts.collections);
    source->last = now;
    uint64_t elapsed = max_u64(now.at_ns - before.at_ns, 1);
    *sample = (struct sample){
        .time_ns = clock_calendar_nanoseconds(),
        .threads = now.vitals.threads,
        .descriptors = now.vitals.descriptors,
        .collections = now.counts.collections,
        .new_collections = now.counts.collections - before.counts.collections,
        .cpu = (double)rise(before.vitals.processor_ns, now.vitals.processor_ns) / (double)elapsed,
        // A pause is counted when it ends, and may have begun before this interval.
        .paused = (double)min_u64(rise(before.counts.paused_ns, now.counts.paused_ns), elapsed) /
                  (double)elapsed,
        .lacks_paused = now.counts.lacks_paused,
    };
    divide_memory(source, sample);
    if (may_measure(source))
        samples_confirm(source, sample);
    return true;
}

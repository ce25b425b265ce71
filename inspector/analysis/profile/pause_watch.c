#include "inspector/analysis/profile/pause_watch.h"

#include "inspector/access/process/call_log.h"
#include "inspector/analysis/errors.h"
#include "support/clock.h"
#include "support/parallel.h"

enum {
    LONGEST_WAIT_MS = 20,
    // A minor collection that finds no room is followed by a major one in the same pause.
    MOST_COLLECTIONS_IN_A_PAUSE = 2,
};

struct pause_watch {
    struct decoder *decoder;
    const struct probe_operations *probes;
    struct call_log *log; // NULL once the watch has ended
    bool times_its_own_suspension;
    uint64_t wanted, started_ns, span_ns;

    uint64_t begun_ns, stopped_ns; // of the pause under way, or 0
    uint64_t last_collection;
    // Where the count of collections would stand at most, if every pause had been seen.
    uint64_t accounted;

    VECTOR(struct pause) ready;
    size_t next_ready;
    duration_list durations;
    struct pause_summary summary;
};

static struct collector_progress read_progress(const struct pause_watch *watch)
{
    reader_forget(watch->decoder->reader);
    return watch->probes->read_progress(watch->decoder);
}

struct pause_watch *pause_watch_start(struct decoder *decoder, uint64_t most, uint64_t span_ns,
                                      struct error *error)
{
    const struct probe_operations *probes = decoder->operations->probes;
    address_t functions[PAUSE_PROBE_COUNT] = {0};
    if (!probes || !probes->find_pause_functions(decoder, functions)) {
        error_raise(error, ERROR_NO_PROBE_POINTS,
                    "this build of the collector lacks the functions at which pauses are timed");
        return NULL;
    }
    struct call_log *log = call_log_start(decoder->target, functions, PAUSE_PROBE_COUNT, error);
    if (!log)
        return NULL;
    struct pause_watch *watch = memory_new(1, sizeof *watch);
    *watch = (struct pause_watch){.decoder = decoder,
                                  .probes = probes,
                                  .log = log,
                                  .times_its_own_suspension = !functions[PROBE_WORLD_STOPPED],
                                  .wanted = most,
                                  .started_ns = clock_nanoseconds(),
                                  .span_ns = span_ns};
    struct collector_progress progress = read_progress(watch);
    watch->last_collection = progress.collections - progress.is_collecting;
    watch->accounted = progress.collections + progress.is_collecting;
    return watch;
}

static void end_pause(struct pause_watch *watch, const struct probe_hit *hit)
{
    struct pause pause = {0};
    watch->probes->read_pause(watch->decoder, hit, &pause);
    watch->accounted += pause.generation ? MOST_COLLECTIONS_IN_A_PAUSE : 1;
    uint64_t begun_ns = watch->begun_ns, stopped_ns = watch->stopped_ns;
    watch->begun_ns = watch->stopped_ns = 0;
    if (watch->times_its_own_suspension) {
        begun_ns = hit->time_ns - pause.pause_ns;
    } else if (begun_ns && stopped_ns) {
        pause.suspend_ns = min_u64(stopped_ns - begun_ns, pause.pause_ns);
    } else {
        watch->last_collection++;
        return; // it began before the watch did
    }
    pause.began_ns = clock_calendar_nanoseconds() - (clock_nanoseconds() - begun_ns);
    vector_push(&watch->ready, pause);
}

// For a collector that does not tell a pause's number and the heap's size along with it. `now` was
// read just after the pauses, and a stop of the world that collected nothing repeats a number.
static void complete_pauses(struct pause_watch *watch, struct collector_progress now,
                            uint64_t collections_before)
{
    VECTOR_EACH(pause, &watch->ready) {
        size_t later = &watch->ready.items[watch->ready.count - 1] - pause;
        uint64_t least = collections_before > later ? collections_before - later : 0;
        if (!pause->collection)
            pause->collection = max_u64(watch->last_collection + 1, least);
        if (now.collections)
            pause->collection = min_u64(pause->collection, now.collections);
        if (!pause->heap_bytes)
            pause->heap_bytes = now.heap_bytes;
        pause->collected_nothing =
            !pause->generation && pause->collection == watch->last_collection;
        watch->last_collection = pause->collection;
    }
}

static void read_pauses(struct pause_watch *watch)
{
    struct collector_progress before = read_progress(watch);
    probe_hit_list hits = {0};
    call_log_read(watch->log, &hits);
    watch->ready.count = watch->next_ready = 0;
    VECTOR_EACH(hit, &hits) {
        if (hit->probe == PROBE_PAUSE_ENDED)
            end_pause(watch, hit);
        else
            *(hit->probe == PROBE_PAUSE_BEGINS ? &watch->begun_ns : &watch->stopped_ns) =
                hit->time_ns;
    }
    vector_free(&hits);
    // The latest collection that was counted may have yet to end its pause.
    uint64_t ended = before.collections - min_u64(before.collections, MOST_COLLECTIONS_IN_A_PAUSE);
    if (ended > watch->accounted) {
        watch->summary.missed += ended - watch->accounted;
        watch->accounted = ended;
    }
    if (!watch->ready.count)
        return;
    bool is_between_pauses = !before.is_collecting && !watch->begun_ns;
    complete_pauses(watch, read_progress(watch), is_between_pauses ? before.collections : 0);
}

static void end_watch(struct pause_watch *watch)
{
    if (!watch->log)
        return;
    uint64_t now_ns = clock_nanoseconds();
    watch->summary.watched_ns = now_ns - watch->started_ns;
    if (watch->begun_ns && watch->wanted && !watch->summary.loss.cause[0]) {
        watch->summary.unfinished_ns = now_ns - watch->begun_ns;
        watch->summary.is_still_suspending = !watch->stopped_ns;
    }
    call_log_stop(watch->log);
    watch->log = NULL;
}

bool pause_watch_next(struct pause_watch *watch, struct pause *pause)
{
    while (watch->log && watch->next_ready == watch->ready.count) {
        call_log_wait(watch->log, LONGEST_WAIT_MS);
        bool is_over = progress_is_cancelled() ||
                       clock_nanoseconds() - watch->started_ns >= watch->span_ns ||
                       !call_log_check(watch->log, &watch->summary.loss);
        read_pauses(watch);
        if (is_over)
            end_watch(watch);
    }
    if (watch->next_ready == watch->ready.count || !watch->wanted)
        return false;
    *pause = watch->ready.items[watch->next_ready++];
    vector_push(&watch->durations, pause->pause_ns);
    watch->summary.major_pauses += pause->generation;
    watch->summary.suspend_ns += pause->suspend_ns;
    if (!--watch->wanted) {
        end_watch(watch);
        // The pauses after this one are left out, and so is the time in which they happened.
        uint64_t since_ns = clock_calendar_nanoseconds() - (pause->began_ns + pause->pause_ns);
        watch->summary.watched_ns = clock_nanoseconds() - since_ns - watch->started_ns;
    }
    return true;
}

struct pause_summary pause_watch_stop(struct pause_watch *watch)
{
    end_watch(watch);
    struct pause_summary summary = watch->summary;
    summary.pauses = durations_summarize(&watch->durations);
    // The first pause may have begun before the watch did.
    summary.watched_ns = max_u64(summary.watched_ns, summary.pauses.total_ns);
    vector_free(&watch->durations);
    vector_free(&watch->ready);
    free(watch);
    return summary;
}

#include "inspector/analysis/profile/pause_watch.h"

#include "inspector/access/process/call_log.h"
#include "inspector/access/process/crowd.h"
#include "inspector/access/process/process.h"
#include "inspector/analysis/errors.h"
#include "inspector/analysis/profile/pause_clock.h"
#include "support/clock.h"
#include "support/parallel.h"

enum {
    LONGEST_WAIT_MS = 20,
    // A concurrent one may end, a full one follow, and a minor one then look for more room.
    MOST_COLLECTIONS_IN_A_PAUSE = 3,
    // After this long, the heap's present size says little about a pause.
    STALE_NS = 1000000000,

    // An idle thread that collects while its probes are off must be noticed before its pause ends.
    // Restarting threads takes about as long as stopping them, which is the time that we have.
    SHORTEST_CROWD_SUSPEND_NS = 2000000,
    LOOKS_IN_A_SUSPEND = 8,
    // Idle threads cost little where stopping them takes less than one part in this many.
    CHEAP_SUSPEND_PARTS = 50,
    QUIET_PAUSES = 2,
};

// The collector's own counters, and between which times they were read.
struct reading {
    struct collector_counts counts;
    uint64_t before_ns, after_ns;
};

// Collections are counted by their hits, and whatever more the collector has counted was missed.
struct pause_watch {
    struct decoder *decoder;
    const struct probe_operations *probes;
    address_t functions[PAUSE_PROBE_COUNT];
    struct call_log *log; // NULL while the clock is read in its place
    struct pause_clock clock;
    bool has_only_ends; // and each tells all about its pause
    bool has_ended;
    uint64_t wanted, started_ns, span_ns;

    struct pause_under_way {
        uint64_t begun_ns, stopped_ns; // or 0
        uint64_t collections;
        bool is_counted;    // by a reading that was taken in it
        bool is_found_late; // by such a reading, as its thread's probes were off
    } current;
    uint64_t counted;       // collections, whether seen or missed
    uint64_t doubt;         // by how many that may be too low though none was missed
    uint64_t missed;        // since the latest pause that was seen
    uint64_t count_from_ns; // earlier hits are in `counted` already
    bool has_lost_hits;
    uint64_t heap_bytes; // at the previous reading

    struct crowd crowd; // a round is a pause
    size_t callers;
    uint64_t ended_ns, suspend_ns; // of the latest pause

    VECTOR(struct pause) ready;
    size_t next_ready;
    duration_list durations;
    struct pause_summary summary;
};

static struct reading take_reading(const struct pause_watch *watch)
{
    struct reading reading = {.before_ns = clock_nanoseconds()};
    reader_forget(watch->decoder->reader);
    reading.counts = watch->probes->read_counts(watch->decoder);
    reading.after_ns = clock_nanoseconds();
    return reading;
}

static void catch_up(struct pause_watch *watch, uint64_t collections)
{
    watch->missed += excess(collections, watch->counted + watch->doubt);
    watch->doubt -= min_u64(watch->doubt, excess(collections, watch->counted));
    watch->counted = max_u64(watch->counted, collections);
}

static void count_afresh(struct pause_watch *watch, struct reading now)
{
    catch_up(watch, now.counts.collections);
    watch->current = (struct pause_under_way){.is_counted = now.counts.is_collecting};
    watch->count_from_ns = now.after_ns;
}

static bool find_functions(struct pause_watch *watch, struct error *error)
{
    if (!watch->probes || !watch->probes->find_pause_functions(watch->decoder, watch->functions))
        return error_raise(
            error, ERROR_NO_PROBE_POINTS,
            "this build of the collector lacks the functions at which pauses are timed");
    watch->has_only_ends =
        !watch->functions[PROBE_WORLD_STOPPED] && !watch->probes->classify_pause_hit;
    return true;
}

static bool start_log(struct pause_watch *watch, struct error *error)
{
    watch->log = call_log_start(watch->decoder->target, watch->functions, PAUSE_PROBE_COUNT, error);
    return watch->log;
}

struct pause_watch *pause_watch_start(struct decoder *decoder, uint64_t most, uint64_t span_ns,
                                      struct error *error)
{
    const struct probe_operations *probes = decoder->operations->probes;
    struct pause_watch *watch = memory_new(1, sizeof *watch);
    *watch = (struct pause_watch){.decoder = decoder,
                                  .probes = probes,
                                  .crowd = {.patience = QUIET_PAUSES},
                                  .wanted = most,
                                  .span_ns = span_ns};
    if (!find_functions(watch, error) ||
        !(pause_clock_start(&watch->clock, decoder) || start_log(watch, error))) {
        free(watch);
        return NULL;
    }
    watch->started_ns = clock_nanoseconds();
    struct reading now = take_reading(watch);
    watch->counted = now.counts.collections;
    watch->heap_bytes = now.counts.heap_bytes;
    count_afresh(watch, now);
    return watch;
}

// For a collector that numbers its pauses. A major collection may follow a minor one in a pause.
static bool count_numbered(struct pause_watch *watch, struct pause *pause)
{
    catch_up(watch, excess(pause->collection, 1 + pause->generation));
    pause->collections = excess(pause->collection, watch->counted);
    watch->counted += pause->collections;
    return pause->collections;
}

// False if the pause's beginning was not seen.
static bool count_by_hits(struct pause_watch *watch, struct pause *pause, struct reading now)
{
    struct pause_under_way current = watch->current;
    // Concurrent marking begins in a minor pause, and is counted in the major one that ends it.
    pause->collections = pause->generation ? current.collections : current.collections > 0;
    watch->doubt += current.collections - pause->collections;
    if (now.counts.collections) // the target may be gone
        pause->collections =
            min_u64(pause->collections, excess(now.counts.collections, watch->counted));
    if (!current.begun_ns || !current.stopped_ns) {
        uint64_t unseen = current.is_counted ? 0 : pause->collections;
        watch->counted += unseen;
        if (watch->has_lost_hits)
            watch->missed += unseen;
        else
            watch->doubt = MOST_COLLECTIONS_IN_A_PAUSE;
        return false;
    }
    pause->collection = watch->counted += pause->collections;
    pause->suspend_ns = min_u64(current.stopped_ns - current.begun_ns, pause->pause_ns);
    return true;
}

static bool is_crowd_woken(const struct pause_watch *watch, uint64_t now_ns)
{
    return watch->suspend_ns >= SHORTEST_CROWD_SUSPEND_NS &&
           watch->suspend_ns * CHEAP_SUSPEND_PARTS >= excess(now_ns, watch->ended_ns);
}

// Its `began_ns` comes by CLOCK_MONOTONIC.
static void add_pause(struct pause_watch *watch, struct pause pause)
{
    pause.began_ns = clock_calendar_nanoseconds() - (clock_nanoseconds() - pause.began_ns);
    vector_push(&watch->ready, pause);
}

static void end_pause(struct pause_watch *watch, const struct probe_hit *hit, struct reading now)
{
    struct pause pause = {0};
    watch->probes->read_pause(watch->decoder, hit, &pause);
    if (!pause.pause_ns && watch->current.begun_ns)
        pause.pause_ns = hit->time_ns - watch->current.begun_ns;
    if (watch->current.is_found_late)
        watch->current.begun_ns = min_u64(hit->time_ns - pause.pause_ns, watch->current.stopped_ns);
    bool is_seen =
        watch->has_only_ends ? count_numbered(watch, &pause) : count_by_hits(watch, &pause, now);
    pause.began_ns = watch->has_only_ends ? hit->time_ns - pause.pause_ns : watch->current.begun_ns;
    watch->current = (struct pause_under_way){0};
    if (!is_seen)
        return;
    if (!pause.heap_bytes &&
        (now.after_ns - hit->time_ns < STALE_NS || now.counts.heap_bytes == watch->heap_bytes))
        pause.heap_bytes = now.counts.heap_bytes;
    pause.missed = watch->missed;
    watch->missed = 0;
    add_pause(watch, pause);
    watch->suspend_ns = pause.suspend_ns;
    crowd_end_round(&watch->crowd, call_log_count_idle(watch->log),
                    is_crowd_woken(watch, hit->time_ns));
    watch->ended_ns = hit->time_ns;
}

static void add_hit(struct pause_watch *watch, const struct probe_hit *hit, struct reading now)
{
    enum pause_probe probe = watch->probes->classify_pause_hit
                                 ? watch->probes->classify_pause_hit(watch->decoder, hit)
                                 : (enum pause_probe)hit->probe;
    if (hit->time_ns <= watch->count_from_ns) {
        if (!watch->has_lost_hits) // a pause overlapped the start of the watch
            watch->doubt = MOST_COLLECTIONS_IN_A_PAUSE;
    } else if (probe == PROBE_PAUSE_BEGINS) {
        if (watch->current.is_found_late) // too late to see it end
            catch_up(watch, watch->counted + watch->current.collections);
        watch->current = (struct pause_under_way){.begun_ns = hit->time_ns};
    } else if (probe == PROBE_WORLD_STOPPED) {
        watch->current.stopped_ns = hit->time_ns;
    } else if (probe == PROBE_COLLECTS) {
        watch->current.collections += !watch->current.is_found_late;
    } else if (probe == PROBE_PAUSE_ENDED) {
        end_pause(watch, hit, now);
    }
}

// Whether the hits so far must show every collection that the reading has.
static bool was_between_collections(const struct pause_watch *watch, struct reading reading,
                                    const probe_hit_list *hits)
{
    VECTOR_EACH(hit, hits)
        if (hit->time_ns >= reading.before_ns && hit->probe != PROBE_PAUSE_BEGINS)
            return false;
    return !watch->has_only_ends && !reading.counts.is_collecting && !watch->current.stopped_ns &&
           !watch->current.collections;
}

// Takes a collection that no hit has announced for the pause that is under way.
static void find_late_pause(struct pause_watch *watch, struct reading reading)
{
    uint64_t unseen = excess(reading.counts.collections, watch->counted + watch->doubt);
    if (unseen && watch->crowd.is_off && !watch->current.begun_ns && !watch->current.stopped_ns) {
        watch->current =
            (struct pause_under_way){.stopped_ns = reading.before_ns, .is_found_late = true};
        crowd_surprise(&watch->crowd);
    }
    if (watch->current.is_found_late)
        watch->current.collections = unseen;
}

static void read_log(struct pause_watch *watch)
{
    struct reading before = take_reading(watch);
    probe_hit_list hits = {0};
    bool is_whole = call_log_read(watch->log, &hits);
    struct reading now = take_reading(watch);
    bool was_crowd_off = watch->crowd.is_off;
    if (call_log_count_callers(watch->log) > watch->callers)
        crowd_surprise(&watch->crowd);
    watch->callers = call_log_count_callers(watch->log);
    VECTOR_EACH(hit, &hits)
        add_hit(watch, hit, now);
    find_late_pause(watch, before);
    if (!is_whole) {
        watch->has_lost_hits = true;
        watch->doubt = 0;
        count_afresh(watch, now);
    } else if (was_between_collections(watch, before, &hits)) {
        catch_up(watch, before.counts.collections);
        watch->doubt = 0;
    } else {
        catch_up(watch, excess(before.counts.collections, MOST_COLLECTIONS_IN_A_PAUSE));
    }
    if (watch->missed)
        crowd_surprise(&watch->crowd);
    watch->crowd.is_off &= is_crowd_woken(watch, now.after_ns);
    if (watch->crowd.is_off != was_crowd_off)
        call_log_switch_idle(watch->log, watch->crowd.is_off);
    watch->heap_bytes = now.counts.heap_bytes;
    vector_free(&hits);
}

static void read_clock(struct pause_watch *watch)
{
    struct pause_clock *clock = &watch->clock;
    struct pause pause;
    if (pause_clock_read(clock, &pause)) {
        pause.heap_bytes = take_reading(watch).counts.heap_bytes;
        add_pause(watch, pause);
    }
    watch->missed = clock->missed + clock->missed_lately;
    watch->counted = clock->settled.collections + clock->missed_lately;
    watch->current = (struct pause_under_way){
        clock->begun_ns, .stopped_ns = pause_clock_is_suspending(clock) ? 0 : clock->begun_ns};
    // Pauses have become too short for the clock, as when the threads have ended.
    if (clock->missed && clock->mean_suspend_ns < SHORTEST_CROWD_SUSPEND_NS &&
        start_log(watch, &watch->summary.loss))
        count_afresh(watch, take_reading(watch));
}

static void wait_for_news(const struct pause_watch *watch)
{
    if (!watch->log) {
        clock_sleep(watch->clock.interval_ns);
        return;
    }
    // No other thread can collect in a pause that we saw begin.
    uint64_t wait_ms = watch->crowd.is_off && !watch->current.begun_ns
                           ? watch->suspend_ns / LOOKS_IN_A_SUSPEND / 1000000 + 1
                           : UINT64_MAX;
    call_log_wait(watch->log, (int)min_u64(wait_ms, LONGEST_WAIT_MS));
}

static void end_watch(struct pause_watch *watch)
{
    if (watch->has_ended)
        return;
    uint64_t now_ns = clock_nanoseconds();
    watch->summary.watched_ns = now_ns - watch->started_ns;
    if (watch->current.begun_ns && watch->wanted && !watch->summary.loss.cause[0]) {
        watch->summary.unfinished_ns = now_ns - watch->current.begun_ns;
        watch->summary.is_still_suspending = !watch->current.stopped_ns;
    }
    if (watch->current.is_found_late)
        catch_up(watch, watch->counted + watch->current.collections);
    // No later pause will tell the number of the last that were missed.
    if (watch->has_only_ends && watch->missed) {
        struct collector_counts counts = take_reading(watch).counts;
        catch_up(watch, counts.is_collecting ? 0 : counts.collections);
    }
    call_log_stop(watch->log);
    watch->has_ended = true;
}

bool pause_watch_next(struct pause_watch *watch, struct pause *pause)
{
    while (!watch->has_ended && watch->next_ready == watch->ready.count) {
        wait_for_news(watch);
        bool is_over =
            progress_is_cancelled() || clock_nanoseconds() - watch->started_ns >= watch->span_ns ||
            !process_check_unchanged(process_of(watch->decoder->target), &watch->summary.loss);
        watch->ready.count = watch->next_ready = 0;
        (watch->log ? read_log : read_clock)(watch);
        if (is_over || watch->summary.loss.cause[0])
            end_watch(watch);
    }
    if (watch->next_ready == watch->ready.count || !watch->wanted)
        return false;
    *pause = watch->ready.items[watch->next_ready++];
    vector_push(&watch->durations, pause->pause_ns);
    watch->summary.missed += pause->missed;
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
    if (watch->wanted)
        summary.missed += watch->missed;
    summary.pauses = durations_summarize(&watch->durations);
    // The first pause may have begun before the watch did.
    summary.watched_ns = max_u64(summary.watched_ns, summary.pauses.total_ns);
    vector_free(&watch->durations);
    vector_free(&watch->ready);
    free(watch);
    return summary;
}

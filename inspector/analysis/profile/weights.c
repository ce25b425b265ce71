#include "inspector/analysis/profile/weights.h"

#include "support/sort.h"

#include <math.h>

// A run's first hit also pays for turning the probe on, and finds the caches cold.
static const double FIRST_HIT_COSTS = 6;
// A time this much shorter than a hit is lost in the noise of the hit's cost.
static const double RESOLUTION = 1.0 / 16;
// Large objects are seldom quicker than this for long, and one such run would outweigh all others.
static const double UNBUFFERED_RESOLUTION = 1.0 / 4;
// Refills that are closer together than this, in hits, cannot be timed well.
static const double LEAST_TIMED_INTERVAL = 1.5;
// A first interval is a lull if it is longer than so many hits and so many of the other intervals.
static const double LULL_HIT_COSTS = 3, LULL_INTERVALS = 4;
static const double LULL_SMOOTHING = 0.125;
// How fast the cost of a hit follows what is measured in the target.
static const double COST_SMOOTHING = 0.25;

static struct estimate one_hit(const struct weighed_hit *hit)
{
    return (struct estimate){(double)hit->stands_for / (double)hit->size, (double)hit->stands_for};
}

static double bytes_of_first(const struct hit_run *run, size_t count)
{
    double bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += (double)run->hits[i].stands_for;
    return bytes;
}

static double unweighted_bytes(const struct hit_run *run)
{
    return bytes_of_first(run, run->count);
}

// The median of the intervals between the run's hits, of which there are at least two, each less
// the cost of a hit.
static double median_interval_ns(const struct hit_run *run, double cost_ns)
{
    double intervals[MAX_PROBE_HITS];
    for (size_t i = 1; i < run->count; i++)
        intervals[i - 1] = (double)run->hits[i].interval_ns - cost_ns;
    qsort(intervals, run->count - 1, sizeof *intervals, compare_doubles);
    return intervals[(run->count - 2) / 2];
}

// How long the run would have taken, had its hits cost nothing.
static double run_time_ns(const struct hit_run *run, double cost_ns, bool is_of_refills)
{
    double least_ns = cost_ns * (is_of_refills ? RESOLUTION : UNBUFFERED_RESOLUTION);
    double count = (double)run->count, rest_ns = 0;
    double first_ns = (double)run->hits[0].interval_ns - FIRST_HIT_COSTS * cost_ns;
    if (run->count > 1) {
        double median_ns = fmax(median_interval_ns(run, cost_ns), least_ns);
        for (size_t i = 1; i < run->count; i++) {
            // Some hits cost a few times the usual, which would swamp short intervals. Large
            // objects vary as much by themselves, as memory is reused or is new.
            double interval_ns = (double)run->hits[i].interval_ns - cost_ns;
            bool is_noise =
                is_of_refills && median_ns < 2 * cost_ns && interval_ns < FIRST_HIT_COSTS * cost_ns;
            rest_ns += is_noise ? median_ns : interval_ns;
        }
        // The run began part of the way through its first interval.
        first_ns = fmax(first_ns, rest_ns / (count - 1));
    }
    return fmax(first_ns + rest_ns, count * least_ns);
}

// All the runs that begin in one lull see the same hits, however late they begin. So each takes the
// length of a whole lull, which on average is twice what it saw. 0 if it began in none.
static double lull_ns(struct thread_weights *thread, const struct hit_run *run)
{
    double cost_ns = thread->hit_cost_ns, first_ns = (double)run->hits[0].interval_ns;
    if (run->count < 2 || first_ns < LULL_HIT_COSTS * cost_ns +
                                         LULL_INTERVALS * fmax(median_interval_ns(run, cost_ns), 0))
        return 0;
    thread->lull_ns +=
        (2 * first_ns - thread->lull_ns) * (thread->lull_ns > 0 ? LULL_SMOOTHING : 1);
    return thread->lull_ns;
}

// A run often begins while its thread waits for a collection, and then its first refill is for
// whatever comes next, however small. So that hit stands only for itself, if others can do the
// rest.
static void add_run_to_sites(struct site_table *table, const struct hit_run *run, double factor,
                             bool is_of_refills, bool is_untimed)
{
    double first = (double)run->hits[0].stands_for, rest = unweighted_bytes(run) - first;
    double first_factor = is_of_refills && rest > 0 ? fmin(factor, 1) : factor;
    double rest_factor = rest > 0 ? factor + (factor - first_factor) * first / rest : 0;
    for (size_t i = 0; i < run->count; i++) {
        if (!run->hits[i].size)
            continue;
        struct site_sums *site = &table->sites.items[run->hits[i].site];
        estimate_add(is_untimed ? &site->untimed : &site->estimated, one_hit(&run->hits[i]),
                     i ? rest_factor : first_factor);
    }
}

static double timed_factor(const struct hit_run *run, double time_ns)
{
    return 1 + (double)run->unseen_ns / time_ns;
}

// The bytes that follow a slow run may be those of a burst that it did not see. So it stands for
// what its own rate gives, and the quick runs share the rest of what the readings show.
static void weigh_read_run(struct thread_weights *thread, const struct hit_run *run, double time_ns)
{
    double bytes = (double)(run->bytes_after - run->bytes_before);
    double unweighted = unweighted_bytes(run);
    thread->read_bytes += bytes;
    double hits_ns = (double)run->count * thread->hit_cost_ns;
    bool is_untimed = time_ns < LEAST_TIMED_INTERVAL * hits_ns;
    if (is_untimed) {
        thread->untimed_bytes += bytes;
        thread->most_untimed_bytes +=
            fmax(bytes, unweighted * timed_factor(run, RESOLUTION * hits_ns));
    } else {
        bytes = unweighted * timed_factor(run, time_ns);
        thread->timed_bytes += bytes;
    }
    add_run_to_sites(thread->table, run, bytes / unweighted, true, is_untimed);
}

static void share_read_bytes(const struct thread_weights *thread)
{
    double rest = thread->read_bytes - thread->timed_bytes;
    double untimed = fmin(fmax(rest, thread->untimed_bytes), thread->most_untimed_bytes);
    double factor = thread->read_bytes / (thread->timed_bytes + untimed);
    VECTOR_EACH(site, &thread->table->sites) {
        if (site->thread != thread->number ||
            thread->table->kinds.items[site->kind].route == ROUTE_UNBUFFERED)
            continue;
        if (untimed > 0)
            estimate_add(&site->estimated, site->untimed, untimed / fmax(thread->untimed_bytes, 1));
        estimate_add(&site->estimated, site->estimated, factor - 1);
    }
}

// By how much to multiply a run's hits for all that the collector counted from the first of them up
// to `until`, which follows the first `count`. A count can fall, when a thread detaches and
// attaches again; then, or if there is none, it is -1.
static double counted_factor(const struct hit_run *run, size_t count, bool is_of_refills,
                             const struct weighed_hit *until)
{
    double seen = is_of_refills ? bytes_of_first(run, count) : (double)count;
    return until && until->has_thread_total && until->thread_total >= run->hits[0].thread_total &&
                   seen > 0
               ? (double)(until->thread_total - run->hits[0].thread_total) / seen
               : -1;
}

// `next` is the hit after the run, or NULL.
static void weigh_run(struct thread_weights *thread, bool is_of_refills, const struct hit_run *run,
                      const struct weighed_hit *next)
{
    double unweighted = unweighted_bytes(run);
    if (unweighted == 0)
        return;
    double time_ns = run_time_ns(run, thread->hit_cost_ns, is_of_refills);
    if (is_of_refills)
        time_ns = fmax(time_ns, lull_ns(thread, run));
    if (run->bytes_before && run->bytes_after >= run->bytes_before) {
        weigh_read_run(thread, run, time_ns);
        return;
    }
    double factor = counted_factor(run, run->count, is_of_refills, next);
    if (factor < 0) {
        // The collector may have shown only some of the run's allocations.
        size_t last = run->count - 1;
        factor = fmax(counted_factor(run, last, is_of_refills, &run->hits[last]), 1) *
                 timed_factor(run, time_ns);
    }
    add_run_to_sites(thread->table, run, factor, is_of_refills, false);
}

// The length of the pattern that the run's sites repeat at least once, or 0.
static size_t period_of(const struct hit_run *run)
{
    for (size_t period = 1; 2 * period <= run->count; period++) {
        size_t i = period;
        while (i < run->count && run->hits[i].site == run->hits[i - period].site)
            i++;
        if (i == run->count)
            return period;
    }
    return 0;
}

static void note_loop(struct site_table *table, const struct hit_run *run)
{
    size_t period = period_of(run);
    if (period < 2)
        return;
    uint32_t first_site = UINT32_MAX;
    for (size_t i = 0; i < period; i++)
        if (run->hits[i].size)
            first_site = min_u64(first_site, run->hits[i].site);
    // As many turns are counted whatever the pattern's length, and only whole ones.
    for (size_t i = 0; i < run->count - run->count % period; i++) {
        if (!run->hits[i].size)
            continue;
        table->sites.items[run->hits[i].site].loop = first_site + 1;
        table->sites.items[run->hits[i].site].loop_hits++;
    }
}

// Inline allocations mostly follow each other at once, so their intervals are the cost of a hit to
// this very thread at this very time.
static void learn_hit_cost(struct thread_weights *thread, const struct hit_run *run)
{
    if (run->count < 2)
        return;
    double median_ns = median_interval_ns(run, 0);
    if (median_ns < 1.5 * thread->hit_cost_ns)
        thread->hit_cost_ns += (median_ns - thread->hit_cost_ns) * COST_SMOOTHING;
}

static void weigh_inline_run(struct thread_weights *thread, const struct hit_run *run)
{
    double unweighted = unweighted_bytes(run);
    for (size_t i = 0; i < run->count; i++)
        if (run->hits[i].size)
            estimate_add(&thread->table->sites.items[run->hits[i].site].inlined,
                         one_hit(&run->hits[i]), 1 / unweighted);
    note_loop(thread->table, run);
    learn_hit_cost(thread, run);
}

static void finish_run(struct thread_weights *thread, enum allocation_probe probe,
                       const struct weighed_hit *next)
{
    struct hit_run *run = &thread->runs[probe];
    if (period_of(run) == 1 && run->hits[0].size)
        thread->table->sites.items[run->hits[0].site].lone_samples += run->count;
    if (probe == PROBE_INLINE)
        weigh_inline_run(thread, run);
    else
        weigh_run(thread, probe == PROBE_REFILL, run, next);
    *run = (struct hit_run){.bytes_before = run->bytes_after};
}

void weights_add_hit(struct thread_weights *thread, enum allocation_probe probe,
                     struct weighed_hit hit)
{
    struct hit_run *run = &thread->runs[probe];
    if (run->has_ended || run->count == MAX_PROBE_HITS)
        finish_run(thread, probe, &hit);
    run->hits[run->count++] = hit;
    if (hit.size) {
        struct site_sums *site = &thread->table->sites.items[hit.site];
        site->samples++;
        estimate_add(&site->seen, (struct estimate){1, (double)hit.size}, 1);
    }
}

void weights_add_off_time(struct thread_weights *thread, enum allocation_probe probe,
                          uint64_t unseen_ns)
{
    thread->runs[probe].has_ended = true;
    thread->runs[probe].unseen_ns += unseen_ns;
}

void weights_start_counting(struct thread_weights *thread, uint64_t bytes)
{
    thread->number = site_table_count_thread(thread->table);
    thread->runs[PROBE_REFILL].bytes_before = bytes;
}

void weights_add_reading(struct thread_weights *thread, uint64_t bytes)
{
    thread->runs[PROBE_REFILL].bytes_after = bytes;
}

void weights_finish(struct thread_weights *thread)
{
    for (int probe = 0; probe < ALLOCATION_PROBE_COUNT; probe++)
        finish_run(thread, probe, NULL);
    if (thread->read_bytes > 0)
        share_read_bytes(thread);
}

// usage: record_hits PID
// Samples a process until SIGINT, and prints all that the estimator was given, for replay_hits. The
// linker sends the estimator's calls here first.
#include "inspector/analysis/profile/estimates.h"
#include "inspector/analysis/profile/weights.h"
#include "inspector/decoder/detect/detect.h"
#include "support/parallel.h"

#include <err.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>

static text_buffer events;
static struct map site_threads;

// Announces a thread that is new.
static uint64_t id_of(const struct thread_weights *thread)
{
    static struct map ids;
    uint64_t *id = map_at(&ids, thread->first_hit_ns);
    if (!*id) {
        *id = ids.count;
        text_format(&events, "thread %" PRIu64 " %.0f\n", *id, thread->hit_cost_ns);
    }
    return *id;
}

#define WRAP(name, ...)                                                                            \
    void __real_##name(__VA_ARGS__), __wrap_##name(__VA_ARGS__);                                   \
    void __wrap_##name(__VA_ARGS__)

WRAP(weights_add_hit, struct thread_weights *thread, enum allocation_probe probe,
     struct weighed_hit hit)
{
    if (hit.size)
        *map_at(&site_threads, hit.site) = thread->number;
    uint64_t id = id_of(thread);
    text_format(&events,
                "hit %" PRIu64 " %d %u %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %" PRIu64 "\n", id,
                probe, hit.site, hit.size, hit.stands_for, hit.interval_ns, hit.has_thread_total,
                hit.thread_total);
    __real_weights_add_hit(thread, probe, hit);
}

WRAP(weights_add_off_time, struct thread_weights *thread, enum allocation_probe probe, uint64_t ns)
{
    text_format(&events, "off %" PRIu64 " %d %" PRIu64 "\n", id_of(thread), probe, ns);
    __real_weights_add_off_time(thread, probe, ns);
}

WRAP(weights_start_counting, struct thread_weights *thread, uint64_t bytes)
{
    text_format(&events, "start %" PRIu64 " %" PRIu64 "\n", id_of(thread), bytes);
    __real_weights_start_counting(thread, bytes);
}

WRAP(weights_add_reading, struct thread_weights *thread, uint64_t bytes)
{
    text_format(&events, "count %" PRIu64 " %" PRIu64 "\n", id_of(thread), bytes);
    __real_weights_add_reading(thread, bytes);
}

WRAP(weights_finish, struct thread_weights *thread)
{
    text_format(&events, "end %" PRIu64 "\n", id_of(thread));
    __real_weights_finish(thread);
}

WRAP(site_table_uncount_thread, struct site_table *table, uint32_t thread)
{
    text_format(&events, "uncount %u\n", thread);
    __real_site_table_uncount_thread(table, thread);
}

static const char *fixture_method(const struct call_stack *stack)
{
    for (size_t i = 0; i < stack->frame_count; i++)
        if (text_matches("Sites.Make*", stack->frames[i].name) ||
            text_matches("make_*", stack->frames[i].name))
            return stack->frames[i].name;
    return "other";
}

WRAP(estimates_fill_profile, struct site_table *table, bool was_surveyed,
     struct allocation_profile *profile)
{
    VECTOR_EACH(kind, &table->kinds)
        printf("kind %d %.0f %.0f\n", kind->route, kind->surveyed.objects, kind->surveyed.bytes);
    VECTOR_EACH(site, &table->sites)
        printf("site %u %" PRIu64 " %s\n", site->kind,
               *map_at(&site_threads, site - table->sites.items),
               fixture_method(table->stacks.list.items[site->stack]));
    printf("%ssurvey %d %.0f %.0f %.0f %.0f %.0f\n", text_string(&events), was_surveyed,
           table->degraded_bytes, table->large.objects, table->large.swept_steps,
           fmax(table->large.counted_ns, 0), fmax(table->large.swept_ns, 0));
    __real_estimates_fill_profile(table, was_surveyed, profile);
}

static void cancel(int signal_number)
{
    (void)signal_number;
    progress_set_cancelled(true);
}

int main(int count, char **arguments)
{
    if (count != 2)
        errx(2, "usage: record_hits PID");
    struct error error;
    struct target *target = target_open_process((pid_t)strtol(arguments[1], NULL, 10), &error);
    struct decoder *decoder =
        target ? decoder_open(target, &(struct symbols_options){0}, &error) : NULL;
    struct profiler *profiler = decoder ? profiler_start(decoder, &error) : NULL;
    if (!profiler)
        errx(1, "%s", error.cause);
    sigaction(SIGINT, &(struct sigaction){.sa_handler = cancel}, NULL);
    warnx("sampling process %s", arguments[1]);
    struct allocation_profile profile = profiler_run(profiler, UINT64_MAX);
    allocation_profile_free(&profile);
    decoder_close(decoder);
    target_close(target);
    return 0;
}

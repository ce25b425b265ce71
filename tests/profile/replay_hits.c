// Gives the estimator what record_hits printed, and prints whether the shares are rough and then
// each site's bytes and method.
#include "inspector/analysis/profile/estimates.h"
#include "inspector/analysis/profile/weights.h"

#include <stdio.h>

enum {
    MOST_NUMBERS = 8
};

struct replay {
    struct site_table table;
    VECTOR(struct thread_weights) threads; // by their number in the recording, less 1
    struct allocation_profile profile;
};

static struct arena arena;

static void add_site(struct site_table *table, const uint64_t *numbers, const char *method)
{
    struct sampled_frame frame = {.name = arena_format(&arena, "%s", method)};
    struct call_stack stack = {arena_copy(&arena, &frame, 1, sizeof frame), .frame_count = 1};
    vector_push(&table->sites,
                (struct site_sums){numbers[0], table->stacks.list.count, .thread = numbers[1]});
    vector_push(&table->stacks.list, arena_copy(&arena, &stack, 1, sizeof stack));
}

static void replay_thread_event(struct thread_weights *thread, const char *event, const uint64_t *n)
{
    if (strcmp(event, "hit") == 0)
        weights_add_hit(thread, n[0], (struct weighed_hit){n[1], n[2], n[3], n[4], n[5], n[6]});
    else if (strcmp(event, "off") == 0)
        weights_add_off_time(thread, n[0], n[1]);
    else if (strcmp(event, "start") == 0)
        weights_start_counting(thread, n[0]);
    else if (strcmp(event, "count") == 0)
        weights_add_reading(thread, n[0]);
    else
        weights_finish(thread);
}

// A word, some numbers, and for a site its method.
static void replay_line(struct replay *replay, char *line)
{
    static const struct heap_type ANY_TYPE = {.name = "any"};
    struct site_table *table = &replay->table;
    char *rest;
    const char *event = strtok_r(line, " ", &rest);
    uint64_t n[MOST_NUMBERS];
    for (size_t i = 0; i < MOST_NUMBERS; i++)
        n[i] = strtoull(rest, &rest, 10);
    if (strcmp(event, "kind") == 0) {
        vector_push(&table->kinds,
                    (struct object_kind){&ANY_TYPE, n[0], {(double)n[1], (double)n[2]}});
    } else if (strcmp(event, "site") == 0) {
        add_site(table, n, strtok_r(rest, " \n", &rest));
    } else if (strcmp(event, "thread") == 0) {
        vector_push(&replay->threads, (struct thread_weights){table, .hit_cost_ns = (double)n[1]});
    } else if (strcmp(event, "uncount") == 0) {
        site_table_uncount_thread(table, n[0]);
    } else if (strcmp(event, "survey") == 0) {
        table->degraded_bytes = (double)n[1];
        table->large = (struct large_count){.objects = (double)n[2],
                                            .swept_steps = (double)n[3],
                                            .counted_ns = (double)n[4],
                                            .swept_ns = (double)n[5]};
        estimates_fill_profile(table, n[0], &replay->profile);
    } else if (n[0] - 1 < replay->threads.count) {
        replay_thread_event(&replay->threads.items[n[0] - 1], event, n + 1);
    }
}

int main(void)
{
    static struct replay replay;
    for (char line[512]; fgets(line, sizeof line, stdin);)
        replay_line(&replay, line);
    puts(replay.profile.has_rough_sites ? "rough" : "sure");
    VECTOR_EACH(site, &replay.profile.sites)
        printf("%" PRIu64 " %s\n", site->bytes, call_stack_method(site->stack));
    return 0;
}

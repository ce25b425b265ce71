#include "inspector/analysis/profile/estimates.h"

#include "support/group.h"
#include "support/sort.h"

#include <math.h>

enum {
    LARGE_SPACE_STEP = 1 << 20, // by which it grows, even for a smaller object
};

// A kind that refills buffers less than this often for its bytes has sites that never do.
static const double LEAST_REFILL_SHARE = 0.5;

// Large objects beyond this multiple of the estimate more likely came from threads that were
// missed, if any have come and gone.
static const double MOST_LARGE_FACTOR = 3;

// A site that was left with nothing would get nothing from the survey either.
static const double MOST_DEDUCTED = 0.99;

static const double RARE_SHARE = 0.001;
static const double NOTABLE_SHARE = 0.01;
static const double LARGE_SHARE = 0.05;

static const struct call_stack NO_STACK;

// In a loop with a fixed pattern, refills fall on some sites and never on others. The inline hits
// have the true proportions, so the sites of one kind in one loop pool their bytes.
static void pool_sites_in_loops(struct site_table *table)
{
    struct pool {
        double bytes, loop_bytes;
    };
    VECTOR(struct pool) pools = {0};
    struct map pool_by_key = {0};
    for (int pass = 0; pass < 2; pass++) {
        VECTOR_EACH(site, &table->sites) {
            if (!site->loop)
                continue;
            struct pool *pool =
                vector_group(&pools, &pool_by_key, (uint64_t)site->loop << 32 | site->kind);
            double size = site->seen.bytes / site->seen.objects,
                   loop_bytes = size * site->loop_hits;
            if (pass == 0) {
                pool->bytes += site->estimated.bytes;
                pool->loop_bytes += loop_bytes;
            } else {
                site->estimated.bytes = pool->bytes * loop_bytes / pool->loop_bytes;
                site->estimated.objects = site->estimated.bytes / size;
            }
        }
    }
    map_free(&pool_by_key);
    vector_free(&pools);
}

struct kind_sums {
    double estimated, inlined; // bytes, over its sites
    double refill_factor, inline_factor;
};

// Leaves in each kind's `surveyed` what none of its sites accounts for.
static void scale_to_survey(struct site_table *table)
{
    struct kind_sums *sums = memory_new(table->kinds.count + 1, sizeof *sums);
    double by_route[ROUTE_UNBUFFERED + 1] = {0}, surveyed = 0;
    VECTOR_EACH(site, &table->sites) {
        sums[site->kind].estimated += site->estimated.bytes;
        sums[site->kind].inlined += site->inlined.bytes;
        by_route[table->kinds.items[site->kind].route] += site->estimated.bytes;
    }
    VECTOR_EACH(kind, &table->kinds)
        surveyed += kind->surveyed.bytes;
    for (size_t i = 0; i < table->kinds.count; i++) {
        struct estimate *total = &table->kinds.items[i].surveyed;
        struct kind_sums *sum = &sums[i];
        if (total->bytes == 0 || (sum->estimated == 0 && sum->inlined == 0))
            continue;
        double by_refills = sum->estimated > 0;
        if (sum->estimated > 0 && sum->inlined > 0)
            by_refills = fmin(1, (sum->estimated / by_route[ROUTE_NURSERY]) /
                                     (total->bytes / surveyed) / LEAST_REFILL_SHARE);
        if (sum->estimated > 0)
            sum->refill_factor = total->bytes * by_refills / sum->estimated;
        if (sum->inlined > 0)
            sum->inline_factor = total->bytes * (1 - by_refills) / sum->inlined;
        *total = (struct estimate){0, 0};
    }
    VECTOR_EACH(site, &table->sites) {
        enum allocation_route route = table->kinds.items[site->kind].route;
        if (route == ROUTE_DEGRADED && table->degraded_bytes > by_route[route] &&
            by_route[route] > 0)
            estimate_add(&site->estimated, site->estimated,
                         table->degraded_bytes / by_route[route] - 1);
        if (route != ROUTE_NURSERY)
            continue;
        struct estimate scaled = {0, 0};
        estimate_add(&scaled, site->estimated, sums[site->kind].refill_factor);
        estimate_add(&scaled, site->inlined, sums[site->kind].inline_factor);
        site->estimated = scaled;
    }
    free(sums);
}

// The bytes on one route of each counted thread, by its number. Entry 0 is their sum.
static double *sum_counted_threads(const struct site_table *table, enum allocation_route route)
{
    double *bytes = memory_new(table->counted_threads + 1, sizeof *bytes);
    VECTOR_EACH(site, &table->sites) {
        if (!site->thread || table->kinds.items[site->kind].route != route)
            continue;
        bytes[site->thread] += site->estimated.bytes;
        bytes[0] += site->estimated.bytes;
    }
    return bytes;
}

// A thread's count takes in its large objects, and so far all of it has gone to the small ones.
static void deduct_large_objects(struct site_table *table)
{
    double *small = sum_counted_threads(table, ROUTE_NURSERY);
    double *large = sum_counted_threads(table, ROUTE_UNBUFFERED);
    VECTOR_EACH(site, &table->sites) {
        uint32_t thread = site->thread;
        if (thread && table->kinds.items[site->kind].route == ROUTE_NURSERY && small[thread] > 0)
            estimate_add(&site->estimated, site->estimated,
                         -fmin(large[thread] / small[thread], MOST_DEDUCTED));
    }
    free(small);
    free(large);
}

// When the nursery fills several times between two looks, the survey sees too much of slow threads.
// It still gives the mix within each thread, but the threads' own counts divide the bytes among
// them.
static void scale_to_survey_and_counts(struct site_table *table)
{
    deduct_large_objects(table);
    double *counted = sum_counted_threads(table, ROUTE_NURSERY);
    scale_to_survey(table);
    double *surveyed = sum_counted_threads(table, ROUTE_NURSERY);
    VECTOR_EACH(site, &table->sites) {
        uint32_t thread = site->thread;
        if (thread && table->kinds.items[site->kind].route == ROUTE_NURSERY &&
            counted[thread] > 0 && surveyed[thread] > 0)
            estimate_add(&site->estimated, site->estimated,
                         (counted[thread] / counted[0]) / (surveyed[thread] / surveyed[0]) - 1);
    }
    free(counted);
    free(surveyed);
}

// The objects that hits saw are certain, so only what was inferred from them is corrected.
static void scale_to_large_count(struct site_table *table, struct allocation_profile *profile)
{
    double seen = 0, estimated = 0, bytes = 0;
    VECTOR_EACH(site, &table->sites) {
        if (table->kinds.items[site->kind].route != ROUTE_UNBUFFERED)
            continue;
        seen += site->seen.objects;
        bytes += site->estimated.bytes;
        estimated += site->estimated.objects;
    }
    double counted = large_count_clamp(&table->large, estimated);
    bool may_scale =
        estimated > seen && (!table->has_ended_threads || counted <= MOST_LARGE_FACTOR * estimated);
    double explained = may_scale ? counted : estimated;
    profile->lacks_large_objects =
        counted > MOST_LARGE_FACTOR * (explained + 1) ||
        table->large.growth >
            MOST_LARGE_FACTOR * (bytes * explained / fmax(estimated, 1) + LARGE_SPACE_STEP);
    if (!may_scale)
        return;
    double factor = fmax((counted - seen) / (estimated - seen), 0);
    VECTOR_EACH(site, &table->sites) {
        if (table->kinds.items[site->kind].route != ROUTE_UNBUFFERED)
            continue;
        estimate_add(&site->estimated, site->estimated, factor - 1);
        estimate_add(&site->estimated, site->seen, 1 - factor);
    }
}

// Neither the survey, nor a thread's count, nor a run that saw both divides the bytes between such
// sites, but only the time that each takes.
static bool has_rough_sites(const struct site_table *table, double total_bytes)
{
    struct map seen = {0};
    bool has_two = false;
    VECTOR_EACH(site, &table->sites)
        if (site->lone_samples > site->samples / 4 &&
            site->estimated.bytes > LARGE_SHARE * total_bytes)
            has_two |= !map_add(&seen, (uint64_t)site->thread << 32 | site->kind);
    map_free(&seen);
    return has_two;
}

struct profile_builder {
    struct allocation_profile *profile;
    struct map site_by_key, class_by_index;
};

// Several types may share a class's name, and a class has several kinds.
static void add_site(struct profile_builder *builder, const struct heap_type *type,
                     uint32_t stack_index, struct profiled_site site, struct estimate amount)
{
    struct allocation_profile *profile = builder->profile;
    uint64_t objects = max_u64(llround(amount.objects), 1), bytes = llround(amount.bytes);
    struct profiled_site *sum = vector_group(&profile->sites, &builder->site_by_key,
                                             (uint64_t)type->class_index << 32 | stack_index);
    *sum = (struct profiled_site){type->name, site.stack, sum->objects + objects,
                                  sum->bytes + bytes, sum->samples + site.samples};
    struct profiled_class *class =
        vector_group(&profile->classes, &builder->class_by_index, type->class_index);
    *class = (struct profiled_class){type->name, class->objects + objects, class->bytes + bytes};
    profile->objects += objects;
    profile->bytes += bytes;
    profile->samples += site.samples;
}

static int compare_stacks(const struct call_stack *left, const struct call_stack *right)
{
    int order = 0;
    for (size_t i = 0; !order && i < min_u64(left->frame_count, right->frame_count); i++)
        order = strcmp(left->frames[i].name, right->frames[i].name);
    return order ? order : compare_u64(left->frame_count, right->frame_count);
}

static int compare_sites(const void *a, const void *b)
{
    const struct profiled_site *left = a, *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    if (!order)
        order = strcmp(left->class_name, right->class_name);
    return order ? order : compare_stacks(left->stack, right->stack);
}

COMPARATOR(compare_classes, struct profiled_class, DESCENDING(bytes) || BY_TEXT(name))

void estimates_fill_profile(struct site_table *table, bool was_surveyed,
                            struct allocation_profile *profile)
{
    pool_sites_in_loops(table);
    scale_to_large_count(table, profile);
    if (was_surveyed)
        scale_to_survey_and_counts(table);
    struct profile_builder builder = {.profile = profile};
    VECTOR_EACH(site, &table->sites)
        add_site(&builder, table->kinds.items[site->kind].type, site->stack,
                 (struct profiled_site){.stack = table->stacks.list.items[site->stack],
                                        .samples = site->samples},
                 site->estimated.bytes > site->seen.bytes ? site->estimated : site->seen);
    // The survey sees too little of the rarest classes to say more than that they were there.
    const struct heap_type rare = {.name = "(rare classes)", .class_index = UINT32_MAX};
    double least_bytes = RARE_SHARE * (double)profile->bytes;
    VECTOR_EACH(kind, &table->kinds)
        if (kind->surveyed.bytes > 0)
            add_site(&builder, kind->surveyed.bytes < least_bytes ? &rare : kind->type, UINT32_MAX,
                     (struct profiled_site){.stack = &NO_STACK}, kind->surveyed);
    map_free(&builder.site_by_key);
    map_free(&builder.class_by_index);
    vector_sort(&profile->sites, compare_sites);
    vector_sort(&profile->classes, compare_classes);
    double by_route[ROUTE_UNBUFFERED + 1] = {0}, total = (double)profile->bytes;
    VECTOR_EACH(site, &table->sites)
        by_route[table->kinds.items[site->kind].route] += site->estimated.bytes;
    profile->was_degraded =
        fmax(table->degraded_bytes, by_route[ROUTE_DEGRADED]) > NOTABLE_SHARE * total;
    profile->has_rough_sites = was_surveyed && has_rough_sites(table, total);
    profile->has_rough_large_objects = was_surveyed && by_route[ROUTE_UNBUFFERED] > total / 2;
    profile->bytes_per_second =
        llround((double)profile->bytes * 1e9 / (double)max_u64(profile->sampled_ns, 1));
}

#include "inspector/analysis/dotnet/exceptions/throw_sites.h"

#include "inspector/analysis/dotnet/instances.h"
#include "support/group.h"

enum {
    MOST_TRACED = 512,
    LEAST_DEAD = 8, // the class library leaves a few of its own
};

static struct throw_site site_of(struct values *values, struct value exception)
{
    struct throw_site site = {.example = exception.object};
    method_list frames = exception_trace(values, exception);
    size_t own = 0;
    while (own < frames.count && is_library_name(frames.items[own].name))
        own++;
    own = own < frames.count ? own : 0;
    if (frames.count) {
        site.method = frames.items[own].name;
        site.source = frames.items[own].source;
    }
    for (size_t i = 0; i < own; i++)
        if (!wrapper_kind_of(frames.items[i].name))
            site.callee = frames.items[i].name;
    const char *last = frames.count ? frames.items[frames.count - 1].name : NULL;
    if (last && strcmp(last, site.method) != 0 && !is_library_name(last))
        site.catcher = last;
    vector_free(&frames);
    return site;
}

COMPARATOR(compare_sites, struct throw_site, DESCENDING(count) || ASCENDING(example.address))

static throw_site_list group_sites(const struct graph *graph, struct values *values,
                                   const instance_list *nodes, bool are_young)
{
    throw_site_list sites = {0};
    struct map numbers = {0};
    size_t traced = min_u64(nodes->count, MOST_TRACED);
    for (size_t i = 0; i < traced; i++) {
        // Each from a different place in its stretch, since sites may take turns.
        size_t first = i * nodes->count / traced, end = (i + 1) * nodes->count / traced;
        node_t node = nodes->items[first + hash_bytes(&i, sizeof i) % (end - first)];
        struct throw_site found = site_of(values, instance_value(graph, values, node));
        if (!found.method)
            continue;
        struct throw_site *site = vector_group(
            &sites, &numbers, hash_text(found.method) * 31 + found.example.type->class_index);
        if (!site->count)
            *site = found;
        site->count += end - first;
        site->is_young = are_young;
    }
    map_free(&numbers);
    vector_sort(&sites, compare_sites);
    return sites;
}

throw_site_list throw_sites_find(const struct graph *graph, const struct shortest_paths *paths,
                                 struct values *values)
{
    instance_list all = instances_find(graph, type_is_exception), young = {0}, dead = {0};
    VECTOR_EACH(node, &all) {
        // Without a nursery, the newest are those that have died since the last collection.
        bool is_dead = !shortest_paths_reach(paths, *node);
        if (graph->heap->lacks & PART_NURSERY ? !is_dead
                                              : graph_object(graph, *node).space != SPACE_NURSERY)
            continue;
        vector_push(&young, *node);
        if (is_dead)
            vector_push(&dead, *node);
    }
    const instance_list *const choices[] = {&dead, &young, &all};
    throw_site_list sites = {0};
    for (size_t i = dead.count < LEAST_DEAD; i < COUNT_OF(choices) && !sites.count; i++)
        sites = group_sites(graph, values, choices[i], choices[i] != &all);
    vector_free(&dead);
    vector_free(&young);
    vector_free(&all);
    return sites;
}

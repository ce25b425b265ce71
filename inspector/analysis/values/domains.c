#include "inspector/analysis/values/domains.h"

static uint32_t type_if_live(const void *context, node_t node)
{
    const struct inspection *inspection = context;
    return shortest_paths_reach(inspection->shortest_paths, node) ? inspection->graph->types[node]
                                                                  : NO_GROUP;
}

static uint64_t assembly_key(uint32_t domain, const struct assembly *assembly)
{
    return 31 * (31 * hash_text(assembly->name ? assembly->name : "") +
                 hash_text(assembly->path ? assembly->path : "")) +
           domain;
}

// Assemblies that were loaded from bytes may share a name, and then the first stands for them all.
static void add_assemblies(struct domain_size *size, bool of_framework, struct map *places)
{
    for (uint32_t i = 0; i < size->domain->assembly_count; i++) {
        const struct assembly *assembly = &size->domain->assemblies[i];
        if (assembly->is_framework != of_framework)
            continue;
        vector_push(&size->assemblies, (struct assembly_size){.assembly = *assembly});
        uint64_t *place = map_at(places, assembly_key(size->domain->id, assembly));
        if (!*place)
            *place = size->assemblies.count;
    }
}

bool domains_measure(struct inspection *inspection, domain_size_list *domains, struct error *error)
{
    struct heap *heap = inspection->heap;
    tally_list by_type;
    if (!inspection_shortest_paths(inspection, error) ||
        !graph_tally(inspection->graph, type_if_live, inspection, heap->types.count, &by_type,
                     error))
        return false;
    struct map domain_by_id = {0}, places = {0};
    VECTOR_EACH(domain, &heap->domains) {
        struct domain_size size = {.domain = domain};
        add_assemblies(&size, false, &places);
        add_assemblies(&size, true, &places);
        *map_at(&domain_by_id, domain->id) = domains->count;
        vector_push(domains, size);
    }
    for (size_t i = 0; i < by_type.count; i++) {
        struct heap_type *type = heap->types.items[i];
        heap_describe_ancestry(heap, type);
        const uint64_t *index = map_find(&domain_by_id, type->domain);
        if (!index)
            continue;
        struct domain_size *size = &domains->items[*index];
        const uint64_t *place = map_find(&places, assembly_key(type->domain, &type->assembly));
        tally_add(&size->live, by_type.items[i]);
        if (place && *place <= size->assemblies.count)
            tally_add(&size->assemblies.items[*place - 1].live, by_type.items[i]);
    }
    map_free(&domain_by_id);
    map_free(&places);
    vector_free(&by_type);
    return true;
}

void domain_sizes_free(domain_size_list *domains)
{
    VECTOR_EACH(domain, domains)
        vector_free(&domain->assemblies);
    vector_free(domains);
}

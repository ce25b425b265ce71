#include "inspector/analysis/leaks/domains.h"

#include "support/group.h"

static uint64_t assembly_key(uint32_t scope, const struct assembly *assembly)
{
    return 31 * (31 * hash_text(assembly->name ? assembly->name : "") +
                 hash_text(assembly->path ? assembly->path : "")) +
           scope;
}

// Assemblies that were loaded from bytes may share a name, and then the first stands for them all.
static void add_assemblies(struct domain_size *size, struct map *places)
{
    for (uint32_t i = 0; i < size->domain->assembly_count; i++) {
        const struct assembly *assembly = &size->domain->assemblies[i];
        vector_push(&size->assemblies, (struct assembly_size){.assembly = *assembly});
        uint64_t *place = map_at(places, assembly_key(size->domain->id, assembly));
        if (!*place)
            *place = size->assemblies.count;
    }
}

static const char *name_of(const struct assembly *assembly)
{
    return assembly->name ? assembly->name : "";
}

static int compare_assembly_sizes(const void *a, const void *b)
{
    const struct assembly_size *left = a, *right = b;
    int order = left->assembly.is_framework - right->assembly.is_framework;
    if (!order)
        order = compare_u64(right->live.bytes, left->live.bytes);
    return order ? order : strcmp(name_of(&left->assembly), name_of(&right->assembly));
}

bool domains_measure(struct inspection *inspection, domain_size_list *domains, struct error *error)
{
    struct heap *heap = inspection->heap;
    tally_list by_type;
    if (!inspection_types(inspection, true, &by_type, error))
        return false;
    struct map domain_by_id = {0}, places = {0};
    VECTOR_EACH(domain, &heap->domains) {
        struct domain_size *size = vector_group(domains, &domain_by_id, domain->id);
        size->domain = domain;
        add_assemblies(size, &places);
    }
    for (size_t i = 0; i < by_type.count; i++) {
        struct heap_type *type = heap->types.items[i];
        heap_describe_ancestry(heap, type);
        const uint64_t *number = map_find(&domain_by_id, type->domain);
        if (!number)
            continue;
        struct domain_size *size = &domains->items[*number - 1];
        const uint64_t *place = map_find(&places, assembly_key(type->domain, &type->assembly));
        tally_add(&size->live, by_type.items[i]);
        if (place && *place <= size->assemblies.count)
            tally_add(&size->assemblies.items[*place - 1].live, by_type.items[i]);
    }
    VECTOR_EACH(size, domains)
        vector_sort(&size->assemblies, compare_assembly_sizes);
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

COMPARATOR(compare_same_name_classes, struct same_name_class,
           ASCENDING(class_index) || DESCENDING(tally.bytes) || BY_TEXT(assembly.name))

same_name_class_list same_name_classes_find(struct heap *heap, const tally_list *by_type)
{
    // Most names belong to one type, whose assembly need not be read.
    uint32_t *types_named = memory_new(heap->classes.count, sizeof *types_named);
    uint32_t *assemblies = memory_new(heap->classes.count, sizeof *assemblies);
    for (size_t i = 0; i < by_type->count; i++)
        types_named[heap->types.items[i]->class_index] += by_type->items[i].count > 0;
    same_name_class_list found = {0};
    struct map numbers = {0};
    for (size_t i = 0; i < by_type->count; i++) {
        struct heap_type *type = heap->types.items[i];
        if (!by_type->items[i].count || types_named[type->class_index] < 2)
            continue;
        heap_describe_ancestry(heap, type);
        if (!type->assembly.name)
            continue;
        struct same_name_class *same_name_class =
            vector_group(&found, &numbers, assembly_key(type->class_index, &type->assembly));
        assemblies[type->class_index] += !same_name_class->tally.count;
        same_name_class->class_index = type->class_index;
        same_name_class->assembly = type->assembly;
        tally_add(&same_name_class->tally, by_type->items[i]);
    }
    vector_filter(same_name_class, &found, assemblies[same_name_class->class_index] > 1);
    vector_sort(&found, compare_same_name_classes);
    map_free(&numbers);
    free(assemblies);
    free(types_named);
    return found;
}

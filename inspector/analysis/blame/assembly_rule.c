#include "inspector/analysis/blame/assembly_rule.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/dotnet/unity.h"

struct listed {
    const char *name;
    VECTOR(uint32_t) references;
    bool is_used, is_host;
    uint32_t known; // how many others it refers to, by way of any
    uint32_t place; // in the catalogue
};

// Assemblies of one name count as one.
struct catalogue {
    struct name_set names;
    VECTOR(struct listed) list;
};

static struct listed *listed_as(struct catalogue *catalogue, const char *name)
{
    size_t place = name_set_add(&catalogue->names, name);
    if (place == catalogue->list.count)
        vector_push(&catalogue->list, (struct listed){name, .place = place});
    return &catalogue->list.items[place];
}

static void add_references(struct catalogue *catalogue, const struct heap *heap)
{
    VECTOR_EACH(assembly, &heap->program_assemblies) {
        for (uint32_t i = 0; i < assembly->reference_count; i++) {
            uint32_t place = listed_as(catalogue, assembly->references[i])->place;
            struct listed *listed = listed_as(catalogue, assembly->name);
            vector_push(&listed->references, place);
        }
    }
}

// By place, with the assembly itself. The caller frees it.
static bool *find_known(const struct catalogue *catalogue, uint32_t start, uint32_t *count)
{
    bool *is_known = memory_new(catalogue->list.count, sizeof *is_known);
    VECTOR(uint32_t) found = {0};
    vector_push(&found, start);
    is_known[start] = true;
    for (size_t i = 0; i < found.count; i++) {
        VECTOR_EACH(place, &catalogue->list.items[found.items[i]].references) {
            if (!is_known[*place])
                vector_push(&found, *place);
            is_known[*place] = true;
        }
    }
    *count = found.count;
    vector_free(&found);
    return is_known;
}

static void mark_host(struct catalogue *catalogue, const char *name)
{
    uint32_t count;
    bool *is_known = find_known(catalogue, listed_as(catalogue, name)->place, &count);
    VECTOR_EACH(listed, &catalogue->list)
        listed->is_host |= is_known[listed->place];
    free(is_known);
}

static const char *assembly_of(struct heap *heap, struct heap_type *type)
{
    return type_is_users(heap, type) ? type->assembly.name : NULL;
}

static size_t mark_used(struct catalogue *catalogue, struct heap *heap)
{
    for (size_t i = 0; i < heap->types.count; i++) {
        const char *name = assembly_of(heap, heap->types.items[i]);
        if (name)
            listed_as(catalogue, name);
    }
    VECTOR_EACH(root, &heap->roots)
        if (root->assembly)
            listed_as(catalogue, root->assembly);
    // Until now nothing else was listed. A mod may also have nothing but handlers of events.
    VECTOR_EACH(assembly, &heap->program_assemblies)
        listed_as(catalogue, assembly->name);
    VECTOR_EACH(listed, &catalogue->list)
        listed->is_used = listed->place < MAX_ASSEMBLIES;
    return catalogue->list.count;
}

COMPARATOR(compare_listed, struct listed, DESCENDING(is_host) || ASCENDING(known) || BY_TEXT(name))

static void number_assemblies(struct assembly_rule *rule, const struct catalogue *catalogue)
{
    VECTOR(struct listed) used = {0};
    VECTOR_EACH(listed, &catalogue->list) {
        if (!listed->is_used)
            continue;
        free(find_known(catalogue, listed->place, &listed->known));
        vector_push(&used, *listed);
    }
    vector_sort(&used, compare_listed);
    size_t none = rule->none = used.count + 1;
    rule->names = memory_new(none + 1, sizeof *rule->names);
    rule->is_host = memory_new(none + 1, sizeof *rule->is_host);
    rule->knows = memory_new(none * none, sizeof *rule->knows);
    for (size_t number = 1; number < none; number++) {
        struct listed *listed = &used.items[number - 1];
        rule->names[number] = listed->name;
        rule->is_host[number] = listed->is_host;
        *map_at(&rule->numbers, hash_text(listed->name)) = number;
        bool *is_known = find_known(catalogue, listed->place, &listed->known);
        for (size_t other = 1; other < none; other++)
            rule->knows[number * none + other] = is_known[used.items[other - 1].place];
        free(is_known);
    }
    vector_free(&used);
}

static void learn_types(struct assembly_rule *rule)
{
    const struct graph *graph = rule->graph;
    struct heap *heap = graph->heap;
    size_t count = heap->types.count;
    bool *may_be_single = memory_new(count, sizeof *may_be_single);
    rule->types = memory_new(count, sizeof *rule->types);
    for (size_t i = 0; i < count; i++) {
        struct heap_type *type = heap->types.items[i];
        bool is_delegate = type_is_delegate(heap, type);
        // Whoever declared a delegate's type has no part in what it calls.
        rule->types[i] = (struct type_origin){
            assembly_numbered(rule, is_delegate ? NULL : assembly_of(heap, type)),
            .has_handler = is_delegate || type_is_registration(type),
            .method_offset = is_delegate ? delegate_method_offset(heap, type) : 0};
        // A generic class is mostly a library's collection, even if there is one of its kind.
        may_be_single[i] = rule->types[i].assembly != rule->none &&
                           type->layout.shape == SHAPE_PLAIN && !strchr(type->name, '<');
    }
    NODE_OF_TYPES_EACH(node, graph, may_be_single) {
        uint32_t index = graph_type_index(graph, node);
        may_be_single[index] = rule->types[index].is_single = !rule->types[index].is_single;
    }
    free(may_be_single);
}

bool assembly_rule_init(struct assembly_rule *rule, const struct graph *graph)
{
    struct heap *heap = graph->heap;
    *rule = (struct assembly_rule){.graph = graph};
    heap_list_program_assemblies(heap);
    struct catalogue catalogue = {0};
    bool has_several = heap->program_assemblies.count && mark_used(&catalogue, heap) > 1;
    if (has_several) {
        add_references(&catalogue, heap);
        VECTOR_EACH(assembly, &heap->program_assemblies)
            if (assembly == heap->program_assemblies.items || assembly_is_game(assembly->name))
                mark_host(&catalogue, assembly->name);
        number_assemblies(rule, &catalogue);
        learn_types(rule);
    }
    VECTOR_EACH(listed, &catalogue.list)
        vector_free(&listed->references);
    vector_free(&catalogue.list);
    name_set_free(&catalogue.names);
    return has_several;
}

void assembly_rule_free(struct assembly_rule *rule)
{
    free((void *)rule->names);
    free(rule->is_host);
    free(rule->knows);
    free(rule->types);
    map_free(&rule->numbers);
}

assembly_t assembly_numbered(const struct assembly_rule *rule, const char *name)
{
    const uint64_t *number = name ? map_find(&rule->numbers, hash_text(name)) : NULL;
    return number ? *number : rule->none;
}

// That of its target's class, or else of its method. One that only lists others has none.
static assembly_t subscriber_of(const struct assembly_rule *rule, node_t delegate)
{
    const struct graph *graph = rule->graph;
    EDGE_EACH(edge, &graph->digraph, delegate) {
        node_t target = graph->digraph.targets[edge];
        assembly_t assembly = rule->types[graph_type_index(graph, target)].assembly;
        if (assembly != rule->none || graph_type(graph, target)->layout.shape == SHAPE_ARRAY)
            return assembly;
    }
    uint32_t offset = rule->types[graph_type_index(graph, delegate)].method_offset;
    struct object object = graph_object(graph, delegate);
    if (!offset || !object.bytes)
        return rule->none;
    return assembly_numbered(
        rule, heap_native_name(graph->heap, NATIVE_ASSEMBLY, load_u64(object.bytes + offset)));
}

// A timer's state goes with its callback.
static assembly_t handler_of(const struct assembly_rule *rule, node_t node)
{
    const struct graph *graph = rule->graph;
    if (rule->types[graph_type_index(graph, node)].method_offset)
        return subscriber_of(rule, node);
    EDGE_EACH(edge, &graph->digraph, node) {
        node_t target = graph->digraph.targets[edge];
        assembly_t assembly = rule->types[graph_type_index(graph, target)].method_offset
                                  ? subscriber_of(rule, target)
                                  : rule->none;
        if (assembly != rule->none)
            return assembly;
    }
    return rule->none;
}

assembly_t assembly_after(const struct assembly_rule *rule, assembly_t holder, node_t node)
{
    const struct type_origin *type = &rule->types[graph_type_index(rule->graph, node)];
    return assembly_of_held(rule, holder, type,
                            type->has_handler ? handler_of(rule, node) : type->assembly);
}

#include "inspector/analysis/leaks/native_owners.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/values/value.h"
#include "support/group.h"
#include "support/sort.h"

enum {
    LEAST_SHARE = 4,   // of the memory to be explained: one part in this many
    MOST_WRAPPERS = 8, // objects between an owner and the collection that it is in
};

struct charger {
    struct heap *heap;
    const struct graph *graph;
    const struct shortest_paths *paths;
    struct map finalizable;  // by address
    struct map containers;   // by type: 1 if it is none, 2 if it is one
    struct map holder_of;    // by node
    struct map field_names;  // by type and field
    struct name_set holders; // makes equal names one pointer
    VECTOR(node_t) climbed;
};

static bool is_container(struct charger *charger, node_t node)
{
    struct heap_type *type = graph_type(charger->graph, node);
    uint64_t *known = map_at(&charger->containers, type->index);
    if (!*known)
        *known = 1 + type_is_container(charger->heap, type);
    return *known == 2;
}

static const char *intern(struct charger *charger, const char *name)
{
    size_t number = name_set_add(&charger->holders, name);
    return charger->holders.names[number];
}

// The root or field that refers to `node`.
static const char *name_way_in(struct charger *charger, node_t node)
{
    const struct graph *graph = charger->graph;
    node_t parent = shortest_paths_parent(charger->paths, &charger->graph->digraph, node);
    if (parent == NO_NODE)
        return intern(charger, graph_root_name(graph, graph_root_number(graph, node)));
    edge_t edge = shortest_paths_edge(charger->paths, node);
    struct heap_type *type = graph_type(graph, parent);
    uint64_t key = (uint64_t)type->index << 32 | edge_field(graph, type, edge);
    if (!map_find(&charger->field_names, key)) {
        text_buffer slot = {0};
        const char *name;
        heap_describe_type(charger->heap, type);
        struct field field = {.name = edge_name(graph, parent, edge, &slot)};
        int length = (int)field_source_name(&field, &name);
        map_put_pointer(
            &charger->field_names, key,
            intern(charger, arena_format(&charger->heap->arena, "%s.%.*s",
                                         edge_declarer(graph, parent, edge), length, name)));
        vector_free(&slot);
    }
    return map_get_pointer(&charger->field_names, key);
}

// The next object up, if both are parts of one collection or chain.
static node_t enclosing(struct charger *charger, node_t node)
{
    node_t parent = shortest_paths_parent(charger->paths, &charger->graph->digraph, node);
    return parent != NO_NODE &&
                   (is_container(charger, parent) || graph_type_index(charger->graph, parent) ==
                                                         graph_type_index(charger->graph, node))
               ? parent
               : NO_NODE;
}

// Answers are kept, since a linked collection is as deep as it is long.
static const char *holder_of_collection(struct charger *charger, node_t node)
{
    const char *holder;
    charger->climbed.count = 0;
    while (!(holder = map_get_pointer(&charger->holder_of, node))) {
        node_t next = enclosing(charger, node);
        vector_push(&charger->climbed, node);
        if (next == NO_NODE) {
            holder = name_way_in(charger, node);
            break;
        }
        node = next;
    }
    VECTOR_EACH(passed, &charger->climbed)
        map_put_pointer(&charger->holder_of, *passed, holder);
    return holder;
}

// A handle lies in a wrapper, and that in a collection, whose field is the one to fix.
static const char *holder_of(struct charger *charger, node_t owner)
{
    node_t node = owner;
    for (int i = 0; i < MOST_WRAPPERS && node != NO_NODE;
         i++, node = shortest_paths_parent(charger->paths, &charger->graph->digraph, node)) {
        node_t collection = enclosing(charger, node);
        if (collection != NO_NODE)
            return holder_of_collection(charger, collection);
    }
    return name_way_in(charger, owner);
}

struct claim {
    const struct native_pointer *pointer;
    node_t node;
    enum owner_state state;
    unsigned rank; // the lowest wins
};

static struct claim judge(struct charger *charger, const struct native_pointer *pointer)
{
    struct claim claim = {pointer, .node = graph_node(charger->graph, pointer->object)};
    uint64_t *state = map_find(&charger->finalizable, pointer->object);
    bool has_finalizer = state;
    if (pointer->object &&
        (claim.node == NO_NODE || !shortest_paths_reach(charger->paths, claim.node)))
        claim.state = has_finalizer ? OWNER_FINALIZABLE : OWNER_DEAD;
    else if (state && *state == FINALIZER_READY)
        claim.state = OWNER_FINALIZABLE;
    // Disposing of an object cancels its finalizer, so one that has it is the likelier owner.
    claim.rank = claim.state << 2 | pointer->is_interior << 1 | !has_finalizer;
    return claim;
}

uint64_t native_owner_key(const struct native_owner *owner)
{
    uint64_t parts[] = {hash_text(owner->class_name), hash_text(owner->field), owner->state,
                        owner->holder ? hash_text(owner->holder) : 0};
    return hash_bytes(parts, sizeof parts);
}

static void charge(struct charger *charger, struct claim claim, native_owner_list *owners,
                   struct map *numbers)
{
    const struct native_memory *native = &charger->heap->native;
    const struct native_field *field = &native->fields.items[claim.pointer->field];
    const struct owned_block *block = &native->owned.items[claim.pointer->block];
    struct native_owner owner = {field->class_name, field->name, claim.state,
                                 .example = claim.pointer->object};
    if (claim.state == OWNER_LIVE)
        owner.holder = owner.example ? holder_of(charger, claim.node)
                                     : arena_format(&charger->heap->arena, "%s.%s",
                                                    field->class_name, field->name);
    struct native_owner *sum = vector_group(owners, numbers, native_owner_key(&owner));
    if (!sum->count)
        *sum = owner;
    sum->count++;
    sum->bytes += block->tally.bytes;
    sum->resident += block->tally.resident;
    sum->indirect += block->indirect;
}

static int compare_owners(const void *a, const void *b)
{
    const struct native_owner *left = a, *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    return order ? order : compare_u64(native_owner_key(left), native_owner_key(right));
}

bool native_owners_find(struct inspection *inspection, native_owner_list *owners,
                        struct error *error)
{
    const struct native_memory *native = inspection_native(inspection, error);
    if (!native || !native->pointers.count)
        return native;
    struct charger charger = {inspection->heap,
                              .paths = inspection_shortest_paths(inspection, error)};
    if (!charger.paths)
        return false;
    charger.graph = inspection->graph;
    VECTOR_EACH(finalizer, &charger.heap->finalizers)
        *map_at(&charger.finalizable, finalizer->object) = finalizer->state;
    struct map numbers = {0};
    const struct native_pointer *end = native->pointers.items + native->pointers.count;
    for (const struct native_pointer *pointer = native->pointers.items; pointer < end;) {
        struct claim best = judge(&charger, pointer);
        while (++pointer < end && pointer->block == best.pointer->block) {
            struct claim other = judge(&charger, pointer);
            best = other.rank < best.rank ? other : best;
        }
        charge(&charger, best, owners, &numbers);
    }
    vector_sort(owners, compare_owners);
    map_free(&numbers);
    map_free(&charger.finalizable);
    map_free(&charger.containers);
    map_free(&charger.holder_of);
    map_free(&charger.field_names);
    name_set_free(&charger.holders);
    vector_free(&charger.climbed);
    return true;
}

// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/leaks/destroyed.h"

#include "inspector/analysis/leaks/destroyed_references.h"
#include "support/parallel.h"

enum {
    MIB = 1 << 20,
    NOTABLE_COUNT = 20,
    EXCESSIVE_COUNT = 100,
    LEAST_GAIN = 50, // or a fifth of that, once they are excessive
    // A stale field has one, and that has a few parts.
    DIRECT_PER_OWNER = 4,
    ALL_PER_OWNER = 16,
};

static uint64_t key_of(const struct destroyed_holder *holder)
{
    return 31 * hash_text(holder->name) + hash_text(holder->assembly ? holder->assembly : "");
}

static bool is_mostly_shared(uint64_t shared, const struct destroyed_holder *first)
{
    return shared >= EXCESSIVE_COUNT || 2 * shared >= first->direct;
}

// Gives a holder those of its objects that no earlier one has, which then count as reached, and
// makes it a co-holder of an earlier one whose objects it shares. `firsts` is by node.
static void claim_direct(const struct graph *graph, struct destroyed *destroyed,
                         const struct destroyed_references *found, uint32_t number,
                         struct map *firsts)
{
    struct destroyed_holder *holders = destroyed->holders.items, *holder = &holders[number];
    struct map shared = {0};
    uint64_t most = 0, first = 0;
    VECTOR_EACH(node, &found->fields.items[number].targets) {
        if (!shortest_paths_reach(found->paths, *node)) {
            shortest_paths_add(found->paths, *node, WAY_START);
            *map_at(firsts, *node) = number;
            holder->direct++;
        } else if (++*map_at(&shared, *map_at(firsts, *node)) > most) {
            most++;
            first = *map_at(firsts, *node);
        }
    }
    map_free(&shared);
    if (most && is_mostly_shared(most, &holders[first]) &&
        !blame_has_same_holder(graph, &holder->blame, &holders[first].blame))
        vector_push(&holders[first].co_holders, blame_copy(&holder->blame));
}

static void follow(const struct graph *graph, const struct destroyed_references *found, node_t node,
                   struct destroyed_holder *holder)
{
    holder->count += node_is_destroyed(found, node);
    tally_add(&holder->kept, (struct tally){1, graph_size(graph, node)});
    EDGE_EACH(edge, &graph->digraph, node)
        shortest_paths_add(found->paths, graph->digraph.targets[edge], WAY_EDGE + edge);
}

// Goes on with the search from the holder's own objects, which start at `direct`.
static bool claim_behind(const struct graph *graph, const struct destroyed_references *found,
                         const node_t *direct, struct destroyed_holder *holder, struct error *error)
{
    node_t next = found->paths->reached;
    for (size_t i = 0; i < holder->direct; i++)
        follow(graph, found, direct[i], holder);
    for (; next < found->paths->reached; next++) {
        follow(graph, found, found->paths->order[next], holder);
        if (next % PROGRESS_STEP == 0 && !progress_advance(0, error))
            return false;
    }
    return true;
}

static void holder_free(struct destroyed_holder *holder)
{
    vector_free(&holder->blame.path.steps);
    blame_list_free(&holder->co_holders);
}

static bool divide(const struct graph *graph, const struct destroyed_references *found,
                   struct destroyed *destroyed, struct error *error)
{
    size_t count = found->fields.count;
    for (const struct destroyed_field *field = found->fields.items;
         field < found->fields.items + count; field++)
        vector_push(&destroyed->holders,
                    (struct destroyed_holder){arena_format(&destroyed->arena, "%s", field->name),
                                              field->assembly, blame_copy(&field->blame),
                                              .owners = field->owners});
    const node_t *direct = found->paths->order + found->paths->reached;
    struct map firsts = {0};
    for (uint32_t i = 0; i < count; i++)
        claim_direct(graph, destroyed, found, i, &firsts);
    map_free(&firsts);
    for (size_t i = 0; i < count; i++) {
        struct destroyed_holder *holder = &destroyed->holders.items[i];
        if (!claim_behind(graph, found, direct, holder, error))
            return false;
        direct += holder->direct;
        destroyed->count += holder->count;
        tally_add(&destroyed->kept, holder->kept);
        // Of two fields with the same objects, the other may come first in the next look.
        *map_at(&destroyed->counts, key_of(holder)) =
            holder->count + found->fields.items[i].targets.count - holder->direct;
        if (!holder->count)
            holder_free(holder);
    }
    vector_filter(holder, &destroyed->holders, holder->count);
    return true;
}

COMPARATOR(compare_holders, struct destroyed_holder,
           (order = (left->gained < right->gained) - (left->gained > right->gained)) ||
               DESCENDING(count) || DESCENDING(kept.bytes) || BY_TEXT(name))

bool destroyed_find(struct inspection *inspection, struct destroyed *destroyed, struct error *error)
{
    *destroyed = (struct destroyed){0};
    struct destroyed_references found;
    bool succeeded = destroyed_references_find(inspection, &found, error) &&
                     (!found.fields.count || divide(inspection->graph, &found, destroyed, error));
    destroyed_references_free(&found);
    vector_sort(&destroyed->holders, compare_holders);
    return succeeded;
}

void destroyed_compare(struct destroyed *destroyed, const struct destroyed *earlier)
{
    destroyed->is_compared = true;
    destroyed->gained = (int64_t)(destroyed->count - earlier->count);
    VECTOR_EACH(holder, &destroyed->holders) {
        const uint64_t *before = map_find(&earlier->counts, key_of(holder));
        holder->gained =
            (int64_t)(*map_find(&destroyed->counts, key_of(holder)) - (before ? *before : 0));
        if (holder->gained > (int64_t)holder->count)
            holder->gained = (int64_t)holder->count;
    }
    vector_sort(&destroyed->holders, compare_holders);
}

void destroyed_free(struct destroyed *destroyed)
{
    VECTOR_EACH(holder, &destroyed->holders)
        holder_free(holder);
    vector_free(&destroyed->holders);
    map_free(&destroyed->counts);
    arena_free(&destroyed->arena);
}

// A stale field in each of many live objects is bounded by their number.
static bool accumulates(const struct destroyed_holder *holder)
{
    return holder->direct >= DIRECT_PER_OWNER * holder->owners ||
           holder->count >= ALL_PER_OWNER * holder->owners;
}

bool destroyed_is_notable(const struct destroyed_holder *holder)
{
    return holder->count >= NOTABLE_COUNT || holder->kept.bytes >= 4 * (uint64_t)MIB;
}

bool destroyed_is_excessive(const struct destroyed_holder *holder)
{
    return (holder->count >= EXCESSIVE_COUNT && accumulates(holder)) ||
           holder->kept.bytes >= 16 * (uint64_t)MIB;
}

bool destroyed_is_growing(const struct destroyed_holder *holder)
{
    return accumulates(holder) &&
           holder->gained >= (destroyed_is_excessive(holder) ? LEAST_GAIN / 5 : LEAST_GAIN);
}

bool destroyed_explains(const struct graph *graph, const struct destroyed_holder *holder,
                        const struct blame *blame, const char *assembly, uint64_t bytes)
{
    if (!blame->path.root ||
        (assembly && holder->assembly && strcmp(assembly, holder->assembly) != 0))
        return false;
    bool is_most = 2 * holder->kept.bytes >= bytes;
    char *name = blame_holder_name(graph, blame);
    bool is_same = strcmp(name, holder->name) == 0;
    free(name);
    if (is_same)
        return is_most || destroyed_is_excessive(holder) || destroyed_is_growing(holder);
    // The bytes may lie in a field of the destroyed object.
    VECTOR_EACH(step, &blame->path.steps)
        if (step->node == holder->blame.path.steps.items[holder->blame.holder_step].node)
            return is_most;
    return false;
}

bool destroyed_explains_growth(const struct graph *graph, const struct destroyed_holder *holder,
                               const struct growth *growth)
{
    return holder->gained > 0 && destroyed_is_notable(holder) &&
           destroyed_explains(graph, holder, &growth->blame, growth->assembly, growth->after.bytes);
}

#include "inspector/analysis/leaks/holder_growth.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/leaks/assembly_growth.h"
#include "inspector/analysis/leaks/holders.h"
#include "support/group.h"

enum {
    // The program's own class explains a holder if it has one of every so many new objects.
    OBJECTS_PER_ITEM = 16,
};

// The objects of one class that one holder has.
struct class_growth {
    uint32_t holder;
    struct growth growth;
    const struct leaf
        *leaf; // of the last inspection, where they grew the most; NULL if there are none
};

static bool add_table(struct holder_growth *growth, struct inspection *inspection,
                      struct error *error)
{
    vector_push(&growth->tables, (struct holder_table){0});
    return holder_table_take(inspection, &growth->names,
                             &growth->tables.items[growth->tables.count - 1], &growth->paths,
                             error);
}

bool holder_growth_add(struct holder_growth *growth, struct inspection *inspection,
                       struct error *error)
{
    bool succeeded = add_table(growth, inspection, error);
    holder_paths_free(&growth->paths);
    inspection_set_aside(inspection);
    return succeeded;
}

static uint64_t pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

static const struct holder_table *last_table(const struct holder_growth *growth)
{
    return &growth->tables.items[growth->tables.count - 1];
}

static const struct leaf *leaf_of(const struct holder_growth *growth, node_t node)
{
    return &last_table(growth)->leaves.items[packed_at(&growth->paths.leaf_by_node, node)];
}

static struct class_growth *class_of(const struct holder_growth *growth, node_t node)
{
    const struct leaf *leaf = leaf_of(growth, node);
    uint64_t key = pair(growth->holder_by_branch[leaf->branch], leaf->class_name);
    return &growth->classes.items[*map_find(&growth->class_numbers, key) - 1];
}

static uint64_t route_key(const struct holder_table *table, const struct leaf *leaf)
{
    return table->branches.items[leaf->branch].route ^ leaf->class_name;
}

static const struct growth *route_of(const struct holder_growth *growth, const struct leaf *leaf)
{
    uint64_t key = route_key(last_table(growth), leaf);
    return &growth->routes.items[*map_find(&growth->route_numbers, key) - 1];
}

int64_t holder_growth_around(const struct holder_growth *growth, node_t node)
{
    return growth_in_count(route_of(growth, leaf_of(growth, node)));
}

const struct growth *holder_growth_of(const struct holder_growth *growth, node_t node)
{
    uint32_t number = growth->holder_by_branch[leaf_of(growth, node)->branch];
    VECTOR_EACH(holder, &growth->holders)
        if (holder->number == number)
            return holder;
    return NULL;
}

static void tally_series(struct holder_growth *growth, const bool *is_passed_up)
{
    size_t looks = growth->tables.count;
    growth->series = memory_new(growth->holders.count * looks, sizeof *growth->series);
    VECTOR_EACH(holder, &growth->holders)
        holder->series = &growth->series[holder->number * looks];
    for (size_t look = 0; look < looks; look++) {
        const struct holder_table *table = &growth->tables.items[look];
        uint32_t *holders = holders_of_branches(table, is_passed_up);
        VECTOR_EACH(leaf, &table->leaves)
            tally_add(&growth->series[holders[leaf->branch] * looks + look], leaf->tally);
        free(holders);
    }
}

static void tally_holders(struct holder_growth *growth, const struct holder_table *table,
                          const uint32_t *holders)
{
    bool is_last = table == last_table(growth);
    VECTOR_EACH(leaf, &table->leaves) {
        uint32_t holder = holders[leaf->branch];
        struct growth *whole = &growth->holders.items[holder];
        struct class_growth *class =
            vector_group(&growth->classes, &growth->class_numbers, pair(holder, leaf->class_name));
        class->holder = holder;
        tally_add(is_last ? &whole->after : &whole->before, leaf->tally);
        tally_add(is_last ? &class->growth.after : &class->growth.before, leaf->tally);
        struct growth *route =
            vector_group(&growth->routes, &growth->route_numbers, route_key(table, leaf));
        tally_add(is_last ? &route->after : &route->before, leaf->tally);
    }
}

static bool is_of_holders_assembly(const struct holder_growth *growth, const struct leaf *leaf)
{
    return growth->holders.items[growth->holder_by_branch[leaf->branch]].assembly ==
           growth->names.list.items[leaf->assembly].text;
}

static void choose_leaves(struct holder_growth *growth)
{
    VECTOR_EACH(leaf, &last_table(growth)->leaves) {
        if (!leaf->tally.count)
            continue;
        const struct leaf **best = &class_of(growth, leaf->nearest)->leaf;
        int64_t lead =
            *best ? is_of_holders_assembly(growth, leaf) - is_of_holders_assembly(growth, *best)
                  : 1;
        if (!lead)
            lead =
                growth_in_bytes(route_of(growth, leaf)) - growth_in_bytes(route_of(growth, *best));
        if (lead ? lead > 0 : leaf->tally.bytes > (*best)->tally.bytes)
            *best = leaf;
    }
}

static void tally_roots(struct holder_growth *growth, const uint32_t *earlier_holders)
{
    const struct holder_table *first = growth->tables.items, *last = last_table(growth);
    struct map pairs = {0};
    const struct leaf **largest = memory_new(growth->names.list.count, sizeof(struct leaf *));
    VECTOR_EACH(leaf, &last->leaves) {
        uint32_t holder = growth->holder_by_branch[leaf->branch];
        uint32_t root = last->branches.items[leaf->branch].root;
        map_add(&pairs, pair(holder, root));
        tally_add(&growth->roots.items[root].after, leaf->tally);
        if (!largest[holder] || leaf->tally.bytes > largest[holder]->tally.bytes)
            largest[holder] = leaf;
    }
    VECTOR_EACH(leaf, &first->leaves) {
        uint32_t holder = earlier_holders[leaf->branch];
        uint32_t root = first->branches.items[leaf->branch].root;
        if (largest[holder] && !map_find(&pairs, pair(holder, root)))
            root = last->branches.items[largest[holder]->branch].root;
        tally_add(&growth->roots.items[root].before, leaf->tally);
    }
    map_free(&pairs);
    free((void *)largest);
}

static bool has_multiplied(const struct class_growth *class)
{
    return growth_in_count(&class->growth) > 0 && class->growth.after.count > 1;
}

// The program's own class says the most, if it is a fair part of what is new.
static bool is_significant_user_class(const struct holder_growth *growth,
                                      const struct class_growth *class)
{
    const struct graph *graph = growth->paths.graph;
    struct heap_type *type = graph_type(graph, class->leaf->nearest);
    return has_multiplied(class) &&
           OBJECTS_PER_ITEM * growth_in_count(&class->growth) >=
               growth_in_count(&growth->holders.items[class->holder]) &&
           type->layout.shape == SHAPE_PLAIN && !type_is_generated(type) &&
           type_is_users(graph->heap, type);
}

static bool is_better_example(const struct holder_growth *growth, const struct class_growth *class,
                              const struct class_growth *best)
{
    if (!best)
        return true;
    int order = is_significant_user_class(growth, class) - is_significant_user_class(growth, best);
    return order ? order > 0 : growth_in_bytes(&class->growth) > growth_in_bytes(&best->growth);
}

// The items are the first thing behind the holder that has multiplied. If none has, an array grew.
static struct blame blame_holder(const struct holder_growth *growth,
                                 const struct class_growth *example)
{
    const struct graph *graph = growth->paths.graph;
    struct path path =
        path_from_roots(graph, growth->paths.ownership->paths, example->leaf->nearest);
    const struct step *steps = path.steps.items;
    size_t holder_step = 0;
    while (class_of(growth, steps[holder_step].node)->holder != example->holder)
        holder_step++;
    size_t step = holder_step;
    while (step < path.steps.count &&
           (!has_multiplied(class_of(growth, steps[step].node)) ||
            (step + 1 < path.steps.count &&
             type_is_container(graph->heap, graph_type(graph, steps[step].node)))))
        step++;
    enum root_kind kind = path.root->kind;
    struct blame blame = blame_path(graph, path, !holder_step && kind == ROOT_HANDLE ? 0 : step);
    blame.holder_step = holder_step;
    if (!holder_step && kind >= ROOT_STACK && !blame.pattern)
        blame.pattern = PATTERN_THREAD;
    return blame;
}

// A root takes the blame of the holder that grew the most under it.
static void explain(struct holder_growth *growth)
{
    size_t count = growth->names.list.count;
    const struct class_growth **examples = memory_new(count, sizeof(struct class_growth *));
    uint32_t *holder_by_root = memory_new(count, sizeof *holder_by_root);
    struct growth *holders = growth->holders.items;
    VECTOR_EACH(class, &growth->classes)
        if (class->leaf && growth_has_changed(&holders[class->holder]) &&
            is_better_example(growth, class, examples[class->holder]))
            examples[class->holder] = class;
    for (size_t i = 0; i < count; i++) {
        if (!examples[i])
            continue;
        holders[i].blame = blame_holder(growth, examples[i]);
        holders[i].example.name = graph_type(growth->paths.graph, examples[i]->leaf->nearest)->name;
        holders[i].example.count = examples[i]->growth.after.count;
        holders[i].example.gained = growth_in_count(&examples[i]->growth);
        holders[i].example.is_users = is_significant_user_class(growth, examples[i]);
        if (!holders[i].blame.holder_step)
            holders[i].name = holders[i].blame.path.root->name;
        uint32_t root = last_table(growth)->branches.items[examples[i]->leaf->branch].root;
        if (growth_in_bytes(&holders[i]) > growth_in_bytes(&holders[holder_by_root[root]]))
            holder_by_root[root] = i;
    }
    for (size_t i = 0; i < count; i++)
        if (holder_by_root[i] && growth_in_bytes(&growth->roots.items[i]) > 0)
            growth->roots.items[i].blame = blame_holder(growth, examples[holder_by_root[i]]);
    free((void *)examples);
    free(holder_by_root);
}

bool holder_growth_finish(struct holder_growth *growth, struct inspection *inspection,
                          struct error *error)
{
    if (!add_table(growth, inspection, error))
        return false;
    const struct holder_table *first = growth->tables.items, *last = last_table(growth);
    bool *is_passed_up = holders_choose(&growth->names, first, last);
    uint32_t *earlier_holders = holders_of_branches(first, is_passed_up);
    growth->holder_by_branch = holders_of_branches(last, is_passed_up);
    // Until they are sorted, both lists go by the number of the name.
    VECTOR_EACH(name, &growth->names.list) {
        vector_push(&growth->holders, (struct growth){.name = name->text,
                                                      .number = growth->holders.count,
                                                      .is_passing = name->is_passing});
        vector_push(&growth->roots, (struct growth){.name = name->text});
    }
    tally_holders(growth, first, earlier_holders);
    tally_holders(growth, last, growth->holder_by_branch);
    tally_roots(growth, earlier_holders);
    tally_series(growth, is_passed_up);
    assembly_growth_find(growth, earlier_holders);
    choose_leaves(growth);
    explain(growth);
    ownership_destroy(growth->paths.ownership);
    growth->paths.ownership = NULL;
    growth_list_sort(&growth->holders);
    growth_list_sort(&growth->roots);
    free(earlier_holders);
    free(is_passed_up);
    return true;
}

void holder_growth_free(struct holder_growth *growth)
{
    VECTOR_EACH(table, &growth->tables)
        holder_table_free(table);
    vector_free(&growth->tables);
    holder_names_free(&growth->names);
    holder_paths_free(&growth->paths);
    growth_list_free(&growth->holders);
    growth_list_free(&growth->roots);
    vector_free(&growth->assemblies);
    free(growth->assembly_series);
    free(growth->series);
    free(growth->holder_by_branch);
    vector_free(&growth->classes);
    map_free(&growth->class_numbers);
    vector_free(&growth->routes);
    map_free(&growth->route_numbers);
}

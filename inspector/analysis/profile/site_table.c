#include "inspector/analysis/profile/site_table.h"

#include "support/group.h"

enum {
    // Each has sites of its own, so a program that keeps starting threads must not add them for
    // ever.
    MAX_COUNTED_THREADS = 512,
};

void site_table_free(struct site_table *table)
{
    vector_free(&table->kinds);
    stack_table_free(&table->stacks);
    vector_free(&table->sites);
    map_free(&table->kind_by_key);
    map_free(&table->place_by_key);
    map_free(&table->site_by_key);
}

uint32_t site_table_kind(struct site_table *table, const struct heap_type *type, uint64_t size,
                         enum allocation_route route)
{
    uint64_t magnitude = __builtin_clzll(size | 1);
    struct object_kind *kind = vector_group(&table->kinds, &table->kind_by_key,
                                            (uint64_t)type->index << 8 | magnitude << 2 | route);
    kind->type = type;
    kind->route = route;
    return kind - table->kinds.items;
}

uint32_t site_table_site(struct site_table *table, struct heap *heap, uint32_t thread,
                         const struct sampled_allocation *allocation)
{
    uint32_t kind = site_table_kind(table, allocation->type, allocation->size, allocation->route);
    uint32_t stack = stack_table_add(&table->stacks, &heap->arena, allocation->frames.items,
                                     allocation->frames.count, allocation->is_stack_cut);
    uint64_t *place = map_at(&table->place_by_key, (uint64_t)kind << 32 | stack);
    *place = *place ? *place : table->place_by_key.count;
    struct site_sums *site =
        vector_group(&table->sites, &table->site_by_key, *place << 32 | thread);
    site->kind = kind;
    site->stack = stack;
    site->thread = thread;
    return site - table->sites.items;
}

uint32_t site_table_count_thread(struct site_table *table)
{
    return table->counted_threads < MAX_COUNTED_THREADS ? ++table->counted_threads : 0;
}

void site_table_uncount_thread(struct site_table *table, uint32_t thread)
{
    table->has_uncounted_threads = true;
    if (!thread)
        return;
    VECTOR_EACH(site, &table->sites)
        if (site->thread == thread)
            site->thread = 0;
}

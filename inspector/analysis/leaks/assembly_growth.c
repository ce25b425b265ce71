#include "inspector/analysis/leaks/assembly_growth.h"

#include "support/group.h"

// What one assembly has in one holder.
struct part {
    uint32_t holder, assembly;
    int64_t change;
};

struct parts {
    VECTOR(struct part) list;
    struct map numbers;
};

static void add_parts(struct parts *parts, const struct holder_table *table,
                      const uint32_t *holders, int64_t sign)
{
    VECTOR_EACH(leaf, &table->leaves) {
        uint32_t holder = holders[leaf->branch];
        struct part *part =
            vector_group(&parts->list, &parts->numbers, (uint64_t)holder << 32 | leaf->assembly);
        *part =
            (struct part){holder, leaf->assembly, part->change + sign * (int64_t)leaf->tally.bytes};
    }
}

// An event has subscribers from many mods, so it is the change that counts, and not the size.
static void name_assemblies_of_holders(struct holder_growth *growth,
                                       const uint32_t *earlier_holders)
{
    struct parts parts = {0};
    add_parts(&parts, growth->tables.items, earlier_holders, -1);
    add_parts(&parts, &growth->tables.items[growth->tables.count - 1], growth->holder_by_branch, 1);
    int64_t *most = memory_new(growth->holders.count, sizeof *most);
    VECTOR_EACH(part, &parts.list) {
        struct growth *holder = &growth->holders.items[part->holder];
        int64_t whole = growth_in_bytes(holder), change = whole < 0 ? -part->change : part->change;
        if (change <= most[part->holder] || 2 * change <= llabs(whole))
            continue;
        most[part->holder] = change;
        holder->assembly = part->assembly ? growth->names.list.items[part->assembly].text : NULL;
    }
    free(most);
    vector_free(&parts.list);
    map_free(&parts.numbers);
}

static void tally_assemblies(struct holder_growth *growth)
{
    size_t looks = growth->tables.count;
    struct map numbers = {0};
    VECTOR_EACH(table, &growth->tables)
        VECTOR_EACH(leaf, &table->leaves)
            vector_group(&growth->assemblies, &numbers, leaf->assembly)->number = leaf->assembly;
    growth->assembly_series = memory_new(numbers.count * looks, sizeof(struct tally));
    for (size_t look = 0; look < looks; look++)
        VECTOR_EACH(leaf, &growth->tables.items[look].leaves)
            tally_add(
                &growth->assembly_series[(*map_find(&numbers, leaf->assembly) - 1) * looks + look],
                leaf->tally);
    VECTOR_EACH(assembly, &growth->assemblies) {
        assembly->name = growth->names.list.items[assembly->number].text;
        assembly->series = &growth->assembly_series[(assembly - growth->assemblies.items) * looks];
        assembly->before = assembly->series[0];
        assembly->after = assembly->series[looks - 1];
    }
    growth_list_sort(&growth->assemblies);
    VECTOR_EACH(assembly, &growth->assemblies)
        assembly->assembly = assembly->number ? assembly->name : NULL;
    map_free(&numbers);
}

void assembly_growth_find(struct holder_growth *growth, const uint32_t *earlier_holders)
{
    if (!growth->tables.items[growth->tables.count - 1].has_several_assemblies)
        return;
    name_assemblies_of_holders(growth, earlier_holders);
    VECTOR_EACH(table, &growth->tables)
        growth->lacks_earlier_assemblies |= !table->has_assemblies;
    if (!growth->lacks_earlier_assemblies)
        tally_assemblies(growth);
}

#include "target-runtime/src/mutator/side_table.h"

#include "target-runtime/src/object.h"

#define AHEAD 32 /* entries, whose places in the map are fetched early */

size_t *tenure_side_find(const struct side_table *table, const void *object)
{
    struct address_entry *entry = tenure_addresses_find(&table->numbers, object, NULL);
    return entry ? &entry->number : NULL;
}

bool tenure_side_add(struct side_table *table, const void *object, size_t number)
{
    if (!TABLE_HAS_ROOM(table->entries) || !tenure_addresses_add(&table->numbers, object, number))
        return false;
    TABLE_PUSH(table->entries, (struct side_entry){.object = (void *)object});
    return true;
}

static void follow_objects(struct side_table *table, root_updater *survivor, size_t first)
{
    for (size_t i = first; i < table->entries.count; i++) {
        struct side_entry *entry = &table->entries.items[i];
        void *object = survivor(entry->object);
        *entry = (struct side_entry){object, object == entry->object ? NULL : entry->object, 0};
    }
}

static void forget_old_addresses(struct side_table *table, size_t first)
{
    for (size_t i = first; i < table->entries.count; i++) {
        struct side_entry *entry = &table->entries.items[i];
        if (i + AHEAD < table->entries.count && entry[AHEAD].left)
            tenure_addresses_prefetch(&table->numbers, entry[AHEAD].left);
        if (!entry->left)
            continue;
        struct address_entry *old = tenure_addresses_find(&table->numbers, entry->left, NULL);
        entry->number = old->number;
        tenure_addresses_remove(&table->numbers, old);
    }
}

size_t tenure_side_update(struct side_table *table, root_updater *survivor, bool young_only)
{
    size_t first = young_only ? table->old_count : 0;
    follow_objects(table, survivor, first);
    forget_old_addresses(table, first);
    struct side_entry *entries = table->entries.items;
    size_t kept = first;
    size_t dead_sum = 0;
    table->old_count = first;
    for (size_t i = first; i < table->entries.count; i++) {
        if (i + AHEAD < table->entries.count && entries[i + AHEAD].left &&
            entries[i + AHEAD].object)
            tenure_addresses_prefetch(&table->numbers, entries[i + AHEAD].object);
        struct side_entry entry = entries[i];
        if (!entry.object) {
            dead_sum += entry.number;
            continue;
        }
        if (entry.left)
            tenure_addresses_add(&table->numbers, entry.object, entry.number);
        if (in_nursery(entry.object)) {
            entries[kept++] = entry;
        } else {
            entries[kept++] = entries[table->old_count];
            entries[table->old_count++] = entry;
        }
    }
    table->entries.count = kept;
    if (!young_only)
        tenure_addresses_shrink(&table->numbers);
    return dead_sum;
}

void tenure_side_free(struct side_table *table)
{
    tenure_addresses_free(&table->numbers);
    *table = (struct side_table){0};
}

#include "inspector/decoder/mono/containers.h"

#include "support/sort.h"

enum {
    WORDS_PER_READ = 1 << 16,
    // Mono rehashes at two entries for each bucket, so a table far denser than that is damaged.
    MAX_HASH_LOAD = 16,
    MAX_CHAIN_LENGTH = 1 << 14,
};

bool mono_may_be_readable(struct mono *mono, struct range range)
{
    uint8_t last = 0;
    return range_size(range) <= WORDS_PER_READ * WORD_SIZE ||
           target_read_touched(mono->base.target, range.end - 1, &last, 1);
}

bool mono_read_words(struct mono *mono, address_t start, uint64_t count, address_list *words)
{
    if (count > MAX_LIST_LENGTH ||
        !mono_may_be_readable(mono, (struct range){start, start + count * WORD_SIZE}))
        return false;
    for (uint64_t done = 0; done < count;) {
        size_t wanted = min_u64(count - done, WORDS_PER_READ);
        vector_reserve(words, words->count + wanted);
        size_t bytes = target_read(mono->base.target, start + done * WORD_SIZE,
                                   words->items + words->count, wanted * WORD_SIZE);
        words->count += bytes / WORD_SIZE;
        if (bytes < wanted * WORD_SIZE)
            return false;
        done += wanted;
    }
    return true;
}

bool mono_read_counted(struct mono *mono, address_t structure, struct member data,
                       struct member count, address_list *words)
{
    uint64_t faults = fault_count(mono);
    return mono_read_words(mono, peek(mono, structure, data), peek(mono, structure, count),
                           words) &&
           fault_count(mono) == faults;
}

bool mono_read_pointer_array(struct mono *mono, address_t array, address_list *words)
{
    const struct container_layout *layout = &mono->layout.container;
    return !array || (peek(mono, array, layout->pointer_array.len) <= MAX_TYPES &&
                      mono_read_counted(mono, array, layout->pointer_array.pdata,
                                        layout->pointer_array.len, words));
}

// Each node is compared with the one half-way along, which finds a cycle on its second lap at the
// latest and needs no table.
bool mono_follow_chain(address_t node, link_reader *read_link, void *context, address_list *nodes)
{
    size_t first = nodes->count;
    while ((node &= ~(address_t)POINTER_TAG_MASK)) {
        size_t length = nodes->count - first;
        if (length >= MAX_LIST_LENGTH || (length && nodes->items[first + length / 2] == node))
            return false;
        address_t following;
        if (!read_link(context, node, &following))
            return false;
        vector_push(nodes, node);
        node = following;
    }
    return true;
}

struct linked_by {
    struct mono *mono;
    struct member next;
};

static bool read_member_link(void *context, address_t node, address_t *next)
{
    const struct linked_by *list = context;
    uint64_t faults = fault_count(list->mono);
    *next = peek(list->mono, node, list->next);
    return fault_count(list->mono) == faults;
}

bool mono_read_chain(struct mono *mono, address_t first, struct member next, address_list *nodes)
{
    return mono_follow_chain(first, read_member_link, &(struct linked_by){mono, next}, nodes);
}

static void drop_nulls(address_list *words)
{
    vector_filter(word, words, *word);
}

// All the chains advance together, in the order of their addresses, so that a table too big for the
// page cache costs a read for each page and not for each entry.
bool mono_read_hash(struct mono *mono, address_t table, const struct hash_layout *layout,
                    address_list *entries)
{
    address_list level = {0};
    uint64_t faults = fault_count(mono);
    bool is_whole = !table || mono_read_counted(mono, table, layout->table, layout->size, &level);
    size_t limit = MAX_CHAIN_LENGTH + MAX_HASH_LOAD * level.count;
    drop_nulls(&level);
    for (size_t depth = 0; level.count && depth < MAX_CHAIN_LENGTH && entries->count < limit;
         depth++) {
        addresses_sort_unique(&level);
        VECTOR_EACH(entry, &level) {
            vector_push(entries, *entry);
            *entry = peek(mono, *entry, layout->next);
        }
        drop_nulls(&level);
    }
    is_whole &= !level.count && fault_count(mono) == faults;
    vector_free(&level);
    addresses_sort_unique(entries);
    return is_whole;
}

bool mono_read_object_hash_values(struct mono *mono, address_t table, address_list *values)
{
    const struct hash_layout *chained = &mono->layout.container.object_hash.chained;
    bool is_whole = true;
    if (chained->table.exists) {
        is_whole = mono_read_hash(mono, table, chained, values);
        VECTOR_EACH(entry, values)
            *entry = peek(mono, *entry, chained->value);
    } else if (table) {
        is_whole = mono_read_counted(mono, table, mono->layout.container.object_hash.values,
                                     chained->size, values);
    }
    drop_nulls(values);
    return is_whole;
}

bool mono_read_domains(struct mono *mono, address_list *domains)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    bool is_whole = mono_read_words(mono, peek_variable(mono, layout->domain.list),
                                    peek_variable(mono, layout->domain.count), domains);
    drop_nulls(domains);
    return is_whole;
}

address_t mono_domain_memory(struct mono *mono, address_t domain)
{
    struct member manager = mono->layout.metadata.domain.memory_manager;
    return manager.exists ? peek(mono, domain, manager) : domain;
}

bool mono_list_vtables(struct mono *mono, address_t domain, address_list *vtables)
{
    return mono_read_pointer_array(
        mono, peek(mono, mono_domain_memory(mono, domain), mono->layout.metadata.domain.vtables),
        vtables);
}

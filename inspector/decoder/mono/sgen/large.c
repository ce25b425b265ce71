#include "inspector/decoder/mono/sgen/internal.h"
#include "support/sort.h"

enum {
    MARK_BIT = 1,
    MAX_LARGE_HEADER_SIZE = 64,
    OLD_GENERATION = 1,
};

void sgen_forget_large_objects(struct known_large_objects *known)
{
    vector_free(&known->entries);
    vector_free(&known->objects);
    known->version = 0;
    known->readings++;
}

// Not through the page cache, since it is asked twice while the target may be running.
static uint64_t current_version(struct mono *mono)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    struct variable flag = layout->concurrent_in_progress;
    uint64_t generation, majors, is_marking;
    if (!peek_uncached(mono, layout->generation.address, layout->generation.shape, &generation) ||
        !peek_uncached(mono, layout->stats.address, layout->major_count, &majors) ||
        !peek_uncached(mono, flag.address, flag.shape, &is_marking) || generation == OLD_GENERATION)
        return 0;
    return 1 + 2 * majors + (is_marking != 0);
}

// The chain is taken to end where the known part of it starts.
static bool read_header(void *context, address_t header, address_t *next)
{
    struct mono *mono = context;
    struct known_large_objects *known = &sgen_of(mono)->large;
    const struct space_layout *layout = &sgen_layout(mono)->space;
    uint8_t bytes[MAX_LARGE_HEADER_SIZE];
    uint32_t size = layout->large.data.offset;
    if (size > sizeof bytes || layout->large.size.offset + WORD_SIZE > size ||
        layout->large.next.offset + WORD_SIZE > size ||
        target_read(mono->base.target, header, bytes, size) < size)
        return false;
    uint64_t object_size = member_load(layout->large.size, bytes) & ~(uint64_t)MARK_BIT;
    vector_push(&known->objects, (struct large_object){header + size, object_size});
    *next = member_load(layout->large.next, bytes);
    if (known->entries.count && *next == known->entries.items[0])
        *next = 0;
    return true;
}

static bool add_new_objects(struct mono *mono)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_list entries = {0}, *known = &sgen_of(mono)->large.entries;
    bool is_whole = true;
    if (layout->large.array_list.address)
        is_whole = sgen_read_array_list(mono, layout->large.array_list.address, &entries);
    else
        vector_push(&entries, peek_variable(mono, layout->large.chain));
    // An entry of the array is a chain of one, since its header has no link.
    address_list headers = {0};
    for (size_t i = 0; i < entries.count; i++, headers.count = 0)
        if (i >= known->count || entries.items[i] != known->items[i])
            is_whole &= mono_follow_chain(entries.items[i], read_header, mono, &headers);
    vector_free(&headers);
    vector_free(known);
    *known = entries;
    return is_whole;
}

// Types go only with their app domain. Unloading one changes the list of domains, and it collects
// before and after, so not even a new domain at the same address gives the same version again.
static uint64_t type_version(struct mono *mono, uint64_t collection_version)
{
    address_list state = {0};
    bool is_known = collection_version && mono_read_domains(mono, &state);
    vector_push(&state, collection_version);
    uint64_t version = hash_bytes(state.items, state.count * sizeof *state.items);
    vector_free(&state);
    return is_known ? version : 0;
}

void sgen_read_large_objects(struct mono *mono, struct heap *heap)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    struct known_large_objects *known = &sgen_of(mono)->large;
    uint64_t version = current_version(mono);
    // Unloading a domain frees objects with no collection, and then the count gives it away.
    bool is_whole = version && version == known->version && add_new_objects(mono) &&
                    known->objects.count == peek_variable(mono, layout->large.count);
    if (!is_whole) {
        sgen_forget_large_objects(known);
        is_whole = add_new_objects(mono);
    }
    known->version = is_whole && version == current_version(mono) ? version : 0;
    require_whole(heap, is_whole, "list of large objects");
    mono->base.type_version = type_version(mono, known->version);
    mono->base.large_object_version = known->version ? known->readings : 0;

    vector_sort_by_address(&known->objects);
    vector_reserve(&heap->large, known->objects.count);
    vector_append(&heap->large, &known->objects);
    heap->committed[SPACE_LARGE] = peek_variable(mono, layout->large.committed);
}

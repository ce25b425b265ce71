#include "inspector/decoder/mono/sgen/internal.h"

void sgen_read_cemented(struct mono *mono, struct heap *heap)
{
    const struct pinning_layout *layout = &sgen_layout(mono)->pinning;
    for (uint32_t i = 0; i < array_length(layout->cement_hash.shape); i++) {
        address_t entry = variable_element(layout->cement_hash, i);
        address_t object = peek(mono, entry, layout->cement_object);
        if (object && peek(mono, entry, layout->cement_count) >= SGEN_CEMENT_THRESHOLD)
            vector_push(&heap->cemented, object);
    }
}

// The indices at which the queue holds the pinned nursery objects.
static struct range nursery_entries(struct mono *mono)
{
    address_t section = peek_variable(mono, sgen_layout(mono)->space.nursery.section);
    return (struct range){peek(mono, section, sgen_layout(mono)->pinning.first_entry),
                          peek(mono, section, sgen_layout(mono)->pinning.last_entry)};
}

// Nursery addresses outside nursery_entries are candidates that came to nothing.
static bool read_entries(struct mono *mono, uint64_t count, address_list *addresses)
{
    address_t data =
        peek(mono, sgen_layout(mono)->pinning.queue.address, sgen_layout(mono)->pointer_queue.data);
    struct range nursery = sgen_nursery_range(mono), resolved = nursery_entries(mono);
    address_list entries = {0};
    bool is_whole = mono_read_words(mono, data, count, &entries);
    for (size_t i = 0; i < entries.count; i++) {
        address_t address = entries.items[i];
        if (address && (!range_contains(nursery, address) || range_contains(resolved, i)))
            vector_push(addresses, address);
    }
    vector_free(&entries);
    return is_whole;
}

static uint64_t major_collections(struct mono *mono)
{
    return peek(mono, sgen_layout(mono)->collector.stats.address,
                sgen_layout(mono)->collector.major_count);
}

// Collections are numbered in the order in which they end, so a minor one that runs during
// concurrent marking comes before the major one around it.
static uint64_t collection_number(struct mono *mono, uint32_t generation)
{
    const struct collector_layout *layout = &sgen_layout(mono)->collector;
    uint64_t begun =
        peek(mono, layout->stats.address, layout->minor_count) + major_collections(mono);
    return begun - (generation == 0 && sgen_is_marking(mono));
}

void sgen_read_last_pins(struct mono *mono, struct heap *heap)
{
    struct pin_queue *queue = &heap->last_pins;
    uint64_t count = peek_variable(mono, sgen_layout(mono)->pinning.last_count);
    require_whole(heap, read_entries(mono, count, &queue->addresses), "pin queue");
    // Mono keeps no note of which kind came last, but only a major collection looks beyond the
    // nursery, and it always finds candidates there.
    VECTOR_EACH(address, &queue->addresses)
        if (!range_contains(heap->nursery.range, *address))
            queue->generation = 1;
    queue->collection = collection_number(mono, queue->generation);
}

address_t sgen_begin_watching_pins(struct decoder *decoder)
{
    struct mono *mono = (struct mono *)decoder;
    sgen_of(mono)->last_major_number = major_collections(mono);
    return sgen_layout(mono)->pinning.done_function;
}

bool sgen_read_pin_queue(struct decoder *decoder, struct pin_queue *queue)
{
    struct mono *mono = (struct mono *)decoder;
    const struct sgen_layout *layout = sgen_layout(mono);
    bool is_major = (int64_t)peek_variable(mono, layout->collector.generation) ==
                    layout->collector.generation_old;
    bool is_new = major_collections(mono) != sgen_of(mono)->last_major_number;
    sgen_of(mono)->last_major_number = major_collections(mono);
    // A concurrent collection comes here twice. Its first pause pins nothing in the nursery.
    if (is_major && is_new && sgen_is_marking(mono) && !range_size(nursery_entries(mono)))
        return false;
    queue->generation = is_major;
    queue->collection = collection_number(mono, queue->generation);
    uint64_t count = peek(mono, layout->pinning.queue.address, layout->pointer_queue.next_slot);
    return read_entries(mono, count, &queue->addresses);
}

#include "inspector/decoder/mono/execution/waits.h"

#include "inspector/decoder/mono/containers.h"
#include "support/sort.h"

struct lock_format mono_lock_format(const struct mono *mono)
{
    const struct execution_layout *layout = &mono->layout.execution;
    if (!layout->lock.word.exists || layout->lock.inflated < 0 || !layout->thread.small_id.exists)
        return (struct lock_format){0};
    return (struct lock_format){
        .offset = layout->lock.word.offset,
        .owner_shift = layout->lock.owner_shift,
        .depth_shift = layout->lock.nest_shift,
        .status_mask = layout->lock.status_mask,
        .inflated_bit = layout->lock.inflated,
        .depth_mask = layout->lock.nest_mask,
    };
}

address_t mono_monitor_of(struct mono *mono, address_t object)
{
    struct lock_format format = mono_lock_format(mono);
    uint64_t word = peek(mono, object, mono->layout.execution.lock.word);
    return word & format.inflated_bit ? word & ~format.status_mask : 0;
}

uint32_t mono_monitor_owner(struct mono *mono, address_t monitor)
{
    return peek(mono, monitor, mono->layout.execution.monitor.status) & MONITOR_OWNER_MASK;
}

static bool read_array(struct mono *mono, struct heap *heap, address_t array, uint64_t *room)
{
    const struct execution_layout *layout = &mono->layout.execution;
    uint64_t count = peek(mono, array, layout->monitor.count), faults = fault_count(mono);
    if (count > *room)
        return false;
    *room -= count;
    for (uint64_t i = 0; i < count && fault_count(mono) == faults; i++) {
        address_t monitor = array + layout->monitor.monitors.offset + i * layout->monitor.size;
        uint32_t owner = mono_monitor_owner(mono, monitor);
        if (owner)
            vector_push(
                &heap->execution.monitors,
                (struct monitor){monitor, owner, peek(mono, monitor, layout->monitor.nest)});
    }
    return fault_count(mono) == faults;
}

void mono_read_monitors(struct mono *mono, struct heap *heap)
{
    const struct execution_layout *layout = &mono->layout.execution;
    if (!layout->monitor.arrays.address)
        return;
    address_list arrays = {0};
    bool is_whole = mono_read_chain(mono, peek_variable(mono, layout->monitor.arrays),
                                    layout->monitor.next_array, &arrays);
    uint64_t room = MAX_LIST_LENGTH;
    for (size_t i = 0; is_whole && i < arrays.count; i++)
        is_whole = read_array(mono, heap, arrays.items[i], &room);
    require_whole(heap, is_whole, "table of monitors");
    heap->execution.has_monitors = true;
    vector_sort(&heap->execution.monitors, compare_leading_address);
    vector_free(&arrays);
}

#include "inspector/decoder/mono/sgen/internal.h"

enum {
    FIRST_BUCKET_SHIFT = 5
};

static uint64_t bucket_size(unsigned bucket)
{
    return UINT64_C(1) << (bucket + FIRST_BUCKET_SHIFT);
}

static address_t bucket_start(struct mono *mono, address_t list, unsigned bucket)
{
    return peek_word(mono, array_element(list, sgen_layout(mono)->array_list.entries, bucket));
}

bool sgen_read_array_list(struct mono *mono, address_t list, address_list *words)
{
    uint64_t faults = fault_count(mono);
    uint64_t left = peek(mono, list, sgen_layout(mono)->array_list.next_slot);
    if (left > MAX_LIST_LENGTH)
        return false;
    for (unsigned bucket = 0; left; bucket++) {
        uint64_t count = min_u64(left, bucket_size(bucket));
        if (!mono_read_words(mono, bucket_start(mono, list, bucket), count, words))
            return false;
        left -= count;
    }
    return fault_count(mono) == faults;
}

address_t sgen_array_list_slot(struct mono *mono, address_t list, uint64_t index)
{
    if (index >= peek(mono, list, sgen_layout(mono)->array_list.next_slot) ||
        index > MAX_LIST_LENGTH)
        return 0;
    unsigned bucket = 0;
    for (; index >= bucket_size(bucket); bucket++)
        index -= bucket_size(bucket);
    address_t start = bucket_start(mono, list, bucket);
    return start ? start + index * WORD_SIZE : 0;
}

bool sgen_read_pointer_queue(struct mono *mono, address_t queue, address_list *words)
{
    const struct sgen_layout *layout = sgen_layout(mono);
    return mono_read_counted(mono, queue, layout->pointer_queue.data,
                             layout->pointer_queue.next_slot, words);
}

/* Promotion and allocation-site records. */
#include "target-runtime/src/records/records.h"

#include <string.h>
#include <sys/mman.h>

#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/object.h"

/* A traced object takes far more room than a row of the other tables. */
#define ROWS_PER_TRACED 16
#define MIN_TRACED 16

struct index_entry {
    const struct tenure_descriptor *descriptor; /* NULL if the entry is unused */
    uintptr_t detail;
    size_t row;
};

/* Finds the row for a key by open addressing. It is never more than half full. */
struct row_index {
    struct index_entry *entries;
    size_t mask;
};

static struct records_state {
    size_t capacity;
    struct row_index promotion_sums;
    struct row_index sites;
} state;

static bool create_index(struct row_index *index)
{
    size_t size = 2;
    while (size < 2 * state.capacity)
        size *= 2;
    index->mask = size - 1;
    index->entries = tenure_map(size * sizeof *index->entries, PROT_READ | PROT_WRITE);
    return index->entries;
}

/* The key's row: `row_count` if it is new, or the capacity if it is new and there is no room. */
static size_t find_row(struct row_index *index, const struct tenure_descriptor *descriptor,
                       uintptr_t detail, size_t row_count)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    size_t position = ((uintptr_t)descriptor * golden_ratio + detail) * golden_ratio >> 32;
    for (;; position++) {
        struct index_entry *entry = &index->entries[position & index->mask];
        if (entry->descriptor == descriptor && entry->detail == detail)
            return entry->row;
        if (entry->descriptor)
            continue;
        if (row_count < state.capacity)
            *entry = (struct index_entry){descriptor, detail, row_count};
        return row_count;
    }
}

bool tenure_records_init(const tenure_options *options)
{
    struct tenure_records *records = &tenure_heap.records;
    state = (struct records_state){.capacity = options->record_capacity};
    tenure_follow_init(max_size(state.capacity / ROWS_PER_TRACED, MIN_TRACED));
    records->promotions_enabled = options->flags & TENURE_RECORD_PROMOTIONS;
    records->sites_enabled = options->flags & TENURE_RECORD_SITES;
    records->trace_enabled = options->flags & TENURE_RECORD_TRACE;
    if (records->promotions_enabled && !(TABLE_RESERVE(records->promotions, state.capacity) &&
                                         TABLE_RESERVE(records->promotion_sums, state.capacity) &&
                                         create_index(&state.promotion_sums)))
        return false;
    return !records->sites_enabled ||
           (TABLE_RESERVE(records->sites, state.capacity) && create_index(&state.sites));
}

void tenure_records_shutdown(void)
{
    TABLE_EACH(method, tenure_heap.records.methods) {
        free((char *)(*method)->name);
        free(*method);
    }
}

static void sum_promotion(const struct tenure_promotion *promotion)
{
    struct tenure_records *records = &tenure_heap.records;
    size_t row = find_row(&state.promotion_sums, promotion->descriptor,
                          promotion->age * 2 + promotion->tenured, records->promotion_sums.count);
    if (row == state.capacity) {
        records->promotion_sums_dropped++;
        return;
    }
    if (row == records->promotion_sums.count)
        TABLE_PUSH(records->promotion_sums,
                   (struct tenure_promotion_sum){.descriptor = promotion->descriptor,
                                                 .age = promotion->age,
                                                 .tenured = promotion->tenured});
    struct tenure_promotion_sum *sum = &records->promotion_sums.items[row];
    sum->objects++;
    sum->bytes += promotion->size;
    sum->new_plabs += promotion->placement == TENURE_IN_NEW_PLAB;
    sum->new_plab_bytes += promotion->plab_size;
    sum->outside_plab += promotion->placement == TENURE_OUTSIDE_PLAB;
}

void tenure_record_promotion(const struct tenure_promotion *promotion)
{
    struct tenure_records *records = &tenure_heap.records;
    if (records->promotions.count < state.capacity)
        TABLE_PUSH(records->promotions, *promotion);
    else
        records->promotions.items[records->promotions_dropped++ % state.capacity] = *promotion;
    sum_promotion(promotion);
}

static bool charge_site(const struct tenure_mutator *mutator, const void *object)
{
    if (mutator->frames_dropped)
        return false;
    struct tenure_records *records = &tenure_heap.records;
    struct tenure_site key = {.descriptor = descriptor_of(object)};
    if (mutator->frame_count) {
        key.method = mutator->frames[mutator->frame_count - 1].method;
        key.compiling = mutator->frames[mutator->frame_count - 1].compiling;
    }
    size_t row = find_row(&state.sites, key.descriptor, (uintptr_t)key.method + key.compiling,
                          records->sites.count);
    if (row == state.capacity)
        return false;
    if (row == records->sites.count)
        TABLE_PUSH(records->sites, key);
    records->sites.items[row].objects++;
    records->sites.items[row].bytes += size_of(object);
    return true;
}

void tenure_record_allocation(const struct tenure_mutator *mutator, void *object)
{
    struct tenure_records *records = &tenure_heap.records;
    tenure_lock();
    if (records->sites_enabled && !charge_site(mutator, object))
        records->sites_dropped++;
    if (records->trace_enabled)
        tenure_follow_allocation(object);
    tenure_unlock();
}

#include "inspector/model/heap.h"

#include "inspector/model/decoder.h"
#include "support/sort.h"

#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_GAPS = 12
};

static pthread_mutex_t gap_lock = PTHREAD_MUTEX_INITIALIZER;

struct heap *heap_create(struct decoder *decoder)
{
    struct heap *heap = memory_new(1, sizeof *heap);
    heap->decoder = decoder;
    heap->runtime_name = heap->runtime_version = heap->collector = "";
    pthread_mutex_init(&heap->type_lock, NULL);
    return heap;
}

void heap_destroy(struct heap *heap)
{
    if (!heap)
        return;
    VECTOR_EACH(thread, &heap->threads) {
        vector_free(&thread->frames);
        vector_free(&thread->working_values);
        vector_free(&thread->mutexes);
    }
    VECTOR_EACH(gap, &heap->gaps)
        free((char *)*gap);
    vector_free(&heap->nursery.runs);
    vector_free(&heap->nursery.fragments);
    vector_free(&heap->nursery.tlabs);
    vector_free(&heap->blocks);
    vector_free(&heap->large);
    vector_free(&heap->outside_headers);
    vector_free(&heap->outside_marks);
    vector_free(&heap->counters);
    vector_free(&heap->threads);
    vector_free(&heap->roots);
    vector_free(&heap->handles);
    vector_free(&heap->finalizers);
    vector_free(&heap->cemented);
    vector_free(&heap->cards);
    vector_free(&heap->last_pins.addresses);
    vector_free(&heap->areas);
    native_memory_free(&heap->native);
    source_lines_free(&heap->lines);
    vector_free(&heap->execution.monitors);
    vector_free(&heap->execution.callbacks);
    vector_free(&heap->execution.children);
    vector_free(&heap->execution.sync_calls);
    vector_free(&heap->records.promotions);
    vector_free(&heap->records.promotion_sums);
    vector_free(&heap->records.sites);
    vector_free(&heap->records.methods);
    vector_free(&heap->records.trace_events);
    vector_free(&heap->descriptors);
    vector_free(&heap->statics);
    vector_free(&heap->domains);
    vector_free(&heap->loaded_classes);
    vector_free(&heap->defined_classes);
    vector_free(&heap->program_assemblies);
    vector_free(&heap->native_names);
    map_free(&heap->native_name_by_key);
    vector_free(&heap->types);
    vector_free(&heap->gaps);
    map_free(&heap->type_by_key);
    name_set_free(&heap->classes);
    pthread_mutex_destroy(&heap->type_lock);
    arena_free(&heap->arena);
    free(heap);
}

void heap_add_gap(struct heap *heap, const char *format, ...)
{
    char gap[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(gap, sizeof gap, format, arguments);
    va_end(arguments);
    // Whoever met the failure can only guess at its cause, and would blame a file or damage.
    struct error departure;
    if (heap->decoder && heap->decoder->target &&
        target_lost_reads(heap->decoder->target, &departure))
        snprintf(gap, sizeof gap, "%.900s, and not everything had been read yet", departure.cause);

    pthread_mutex_lock(&gap_lock);
    bool is_wanted = heap->gaps.count < MAX_GAPS;
    VECTOR_EACH(known, &heap->gaps)
        is_wanted = is_wanted && strcmp(*known, gap) != 0;
    // Not in the arena, which another thread may be using under the type lock.
    if (is_wanted)
        vector_push(&heap->gaps, memory_format("%s", gap));
    pthread_mutex_unlock(&gap_lock);
}

void heap_set_lack(struct heap *heap, unsigned parts, enum lack why)
{
    heap->lacks |= parts;
    for (unsigned i = 0; i < PART_COUNT; i++)
        if (parts >> i & 1)
            heap->lack_by_part[i] = why;
}

bool heap_locate(const struct heap *heap, address_t address, enum space *space, size_t *index)
{
    *space = SPACE_NURSERY;
    *index = 0;
    if (range_contains(heap->nursery.range, address))
        return true;

    *space = SPACE_MAJOR;
    *index = vector_count_starting_by(&heap->blocks, address) - 1;
    if (*index < heap->blocks.count &&
        address - heap->blocks.items[*index] < heap->block_format.size)
        return true;

    *space = SPACE_LARGE;
    *index = vector_count_starting_by(&heap->large, address) - 1;
    return *index < heap->large.count &&
           address - heap->large.items[*index].address < heap->large.items[*index].size;
}

// Names, threads and conservative roots.
#include "inspector/decoder/common.h"

#include "inspector/decoder/signals.h"

enum {
    WORD_SIZE = sizeof(uint64_t),
    SCAN_WORDS = 8192, // read at a time
    CACHED_SCAN_SIZE = 16384,
    WORKING_WORDS = 128, // enough for the frame of an unoptimised barrier and of its caller
    MAX_GUARD_SIZE = 64 << 10,
    MAX_SCANNED_ROOTS = 1 << 25,
};

const char *decoder_read_name(struct decoder *decoder, struct heap *heap, address_t address)
{
    text_buffer raw = {0};
    const char *name = NULL;
    if (address && reader_string(decoder->reader, address, MAX_NAME_LENGTH, &raw))
        name = text_name(&heap->arena, text_string(&raw), raw.count, 1);
    vector_free(&raw);
    return name;
}

void decoder_offer_root(struct heap *heap, struct root root)
{
    enum space space;
    size_t index;
    if (root.is_conservative)
        root.value = conservative_target(&heap->objects.values, root.value);
    if (root.value && heap_locate(heap, root.value, &space, &index))
        vector_push(&heap->roots, root);
}

// From the lowest address in any space to the highest.
static struct range heap_bounds(const struct heap *heap)
{
    struct range bounds = heap->nursery.range;
    if (heap->blocks.count) {
        address_t last = heap->blocks.items[heap->blocks.count - 1];
        bounds.start = min_u64(bounds.start, heap->blocks.items[0]);
        bounds.end = max_u64(bounds.end, last + heap->block_format.size);
    }
    if (heap->large.count) {
        struct large_object last = heap->large.items[heap->large.count - 1];
        bounds.start = min_u64(bounds.start, heap->large.items[0].address);
        bounds.end = max_u64(bounds.end, last.address + last.size);
    }
    return bounds;
}

// Returns how many bytes it could read.
static size_t read_scanned(struct decoder *decoder, address_t start, uint64_t *words, size_t size,
                           bool may_be_sparse)
{
    if (may_be_sparse)
        return target_read_touched(decoder->target, start, memset(words, 0, size), size);
    // Unwinding has usually brought a stack into the cache.
    uint64_t faults = decoder->reader->faults;
    if (size <= CACHED_SCAN_SIZE && reader_bytes(decoder->reader, start, words, size))
        return size;
    decoder->reader->faults = faults;
    return target_read(decoder->target, start, words, size);
}

static void scan_words(struct decoder *decoder, struct heap *heap, struct range range,
                       struct root model, bool are_tagged)
{
    const char *label = model.name ? model.name : "a stack";
    uint64_t left = range_size(range);
    model.slot = align_up(range.start, WORD_SIZE);
    left = excess(left, model.slot - range.start) / WORD_SIZE;
    if (left > MAX_LIST_LENGTH) {
        heap_add_gap(heap, "%s at " ADDRESS_FORMAT " is too big to scan for roots", label,
                     range.start);
        return;
    }
    // A big registered range may be mostly untouched; for a small one, asking costs more.
    bool may_be_sparse = left > SCAN_WORDS;
    uint64_t words[SCAN_WORDS];
    struct range bounds = heap_bounds(heap);
    const struct tag_format *tags = &heap->objects.values;
    uint64_t address_bits = conservative_target(tags, UINT64_MAX);
    while (left) {
        if (heap->roots.count >= MAX_SCANNED_ROOTS) {
            heap_add_gap(heap, "only the first %d roots were read", MAX_SCANNED_ROOTS);
            return;
        }
        size_t wanted = min_u64(left, SCAN_WORDS) * WORD_SIZE;
        size_t size = read_scanned(decoder, model.slot, words, wanted, may_be_sparse);
        address_t first = model.slot;
        for (size_t i = 0; i < size / WORD_SIZE; i++) {
            if ((words[i] & address_bits) - bounds.start >= bounds.end - bounds.start)
                continue;
            model.slot = first + i * WORD_SIZE;
            model.value = are_tagged ? tagged_target(tags, words[i]) : words[i];
            decoder_offer_root(heap, model);
        }
        model.slot = first + size / WORD_SIZE * WORD_SIZE;
        if (size < wanted) {
            heap_add_gap(heap, "roots are missing: %s cannot be read at " ADDRESS_FORMAT, label,
                         model.slot);
            return;
        }
        left -= wanted / WORD_SIZE;
    }
}

void decoder_scan_range(struct decoder *decoder, struct heap *heap, struct range range,
                        struct root model)
{
    scan_words(decoder, heap, range, model, false);
}

void decoder_scan_tagged(struct decoder *decoder, struct heap *heap, struct range range,
                         struct root model)
{
    scan_words(decoder, heap, range, model, true);
}

void decoder_scan_register(struct heap *heap, int32_t thread_index, const char *name,
                           uint64_t value)
{
    if (!value)
        return;
    decoder_offer_root(heap, (struct root){.kind = ROOT_REGISTER,
                                           .is_conservative = true,
                                           .thread = thread_index,
                                           .value = value,
                                           .name = name});
}

void decoder_scan_registers(struct heap *heap, int32_t thread_index,
                            const struct target_thread *thread, bool with_vectors)
{
    const struct arch *arch = heap->decoder->arch;
    if (!thread->has_registers || thread->lacks_some_registers)
        heap_add_gap(heap, "some registers of thread %d could not be read", thread->tid);
    if (!thread->has_registers)
        return;
    for (size_t i = 0; i < arch->general_count; i++)
        decoder_scan_register(heap, thread_index, arch->register_names[i],
                              thread->registers.general[i]);
    for (size_t half = 0; with_vectors && half / 2 < arch->vector_count; half++)
        decoder_scan_register(heap, thread_index, arch->vector_names[half / 2],
                              thread->vectors[half]);
}

address_t decoder_stack_top(const struct heap_thread *thread, address_t sp, uint32_t red_zone)
{
    if (range_contains(thread->stack, sp))
        return max_u64(thread->stack.start, sp - red_zone);
    // A stack that has overflowed leaves its innermost frame partly outside.
    VECTOR_EACH(frame, &thread->frames)
        if (range_contains(thread->stack, frame->stack.start) ||
            range_contains(thread->stack, frame->stack.end - 1))
            return max_u64(thread->stack.start, frame->stack.start);
    return 0;
}

// A stack that has overflowed reaches into guard pages, which hold nothing and cannot be read.
static address_t skip_guard_pages(struct decoder *decoder, struct range stack, address_t top)
{
    uint8_t byte;
    address_t end = min_u64(stack.start + MAX_GUARD_SIZE, stack.end);
    for (address_t at = top; at < end; at = align_up(at + 1, PAGE_BYTES))
        if (target_read(decoder->target, at, &byte, 1))
            return at;
    return top;
}

void decoder_scan_stack(struct decoder *decoder, struct heap *heap, int32_t thread_index,
                        address_t top)
{
    const struct heap_thread *thread = &heap->threads.items[thread_index];
    if (range_contains(thread->stack, top))
        decoder_scan_range(
            decoder, heap,
            (struct range){skip_guard_pages(decoder, thread->stack, top), thread->stack.end},
            (struct root){.kind = ROOT_STACK, .is_conservative = true, .thread = thread_index});
    else
        heap_add_gap(heap, "the stack of thread %d was not scanned: its top is unknown",
                     thread->tid);
}

static void read_working_values(struct decoder *decoder, const struct target_thread *thread,
                                address_list *values)
{
    size_t registers = decoder->arch->general_count;
    vector_reserve(values, registers + WORKING_WORDS);
    memcpy(values->items, thread->registers.general, registers * WORD_SIZE);
    address_t top = align_up(thread->registers.sp - decoder->arch->red_zone, WORD_SIZE);
    size_t size =
        target_read(decoder->target, top, values->items + registers, WORKING_WORDS * WORD_SIZE);
    values->count = registers + size / WORD_SIZE;
}

void decoder_list_threads(struct decoder *decoder, struct heap *heap)
{
    VECTOR_EACH(thread, target_threads(decoder->target)) {
        if (heap->threads.count == MAX_THREADS) {
            heap_add_gap(heap, "only the first %d threads were read", MAX_THREADS);
            return;
        }
        size_t length = strnlen(thread->name, sizeof thread->name);
        struct heap_thread listed = {
            .tid = thread->tid,
            .name = length ? text_name(&heap->arena, thread->name, length, 1)
                           : arena_format(&heap->arena, "thread %d", thread->tid),
            .fatal_signal = thread->fatal_signal,
            .fault = decoder_fatal_fault(decoder, thread),
            .processor = {thread->has_processor_time,
                          .total_ns = thread->has_processor_time ? thread->processor_ns : 0},
        };
        if (thread->has_registers && !thread->in_system_call)
            read_working_values(decoder, thread, &listed.working_values);
        vector_push(&heap->threads, listed);
    }
}

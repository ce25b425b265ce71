// Stacks and frames that no collector describes.
#include "inspector/decoder/common.h"
#include "support/sort.h"

struct range decoder_guess_stack(struct decoder *decoder, const struct target_thread *thread)
{
    const target_mapping_list *mappings = target_mappings(decoder->target);
    address_t pointer = thread->registers.sp;
    size_t before = vector_count_starting_by(mappings, pointer);
    if (!before || !range_contains(mappings->items[before - 1].range, pointer))
        return (struct range){0};
    struct range stack = mappings->items[before - 1].range;
    // A guard page bounds a stack below, but above the kernel may join it to any neighbour, such as
    // the nursery. The C library puts the thread's descriptor at the stack's top.
    if (range_contains((struct range){pointer, stack.end}, thread->thread_pointer))
        stack.end =
            min_u64(stack.end, align_up(thread->thread_pointer + 1, decoder->arch->page_size));
    return stack;
}

// An unreadable stack only ends the unwinding, so it does not count as a fault.
static bool read_stack_word(void *context, address_t address, uint64_t *word)
{
    struct reader *reader = context;
    uint64_t faults = reader->faults;
    bool was_read = !stack_copy_has_popped(&reader->stack_copy, address) &&
                    reader_bytes(reader, address, word, sizeof *word);
    reader->faults = faults;
    return was_read;
}

enum unwind_result decoder_unwind_native(struct decoder *decoder, struct unwind_state *state)
{
    return symbols_unwind(decoder->symbols, state, read_stack_word, decoder->reader);
}

size_t decoder_drop_middle_frames(void *frames, size_t *count, size_t frame_size, size_t stand_in)
{
    size_t dropped = *count - OUTERMOST_FRAMES_KEPT - (stand_in + 1);
    char *gap = (char *)frames + (stand_in + 1) * frame_size;
    memmove(gap, gap + dropped * frame_size, OUTERMOST_FRAMES_KEPT * frame_size);
    *count -= dropped;
    return dropped;
}

const char *decoder_name_omission(struct heap *heap, uint64_t count)
{
    return arena_format(&heap->arena, "<%" PRIu64 " frames omitted>", count);
}

const char *decoder_function_name(struct decoder *decoder, struct heap *heap, address_t ip)
{
    const char *name = symbols_function_name(decoder->symbols, ip);
    if (name && strnlen(name, MAX_NAME_LENGTH + 1) > MAX_NAME_LENGTH)
        heap_add_gap(heap, "a function's name is cut at %d bytes", MAX_NAME_LENGTH);
    if (name)
        return text_name(&heap->arena, name, strnlen(name, MAX_NAME_LENGTH), 1);
    struct module *module = symbols_module_at(decoder->symbols, ip);
    if (!module)
        return arena_format(&heap->arena, ADDRESS_FORMAT, ip);
    const char *file = basename(module_path(module));
    return arena_format(&heap->arena, "%s+" ADDRESS_FORMAT,
                        text_name(&heap->arena, file, strlen(file), 1), ip - module_bias(module));
}

struct source_place decoder_locate_native(struct decoder *decoder, struct heap *heap, address_t ip)
{
    struct source_line found = symbols_source_line(decoder->symbols, ip);
    if (!found.file)
        return (struct source_place){0};
    bool needs_directory = found.file[0] != '/' && found.directory && found.directory[0] == '/';
    char *path = memory_format("%s%s%s", needs_directory ? found.directory : "",
                               needs_directory ? "/" : "", found.file);
    const char *file = text_name(&heap->arena, path, strnlen(path, MAX_NAME_LENGTH), 1);
    free(path);
    return (struct source_place){.file = file, .line = found.line};
}

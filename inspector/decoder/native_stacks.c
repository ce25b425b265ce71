// Stacks and frames that no collector describes.
#include "inspector/decoder/common.h"
#include "support/sort.h"

struct range decoder_mapping_around(struct decoder *decoder, address_t address)
{
    const target_mapping_list *mappings = target_mappings(decoder->target);
    size_t before = vector_count_starting_by(mappings, address);
    if (before && range_contains(mappings->items[before - 1].range, address))
        return mappings->items[before - 1].range;
    return (struct range){0};
}

// An unreadable stack only ends the unwinding, so it does not count as a fault.
static bool read_stack_word(void *context, address_t address, uint64_t *word)
{
    struct reader *reader = context;
    uint64_t faults = reader->faults;
    bool was_read = reader_bytes(reader, address, word, sizeof *word);
    reader->faults = faults;
    return was_read;
}

enum unwind_result decoder_unwind_native(struct decoder *decoder, struct unwind_state *state)
{
    return symbols_unwind(decoder->symbols, state, read_stack_word, decoder->reader);
}

const char *decoder_function_name(struct decoder *decoder, struct heap *heap, address_t ip)
{
    const char *name = symbols_function_name(decoder->symbols, ip);
    if (name)
        return text_name(&heap->arena, name, strnlen(name, MAX_NAME_LENGTH), 1);
    struct module *module = symbols_module_at(decoder->symbols, ip);
    if (!module)
        return arena_format(&heap->arena, ADDRESS_FORMAT, ip);
    const char *file = basename(module_path(module));
    return arena_format(&heap->arena, ADDRESS_FORMAT " in %s", ip,
                        text_name(&heap->arena, file, strlen(file), 1));
}

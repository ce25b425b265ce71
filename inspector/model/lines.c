#include "inspector/model/lines.h"

#include "inspector/model/decoder.h"
#include "symbols/symbols.h"

static uint64_t key_of(const struct located_code *code)
{
    const uint64_t parts[] = {code->address, code->is_await, code->state};
    return hash_bytes(parts, sizeof parts);
}

static struct source_place ask_decoder(struct heap *heap, const struct located_code *wanted)
{
    const struct decoder_operations *operations = heap->decoder->operations;
    if (wanted->is_await && operations->locate_await)
        return operations->locate_await(heap->decoder, heap, wanted->address, wanted->state);
    if (!wanted->is_await && operations->locate_code)
        return operations->locate_code(heap->decoder, heap, wanted->address);
    return (struct source_place){0};
}

static struct source_place place_of(struct heap *heap, struct located_code wanted)
{
    struct source_lines *lines = &heap->lines;
    for (; lines->indexed < lines->known.count; lines->indexed++)
        *map_at(&lines->index, key_of(&lines->known.items[lines->indexed])) = lines->indexed + 1;
    const uint64_t *number = map_find(&lines->index, key_of(&wanted));
    if (number && *number)
        return lines->known.items[*number - 1].place;
    if (number || !wanted.address || lines->is_deferred)
        return (struct source_place){0};
    wanted.place = ask_decoder(heap, &wanted);
    if (wanted.place.file || wanted.place.has_il_offset)
        vector_push(&lines->known, wanted);
    else
        *map_at(&lines->index, key_of(&wanted)) = 0;
    return wanted.place;
}

struct source_place heap_source_at(struct heap *heap, address_t ip)
{
    return place_of(heap, (struct located_code){.address = ip});
}

struct source_place heap_source_of_await(struct heap *heap, address_t type_key, uint32_t state)
{
    return place_of(heap, (struct located_code){type_key, .is_await = true, .state = state});
}

const struct source_place *frame_source(const struct frame *frame)
{
    struct frame *filled = (struct frame *)frame;
    if (frame->unlocated_in)
        filled->source = heap_source_at(frame->unlocated_in, frame->ip);
    filled->unlocated_in = NULL;
    return &frame->source;
}

// Without PART_WAITS a frame is shown only as the place of a root, and native code by the method
// that called it.
static void locate_thread(struct heap *heap, struct heap_thread *thread)
{
    struct symbols *symbols = heap->decoder->symbols;
    bool skips_native = false;
    for (size_t i = thread->frames.count; i-- > 0;) {
        struct frame *frame = &thread->frames.items[i];
        bool is_native = frame->kind == FRAME_NATIVE;
        if (frame->omitted || (skips_native && is_native))
            continue;
        frame->unlocated_in = heap;
        if (!is_native || !symbols || !symbols_has_lines_open(symbols, frame->ip))
            frame_source(frame);
        skips_native |=
            frame->kind == FRAME_MANAGED && range_size(frame->stack) && !(heap->parts & PART_WAITS);
    }
}

void heap_locate_frames(struct heap *heap)
{
    heap->lines.is_deferred = false;
    VECTOR_EACH(thread, &heap->threads)
        locate_thread(heap, thread);
    // Only the commands that ask for both show arguments.
    const struct decoder_operations *operations = heap->decoder->operations;
    if (heap->parts & PART_WAITS && heap->parts & PART_PINNING_ROOTS && operations->read_arguments)
        operations->read_arguments(heap->decoder, heap);
}

void heap_skip_symbols(struct heap *heap, const char *path, enum symbols_problem problem)
{
    path = text_name(&heap->arena, path, strlen(path), 1);
    VECTOR_EACH(skipped, &heap->lines.skipped)
        if (strcmp(skipped->path, path) == 0)
            return;
    vector_push(&heap->lines.skipped, (struct skipped_symbols){path, problem});
}

void source_lines_free(struct source_lines *lines)
{
    vector_free(&lines->known);
    vector_free(&lines->skipped);
    map_free(&lines->index);
}

uint64_t source_place_hash(const struct source_place *place)
{
    return place->file ? hash_text(place->file) + place->line
                       : (uint64_t)place->il_offset + place->has_il_offset;
}

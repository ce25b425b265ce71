#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

enum {
    BAR_WIDTH = 24
};

struct size_class {
    uint64_t slot_size, blocks, slots, used, pinned, unswept;
};

typedef VECTOR(struct size_class) size_class_list;

static int compare_size_classes(const void *a, const void *b)
{
    const struct size_class *left = a, *right = b;
    int order = compare_u64(right->blocks, left->blocks);
    return order ? order : compare_u64(left->slot_size, right->slot_size);
}

static size_class_list sum_size_classes(const struct heap *heap, const struct census *census)
{
    size_class_list classes = {0};
    struct map numbers = {0};
    for (size_t i = 0; i < heap->blocks.count; i++) {
        const struct block_header *header = &census->blocks[i].header;
        if (!header->slots)
            continue;
        uint64_t *number = map_at(&numbers, header->slot_size);
        if (*number - 1 >= classes.count) {
            vector_push(&classes, (struct size_class){.slot_size = header->slot_size});
            *number = classes.count;
        }
        struct size_class *class = &classes.items[*number - 1];
        class->blocks++;
        class->slots += header->slots;
        class->used += census->blocks[i].used;
        class->pinned += header->is_pinned;
        class->unswept += !header->is_swept;
    }
    map_free(&numbers);
    vector_sort(&classes, compare_size_classes);
    return classes;
}

static void emit_blocks(const struct call *call, const struct census *census,
                        const size_class_list *classes)
{
    struct emitter *json = call->json;
    const struct heap *heap = call->inspection->heap;
    emit_unsigned(json, "block_size", heap->block_format.size);
    emit_array(json, "size_classes");
    VECTOR_EACH(class, classes) {
        emit_object(json, NULL);
        emit_unsigned(json, "slot_size", class->slot_size);
        emit_unsigned(json, "blocks", class->blocks);
        emit_unsigned(json, "slots", class->slots);
        emit_unsigned(json, "used", class->used);
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_array(json, "blocks");
    for (size_t i = 0; i < call_rows(call, heap->blocks.count); i++) {
        const struct block_header *header = &census->blocks[i].header;
        if (!header->slots)
            continue;
        emit_object(json, NULL);
        emit_address(json, "address", heap->blocks.items[i]);
        emit_unsigned(json, "slot_size", header->slot_size);
        emit_unsigned(json, "slots", header->slots);
        emit_unsigned(json, "used", census->blocks[i].used);
        emit_boolean(json, "pinned", header->is_pinned);
        emit_boolean(json, "has_references", header->has_references);
        emit_boolean(json, "has_pinned", header->has_pinned);
        emit_boolean(json, "to_space", header->is_to_space);
        emit_boolean(json, "swept", header->is_swept);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void print_blocks(const struct call *call, const struct census *census,
                         const size_class_list *classes)
{
    static const char FULL[BAR_WIDTH + 1] = "########################";
    static const char EMPTY[BAR_WIDTH + 1] = "........................";
    const struct output *output = call->output;
    const struct heap *heap = call->inspection->heap;
    uint64_t bytes = heap->blocks.count * heap->block_format.size;
    output_line(output, "%s of %s hold %s: %s of their room",
                label_counted(heap->blocks.count, "block", "blocks").text,
                label_size(heap->block_format.size).text,
                label_tally(census->by_space[SPACE_MAJOR]).text,
                label_share(census->by_space[SPACE_MAJOR].bytes, bytes).text);
    struct table table =
        table_begin(output, ">Slot\t>Blocks\t>Objects\t>Free\tOccupancy\t>\t>Pinned\t>Unswept");
    for (size_t i = 0; i < call_rows(call, classes->count); i++) {
        const struct size_class *class = &classes->items[i];
        int full = (class->used * BAR_WIDTH + class->slots - 1) / class->slots;
        table_row(&table, "%s\t%s\t%s\t%s\t%s%.*s%s%.*s\t%s\t%s\t%s",
                  label_size(class->slot_size).text, label_count(class->blocks).text,
                  label_count(class->used).text,
                  label_size((class->slots - class->used) * class->slot_size).text,
                  output_style(output, STYLE_GOOD), full, FULL, output_style(output, STYLE_PLAIN),
                  BAR_WIDTH - full, EMPTY, label_share(class->used, class->slots).text,
                  label_count(class->pinned).text, label_count(class->unswept).text);
    }
    table_end(&table, classes->count);
    output_section(output, NULL);
    output_line(output, "The large-object space holds %s",
                label_tally(census->by_space[SPACE_LARGE]).text);
}

static bool run_blocks(struct call *call)
{
    if (!call_inspect(call, (struct plan){.extent = EXTENT_CENSUS}))
        return false;
    const struct census *census = inspection_census(call->inspection, call->error);
    if (!census)
        return false;
    size_class_list classes = sum_size_classes(call->inspection->heap, census);
    (call->json ? emit_blocks : print_blocks)(call, census, &classes);
    object_list large = census_large_objects(call->inspection->heap, census);
    show_objects(call, "large", &large);
    vector_free(&large);
    vector_free(&classes);
    return true;
}

const struct command BLOCKS_COMMAND = {
    .name = "blocks",
    .summary = "major blocks by size class, and large objects",
    .example = "blocks",
    .run = run_blocks,
};

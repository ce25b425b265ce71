#include "inspector/analysis/spaces/block_survey.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/shared_columns.h"

static struct cell free_bytes(const void *row, struct cell_context *context)
{
    (void)context;
    const struct size_class *class = row;
    return (struct cell){.number = (class->slots - class->used) * class->slot_size};
}

static struct cell occupancy(const void *row, struct cell_context *context)
{
    (void)context;
    const struct size_class *class = row;
    return (struct cell){class->used, .whole = class->slots};
}

static const struct column SIZE_CLASS_COLUMNS[] = {
    {"slot_size", "Slot", UNIT_BYTES, MEMBER(struct size_class, slot_size)},
    {"blocks", "Blocks", UNIT_COUNT, MEMBER(struct size_class, blocks)},
    {"slots", NULL, UNIT_COUNT, MEMBER(struct size_class, slots)},
    {"used", "Objects", UNIT_COUNT, MEMBER(struct size_class, used)},
    {"free_bytes", "Free", UNIT_BYTES, .compute = free_bytes},
    {NULL, "Occupancy", UNIT_BAR, .compute = occupancy},
    {"occupancy", "", UNIT_SHARE, .compute = occupancy},
    {"pinned", "Pinned", UNIT_COUNT, MEMBER(struct size_class, pinned)},
    {"unswept", "Unswept", UNIT_COUNT, MEMBER(struct size_class, unswept)},
    {0},
};

static const struct column BLOCK_COLUMNS[] = {
    {"address", NULL, UNIT_ADDRESS, MEMBER(struct surveyed_block, address)},
    {"slot_size", NULL, UNIT_BYTES, MEMBER(struct surveyed_block, slot_size)},
    {"slots", NULL, UNIT_COUNT, MEMBER(struct surveyed_block, slots)},
    {"used", NULL, UNIT_COUNT, MEMBER(struct surveyed_block, used)},
    {"pinned", NULL, UNIT_FLAG, MEMBER(struct surveyed_block, is_pinned)},
    {"has_references", NULL, UNIT_FLAG, MEMBER(struct surveyed_block, has_references)},
    {"has_pinned", NULL, UNIT_FLAG, MEMBER(struct surveyed_block, has_pinned)},
    {"to_space", NULL, UNIT_FLAG, MEMBER(struct surveyed_block, is_to_space)},
    {"swept", NULL, UNIT_FLAG, MEMBER(struct surveyed_block, is_swept)},
    {0},
};

static bool run_blocks(struct call *call)
{
    if (!call_inspect(call, (struct plan){.extent = EXTENT_CENSUS}))
        return false;
    const struct census *census = inspection_census(call->inspection, call->error);
    if (!census)
        return false;
    const struct heap *heap = call->inspection->heap;
    struct block_survey survey = block_survey_take(heap, census);
    struct tally major = census->by_space[SPACE_MAJOR], large = census->by_space[SPACE_LARGE];

    emit_unsigned(call->json, "block_size", heap->block_format.size);
    emit_unsigned(call->json, "block_count", heap->blocks.count);
    render_tally(call, "major_total", major);
    output_line(call->output, "In %s of %s are %s: %s of the room",
                label_counted(heap->blocks.count, "block", "blocks").text,
                label_size(heap->block_format.size).text, label_tally(major).text,
                label_share(major.bytes, heap->blocks.count * heap->block_format.size).text);
    (call->json ? render_whole_table : render_table)(call, "size_classes", SIZE_CLASS_COLUMNS,
                                                     ROWS(&survey.size_classes), NULL);
    render_table(call, "blocks", BLOCK_COLUMNS, ROWS(&survey.blocks), NULL);

    render_tally(call, "large_total", large);
    output_section(call->output, NULL);
    output_line(call->output, "The large-object space holds %s", label_tally(large).text);
    render_table(call, "large", OBJECT_COLUMNS, ROWS(&survey.large), NULL);
    block_survey_free(&survey);
    return true;
}

const struct command BLOCKS_COMMAND = {
    .name = "blocks",
    .summary = "major blocks by size class, and large objects",
    .example = "blocks",
    .run = run_blocks,
};

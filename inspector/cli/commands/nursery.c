#include "inspector/analysis/spaces/nursery_map.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/lacks.h"
#include "inspector/cli/render/shared_columns.h"

enum {
    STRIP_WIDTH = 64,
    STRIP_LINES = 2
};

static const struct column FIGURES[] = {
    {"used", NULL, UNIT_BYTES, MEMBER(struct nursery_map, objects.bytes)},
    {"objects", NULL, UNIT_COUNT, MEMBER(struct nursery_map, objects.count)},
    {"free", NULL, UNIT_BYTES, MEMBER(struct nursery_map, free_bytes)},
    {"pinned", NULL, UNIT_COUNT, MEMBER(struct nursery_map, fragmentation.pinned.count)},
    {"pinned_bytes", NULL, UNIT_BYTES, MEMBER(struct nursery_map, fragmentation.pinned.bytes)},
    {"unusable", NULL, UNIT_BYTES, MEMBER(struct nursery_map, fragmentation.unusable.bytes)},
    {"unusable_gaps", NULL, UNIT_COUNT, MEMBER(struct nursery_map, fragmentation.unusable.count)},
    {"largest_gap", NULL, UNIT_BYTES, MEMBER(struct nursery_map, fragmentation.largest_gap)},
    {0},
};

static struct cell size_of_range(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.number = range_size(*(const struct range *)row)};
}

static const struct column FRAGMENT_COLUMNS[] = {
    {"start", "Free fragment", UNIT_ADDRESS, MEMBER(struct range, start)},
    {"size", "Size", UNIT_BYTES, .compute = size_of_range},
    {0},
};

static struct cell size_of_tlab(const void *row, struct cell_context *context)
{
    return size_of_range(&((const struct tlab *)row)->range, context);
}

static struct cell room_left(const void *row, struct cell_context *context)
{
    const struct tlab *tlab = row;
    return size_of_range(&(struct range){tlab->next, tlab->range.end}, context);
}

static const struct column TLAB_COLUMNS[] = {
    {"start", "TLAB", UNIT_ADDRESS, MEMBER(struct tlab, range.start)},
    {"next", NULL, UNIT_ADDRESS, MEMBER(struct tlab, next)},
    {"end", NULL, UNIT_ADDRESS, MEMBER(struct tlab, range.end)},
    {"size", "Size", UNIT_BYTES, .compute = size_of_tlab},
    {"left", "Left", UNIT_BYTES, .compute = room_left},
    {"tid", "Thread", UNIT_NUMBER, MEMBER(struct tlab, tid)},
    {0},
};

static void print_strip(const struct output *output, const struct nursery_map *map)
{
    output_section(output, NULL);
    for (size_t line = 0; line < STRIP_LINES; line++) {
        text_buffer strip = {0};
        for (size_t i = line * STRIP_WIDTH; i < (line + 1) * STRIP_WIDTH; i++) {
            const struct nursery_cell *cell = &map->cells[i];
            bool is_used = cell->used && 2 * cell->used >= map->cell_size;
            enum style style = cell->pins ? STYLE_BAD : cell->used ? STYLE_GOOD : STYLE_FAINT;
            text_format(&strip, "%s%c%s", output_style(output, style),
                        cell->pins   ? 'P'
                        : is_used    ? '#'
                        : cell->used ? '+'
                                     : '.',
                        output_style(output, STYLE_PLAIN));
        }
        output_line(output, "  |%s|", strip.items);
        vector_free(&strip);
    }
    output_styled(output, STYLE_FAINT, "  # used  + partly used  . free  P pinned; %s a cell",
                  label_size(map->cell_size).text);
}

static void print_fragmentation(const struct output *output, const struct nursery *nursery,
                                const struct fragmentation *fragmentation)
{
    output_section(output, NULL);
    if (nursery->is_degraded)
        output_styled(output, STYLE_BAD,
                      "Allocation is degraded: new objects go straight to the major heap.");
    else
        output_line(output, "Allocation is normal.");
    if (!fragmentation->pinned.count) {
        output_line(output, "Nothing is pinned in the nursery.");
        return;
    }
    output_line(output, "Pinned here: %s. After a collection the largest gap would be %s.",
                label_tally(fragmentation->pinned).text,
                label_size(fragmentation->largest_gap).text);
    output_line(output, "Pins make %s unusable (%s of the nursery), in %s under %s.",
                label_size(fragmentation->unusable.bytes).text,
                label_share(fragmentation->unusable.bytes, range_size(nursery->range)).text,
                label_counted(fragmentation->unusable.count, "gap", "gaps").text,
                label_size(nursery->min_fragment_size).text);
}

static void show_state(const struct call *call, const struct nursery *nursery,
                       const struct nursery_map *map)
{
    const struct output *output = call->output;
    emit_address(call->json, "start", nursery->range.start);
    emit_address(call->json, "end", nursery->range.end);
    render_members(call, FIGURES, map, NULL);
    emit_boolean(call->json, "degraded", nursery->is_degraded);
    output_styled(output, STYLE_HEADING, "Nursery " ADDRESS_FORMAT "-" ADDRESS_FORMAT ", %s",
                  nursery->range.start, nursery->range.end,
                  label_size(range_size(nursery->range)).text);
    output_line(output, "%s; %s free in %s", label_tally(map->objects).text,
                label_size(map->free_bytes).text,
                label_counted(nursery->fragments.count, "fragment", "fragments").text);
    print_strip(output, map);
    print_fragmentation(output, nursery, &map->fragmentation);
}

static bool run_nursery(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PARTS_FOR_PINS, .copies_nursery = true}))
        return false;
    if (call_answer_if_lacking(call, PART_NURSERY))
        return true;
    struct heap_bytes *heap_bytes = call->inspection->heap_bytes;
    const struct nursery *nursery = &call->inspection->heap->nursery;
    struct pins pins = pins_find(heap_bytes);
    struct nursery_map map = nursery_map_draw(heap_bytes, &pins, STRIP_WIDTH * STRIP_LINES);

    show_state(call, nursery, &map);
    if (map.pinned_classes.count)
        output_section(call->output, "What splits it (`pins` says who holds them)");
    render_classes(call, "pinned_classes", &map.pinned_classes);
    if (map.fragments.count)
        output_section(call->output, NULL);
    // JSON has them by address.
    render_table(call, "fragments", FRAGMENT_COLUMNS,
                 ROWS(call->json ? &nursery->fragments : &map.fragments), NULL);
    if (nursery->tlabs.count)
        output_section(call->output, NULL);
    (call->json ? render_whole_table : render_table)(call, "tlabs", TLAB_COLUMNS,
                                                     ROWS(&nursery->tlabs), NULL);

    nursery_map_free(&map);
    pins_free(&pins);
    return true;
}

const struct command NURSERY_COMMAND = {
    .name = "nursery",
    .summary = "the nursery's free fragments, and what splits them",
    .example = "nursery",
    .run = run_nursery,
};

#include "inspector/analysis/spaces/nursery_map.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

enum {
    STRIP_WIDTH = 64,
    STRIP_LINES = 2
};

struct survey {
    struct pins pins;
    struct fragmentation fragmentation;
    struct nursery_map map;
};

static bool read_nursery(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)context, (void)error;
    heap_bytes_nursery(heap_bytes);
    roots_prepare(heap_bytes);
    return true;
}

static void emit_nursery(const struct call *call, const struct survey *survey)
{
    struct emitter *json = call->json;
    const struct nursery *nursery = &call->inspection->heap->nursery;
    emit_address(json, "start", nursery->range.start);
    emit_address(json, "end", nursery->range.end);
    emit_unsigned(json, "used", survey->map.objects.bytes);
    emit_unsigned(json, "objects", survey->map.objects.count);
    emit_unsigned(json, "free", survey->map.free_bytes);
    emit_unsigned(json, "pinned", survey->fragmentation.pinned.count);
    emit_unsigned(json, "pinned_bytes", survey->fragmentation.pinned.bytes);
    emit_unsigned(json, "unusable", survey->fragmentation.unusable.bytes);
    emit_unsigned(json, "unusable_gaps", survey->fragmentation.unusable.count);
    emit_unsigned(json, "largest_gap", survey->fragmentation.largest_gap);
    emit_boolean(json, "degraded", nursery->is_degraded);
    emit_array(json, "fragments");
    for (size_t i = 0; i < call_rows(call, nursery->fragments.count); i++) {
        emit_object(json, NULL);
        emit_address(json, "start", nursery->fragments.items[i].start);
        emit_unsigned(json, "size", range_size(nursery->fragments.items[i]));
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_array(json, "tlabs");
    VECTOR_EACH(tlab, &nursery->tlabs) {
        emit_object(json, NULL);
        emit_signed(json, "tid", tlab->tid);
        emit_address(json, "start", tlab->range.start);
        emit_address(json, "next", tlab->next);
        emit_address(json, "end", tlab->range.end);
        emit_object_end(json);
    }
    emit_array_end(json);
}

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

static int compare_sizes(const void *a, const void *b)
{
    int order =
        compare_u64(range_size(*(const struct range *)b), range_size(*(const struct range *)a));
    return order ? order : compare_leading_address(a, b);
}

static void print_free_space(const struct call *call, const struct nursery *nursery)
{
    range_list fragments = {0};
    VECTOR_EACH(fragment, &nursery->fragments)
        vector_push(&fragments, *fragment);
    vector_sort(&fragments, compare_sizes);
    if (fragments.count)
        output_section(call->output, NULL);
    struct table table = table_begin(call->output, "Free fragment\t>Size");
    for (size_t i = 0; i < call_rows(call, fragments.count); i++)
        table_row(&table, ADDRESS_FORMAT "\t%s", fragments.items[i].start,
                  label_size(range_size(fragments.items[i])).text);
    table_end(&table, fragments.count);
    vector_free(&fragments);

    if (nursery->tlabs.count)
        output_section(call->output, NULL);
    table = table_begin(call->output, "TLAB\t>Size\t>Left\t>Thread");
    for (size_t i = 0; i < call_rows(call, nursery->tlabs.count); i++) {
        const struct tlab *tlab = &nursery->tlabs.items[i];
        table_row(&table, ADDRESS_FORMAT "\t%s\t%s\t%d", tlab->range.start,
                  label_size(range_size(tlab->range)).text,
                  label_size(range_size((struct range){tlab->next, tlab->range.end})).text,
                  tlab->tid);
    }
    table_end(&table, nursery->tlabs.count);
}

static void print_nursery(const struct call *call, const struct survey *survey)
{
    const struct output *output = call->output;
    const struct nursery *nursery = &call->inspection->heap->nursery;
    output_styled(output, STYLE_HEADING, "Nursery " ADDRESS_FORMAT "-" ADDRESS_FORMAT ", %s",
                  nursery->range.start, nursery->range.end,
                  label_size(range_size(nursery->range)).text);
    output_line(output, "%s; %s free in %s", label_tally(survey->map.objects).text,
                label_size(survey->map.free_bytes).text,
                label_counted(nursery->fragments.count, "fragment", "fragments").text);
    print_strip(output, &survey->map);
    print_fragmentation(output, nursery, &survey->fragmentation);
}

static bool run_nursery(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PARTS_FOR_PINS, .prepare = read_nursery}))
        return false;
    struct heap_bytes *heap_bytes = call->inspection->heap_bytes;
    struct survey survey = {.pins = pins_find(heap_bytes)};
    survey.fragmentation = pins_fragmentation(heap_bytes->heap, &survey.pins);
    survey.map = nursery_map_draw(heap_bytes, &survey.pins, STRIP_WIDTH * STRIP_LINES);
    object_list young = {0};
    VECTOR_EACH(pin, &survey.pins.pins)
        if (pin->object.space == SPACE_NURSERY)
            vector_push(&young, pin->object);
    class_tally_list classes = objects_by_class(heap_bytes->heap, &young);

    (call->json ? emit_nursery : print_nursery)(call, &survey);
    if (!call->json && classes.count)
        output_section(call->output, "What splits it (`pins` says who holds them)");
    show_classes(call, "pinned_classes", &classes);
    if (!call->json)
        print_free_space(call, &heap_bytes->heap->nursery);

    vector_free(&classes);
    vector_free(&young);
    free(survey.map.cells);
    pins_free(&survey.pins);
    return true;
}

const struct command NURSERY_COMMAND = {
    .name = "nursery",
    .summary = "the nursery's free fragments, and what splits them",
    .example = "nursery",
    .run = run_nursery,
};

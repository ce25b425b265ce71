#include "inspector/analysis/findings/verify.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/shared_columns.h"

static struct cell field(const void *row, struct cell_context *context)
{
    const struct fault *fault = row;
    if (!fault_has_slot(fault))
        return (struct cell){.is_absent = true};
    return (struct cell){.text = slot_name(context->call->inspection->heap, fault->type,
                                           fault->offset, &context->scratch)};
}

static struct cell offset(const void *row, struct cell_context *context)
{
    (void)context;
    const struct fault *fault = row;
    return (struct cell){fault->offset, .is_absent = !fault_has_slot(fault)};
}

static struct cell target(const void *row, struct cell_context *context)
{
    (void)context;
    const struct fault *fault = row;
    return (struct cell){fault->value, .is_absent = !fault_has_slot(fault)};
}

static struct cell fault_in_words(const void *row, struct cell_context *context)
{
    const struct fault *fault = row;
    const struct graph *graph = context->call->inspection->graph;
    text_buffer *detail = &context->scratch, name = {0};
    if (fault_has_slot(fault))
        text_format(detail, "field %s (offset %" PRIu64 ") points ",
                    slot_name(graph->heap, fault->type, fault->offset, &name), fault->offset);
    vector_free(&name);
    switch (fault->kind) {
    case FAULT_BAD_HEADER:
        if (fault->type)
            text_format(detail, "its size, %" PRIu64 " bytes, is more than there is room for",
                        fault->value);
        else
            text_format(detail, "its first word, " ADDRESS_FORMAT ", names no class", fault->value);
        break;
    case FAULT_BAD_BLOCK:
        text_format(detail, "the block's state, or its slot size of %" PRIu64 ", is impossible",
                    fault->value);
        break;
    case FAULT_BROKEN_FREE_LIST:
        text_format(detail, "the block's free list leads to " ADDRESS_FORMAT ", which %s",
                    fault->value, fault->problem);
        break;
    case FAULT_DANGLING_REFERENCE:
        text_format(detail, "at " ADDRESS_FORMAT ", where no object starts", fault->value);
        break;
    case FAULT_MISSING_BARRIER:
        text_format(detail, "at the young %s " ADDRESS_FORMAT ", but its card is clean",
                    graph_type(graph, graph_node(graph, fault->value))->name, fault->value);
        break;
    }
    return (struct cell){.text = detail->items};
}

static const struct column FAULT_COLUMNS[] = {
    {"kind", "Fault", UNIT_TEXT, MEMBER(struct fault, kind), .name_of = fault_kind_name},
    {"address", "Address", UNIT_OBJECT, MEMBER(struct fault, address)},
    {"class", "Class", UNIT_TEXT, MEMBER(struct fault, type)},
    {"detail", "Detail", UNIT_TEXT, .compute = fault_in_words},
    {"field", NULL, UNIT_TEXT, .compute = field},
    {"offset", NULL, UNIT_NUMBER, .compute = offset},
    {"target", NULL, UNIT_OBJECT, .compute = target},
    {0},
};

static bool run_verify(struct call *call)
{
    const struct graph *graph = call_graph(call, PART_CARDS);
    fault_list faults;
    if (!graph || !verify_heap(graph, &faults, call->error))
        return false;
    render_table(call, "faults", FAULT_COLUMNS, ROWS(&faults), NULL);
    emit_unsigned(call->json, "objects", graph->digraph.node_count);
    emit_unsigned(call->json, "blocks", graph->heap->blocks.count);
    if (graph->heap->is_collecting)
        output_line(call->output, "A heap cannot be verified in the middle of a collection.");
    else
        output_styled(call->output, faults.count ? STYLE_BAD : STYLE_GOOD, "%s in %s and %s.",
                      faults.count ? label_counted(faults.count, "fault", "faults").text
                                   : "No faults",
                      label_counted(graph->digraph.node_count, "object", "objects").text,
                      label_counted(graph->heap->blocks.count, "block", "blocks").text);
    if (graph->heap_bytes->damage.count == MAX_DAMAGE_KEPT)
        values_add_gap(call_values(call), "only the first %s damaged objects are listed",
                       label_count(MAX_DAMAGE_KEPT).text);
    call->reports_damage = true;
    // In a heap that was changing as it was read, a fault may be ours.
    call->found_violation = faults.count && call->inspection->is_exact;
    vector_free(&faults);
    return true;
}

const struct command VERIFY_COMMAND = {
    .name = "verify",
    .summary = "check that the heap is sound",
    .example = "verify",
    .run = run_verify,
};

#include "inspector/analysis/findings/verify.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

struct wording {
    text_buffer field, detail;
};

static void word_fault(const struct graph *graph, const struct fault *fault,
                       struct wording *wording)
{
    text_buffer *detail = &wording->detail;
    detail->count = 0;
    if (fault_has_slot(fault))
        text_format(detail, "field %s (offset %" PRIu64 ") points ",
                    slot_name(graph->heap, fault->type, fault->offset, &wording->field),
                    fault->offset);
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
}

static void emit_faults(const struct call *call, const fault_list *faults, struct wording *wording)
{
    struct emitter *json = call->json;
    emit_array(json, "faults");
    for (size_t i = 0; i < call_rows(call, faults->count); i++) {
        const struct fault *fault = &faults->items[i];
        word_fault(call->inspection->graph, fault, wording);
        emit_object(json, NULL);
        emit_string(json, "kind", fault_kind_name(fault->kind));
        emit_address(json, "address", fault->address);
        emit_string(json, "class", fault->type ? fault->type->name : NULL);
        emit_string(json, "detail", wording->detail.items);
        if (fault_has_slot(fault)) {
            emit_string(json, "field", wording->field.items);
            emit_unsigned(json, "offset", fault->offset);
            emit_address(json, "target", fault->value);
        }
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_unsigned(json, "objects", call->inspection->graph->digraph.node_count);
}

static void print_faults(const struct call *call, const fault_list *faults, struct wording *wording)
{
    const struct output *output = call->output;
    const struct graph *graph = call->inspection->graph;
    if (graph->heap->is_collecting) {
        output_line(output, "A heap cannot be verified in the middle of a collection.");
        return;
    }
    struct table table = table_begin(output, "Fault\tAddress\tClass\tDetail");
    for (size_t i = 0; i < call_rows(call, faults->count); i++) {
        const struct fault *fault = &faults->items[i];
        word_fault(graph, fault, wording);
        table_row(&table, "%s\t%s\t%s\t%s", fault_kind_name(fault->kind),
                  label_address(output, fault->address).text, fault->type ? fault->type->name : "-",
                  wording->detail.items);
    }
    table_end(&table, faults->count);
    output_styled(output, faults->count ? STYLE_BAD : STYLE_GOOD, "%s in %s and %s.",
                  faults->count ? label_counted(faults->count, "fault", "faults").text
                                : "No faults",
                  label_counted(graph->digraph.node_count, "object", "objects").text,
                  label_counted(graph->heap->blocks.count, "block", "blocks").text);
}

static bool run_verify(struct call *call)
{
    const struct graph *graph = call_graph(call, PART_CARDS);
    fault_list faults;
    if (!graph || !verify_heap(graph, &faults, call->error))
        return false;
    struct wording wording = {0};
    (call->json ? emit_faults : print_faults)(call, &faults, &wording);
    call->reports_damage = true;
    // In a heap that was changing as it was read, a fault may be ours.
    call->found_violation = faults.count && call->inspection->is_exact;
    vector_free(&wording.field);
    vector_free(&wording.detail);
    vector_free(&faults);
    return true;
}

const struct command VERIFY_COMMAND = {
    .name = "verify",
    .summary = "check that the heap is sound",
    .example = "verify",
    .run = run_verify,
};

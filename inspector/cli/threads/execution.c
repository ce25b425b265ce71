#include "inspector/cli/threads/execution.h"

#include "inspector/cli/lacks.h"
#include "inspector/cli/output/output.h"

bool call_execution(struct call *call, unsigned more_parts, const char *things,
                    const struct graph **graph)
{
    *graph = NULL;
    if (!call_inspect(call, (struct plan){.parts = PARTS_FOR_GRAPH | PART_WAITS | more_parts,
                                          .extent = EXTENT_GRAPH}))
        return false;
    struct heap *heap = call->inspection->heap;
    bool lacks_locks =
        more_parts & PART_MONITORS && heap_lack_of(heap, PART_MONITORS) == LACK_IN_BUILD;
    if (heap->execution.has_class_library && !lacks_locks) {
        *graph = inspection_graph(call->inspection, call->error);
        return *graph;
    }
    if (heap->lacks & PART_MONITORS)
        heap_add_gap(heap, "%s does not show %s", lack_source(heap, PART_MONITORS), things);
    else
        output_line(call->output, "%s has no %s.", heap->runtime_name, things);
    return true;
}

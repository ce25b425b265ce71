#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

static bool run_threads(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_THREADS}))
        return false;
    const struct heap *heap = call->inspection->heap;
    if (call->json) {
        emit_array(call->json, "threads");
        VECTOR_EACH(thread, &heap->threads) {
            emit_object(call->json, NULL);
            emit_thread_members(call->json, thread);
            emit_object_end(call->json);
        }
        emit_array_end(call->json);
        return true;
    }
    VECTOR_EACH(thread, &heap->threads) {
        if (thread > heap->threads.items)
            output_section(call->output, NULL);
        print_thread(call->output, thread);
    }
    return true;
}

const struct command THREADS_COMMAND = {
    .name = "threads",
    .summary = "stacks, managed and native",
    .example = "threads",
    .run = run_threads,
};

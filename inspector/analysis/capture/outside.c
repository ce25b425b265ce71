#include "inspector/analysis/capture/outside.h"

#include "inspector/access/process/children.h"
#include "inspector/analysis/stacks/wait.h"
#include "inspector/model/decoder.h"

static enum child_state state_of(const struct descendant *found)
{
    if (found->status.state == 'T')
        return CHILD_STOPPED;
    if (found->is_writing || found->is_reading)
        return found->is_writing ? CHILD_WRITES : CHILD_READS;
    return found->status.state == 'R' ? CHILD_RUNS : CHILD_SLEEPS;
}

void outside_read(struct heap *heap)
{
    struct target *target = heap->decoder->target;
    VECTOR_EACH(thread, &heap->threads) {
        if (!blocked_call_of(thread))
            continue;
        struct descriptor_link link = descriptor_link_read(thread->tid, (int)thread->wait.argument);
        if (*link.text)
            thread->wait.channel = text_name(&heap->arena, link.text, strlen(link.text), 1);
    }
    descendant_list descendants = descendants_list(target_pid(target), target_threads(target));
    VECTOR_EACH(found, &descendants)
        vector_push(&heap->execution.children,
                    (struct child_process){
                        found->pid, found->child,
                        text_name(&heap->arena, found->status.name, strlen(found->status.name), 1),
                        state_of(found), found->descriptor, found->parent_descriptor});
    heap->execution.has_children = true;
    vector_free(&descendants);
}
